"""The loop and its store, with a gate that has nothing to do with protocols."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from interlock.core import Control, Fix, Source, apply_edits
from interlock.llm import Model, ModelSettings
from interlock.patching import Experience, Problem, Refusal, propose_fix
from interlock.patching.experience import MAX_LESSONS, Lesson

SUM = Source("sum.txt", "2 + 2 = 5\n")


def gate(edits):
    text = apply_edits(SUM, edits).text
    return None if text == "2 + 2 = 4\n" else Refusal("It is still wrong.", f"now: {text}")


def patch(text, expect="5"):
    edit = {"file": SUM.name, "op": "replace", "line": 1, "expect": expect, "text": text}
    return {"cause": "A slip.", "edits": [edit], "title": f"Write\n{text}"}


def lesson(title="Mend it", refusal=None):
    return Lesson(fault="wrong", title=title, edits=[], refusal=refusal)


@pytest.fixture
def propose(claude, tmp_path):
    def run(shape="sum", report=lambda _: None):
        problem = Problem("Mend sums.", [SUM], "a wrong sum", "The sum is wrong.", "Count again.", shape)
        model = Model(ModelSettings(base_url=claude.url, api_key="dummy"), Control(report=report))
        return propose_fix(problem, gate, model, Experience(tmp_path))

    return run


def test_each_refusal_goes_back_to_the_model(claude, propose):
    claude.will_say(patch("4", expect="7"), patch("3"), {**patch("4"), "edits": []}, patch("4"))
    progress = []

    fix = propose(report=progress.append)

    assert (fix.title, gate(fix.edits)) == ("Write 4", None)
    assert all(part in claude.prompt(0) for part in ("1| 2 + 2 = 5", "The sum is wrong.", "Count again."))
    assert "`7` is nowhere" in claude.prompt(1)
    assert "still wrong.\n\nnow: 2 + 2 = 3" in claude.prompt(2)
    assert len(claude.requests[3]["messages"]) == 7
    assert progress[-1].activity == "checking a fix, round 4 of 4"


def test_it_stops_after_four_rounds(claude, propose):
    claude.will_say(*[patch("3")] * 4, patch("4"))
    assert propose().reason == "It is still wrong."
    assert len(claude.requests) == 4


def test_lessons_reach_only_faults_of_the_same_shape(claude, propose):
    claude.will_say(patch("3"), *[patch("4")] * 3)
    for shape in ("sum", "sum", "product"):
        propose(shape)
    assert ["Write 4" in claude.prompt(number) for number in (0, 2, 3)] == [False, True, False]
    assert '"refusal":"It is still wrong."' in claude.prompt(2)


@pytest.mark.parametrize("junk", [b"", b"\xff\x00", b'{"fault": 3}', b"[" * 5000])
def test_a_corrupt_lesson_is_passed_over(tmp_path, junk):
    store = Experience(tmp_path)
    store.record("sum", lesson("lost"))
    next(tmp_path.rglob("*.json")).write_bytes(junk)
    store.record("sum", lesson("kept"))
    assert store.recall("sum") == [lesson("kept")]


def test_a_store_that_cannot_be_written_stops_nothing(claude, propose, tmp_path):
    shutil.rmtree(tmp_path)
    tmp_path.write_text("a file where the folder should be")
    claude.will_say(patch("4"))
    assert isinstance(propose(), Fix)


def test_the_store_stays_small_and_whole_under_concurrent_writers(tmp_path):
    store = Experience(tmp_path)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: store.record("sum", lesson(str(number))), range(MAX_LESSONS + 20)))
    store.record("sum", lesson("x" * 100_000))
    kept = [Lesson.model_validate_json(file.read_bytes()) for file in (tmp_path / "v1").iterdir()]
    assert MAX_LESSONS - 20 < len(kept) <= MAX_LESSONS
    assert all(each.title.isdigit() for each in kept)
    assert len(store.recall("sum")) == 2
