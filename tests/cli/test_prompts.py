import shutil

import pytest

from tests.cli.samples import REVIEW, changed
from tests.hazards.teams import team


@pytest.fixture
def spec(tmp_path):
    return shutil.copytree(REVIEW.with_name("hedged-search"), tmp_path / "team") / "Protocol.tla"


def fates(outcome):
    return [line.partition(".md: ")[2] for line in outcome.out.splitlines()]


def test_only_compiled_text_is_ever_replaced(interlock, spec):
    assert fates(interlock("prompts", "team")) == ["created"] * 4
    planner, picker, web, archive = (
        spec.with_name("prompts") / f"{agent}.md" for agent in ("planner", "picker", "web", "archive")
    )
    planner.write_text(planner.read_text() + "Be brief.\n")
    picker.write_bytes(picker.read_text().replace("\n", " \r\n").encode("utf-16"))
    outcome = interlock("prompts", "team")
    assert (outcome.status, fates(outcome)[:2]) == (0, ["up to date, and your edits are kept", "up to date"])

    picker.write_text("Pick well.")
    web.write_text(changed(web.read_text(), "search the web", "search it twice"))
    own = [file.read_bytes() for file in (planner, picker, web)]
    spec.write_text(spec.read_text().replace("domain: search", "domain: comb"))
    outcome = interlock("prompts", "team", "--force")
    assert (outcome.status, fates(outcome)[1:]) == (
        2,
        ["not replaced, because you wrote it", "not updated, because you have edited it", "updated"],
    )
    assert [file.read_bytes() for file in (planner, picker, web)] == own
    assert "**Work:** comb the archive" in archive.read_text()


def test_a_protocol_that_was_edited_into_a_fault_is_refused_unless_forced(interlock, spec, tmp_path):
    spec.write_text(changed(spec.read_text(), 'send(answers, "answer");', "skip;"))
    status, _, err = interlock("prompts", "team", "-o", "out")
    assert (status, "error[deadlock]" in err, (tmp_path / "out").exists()) == (1, True, False)
    assert interlock("prompts", "team", "-o", "out", "--force").status == 0
    assert (tmp_path / "out" / "picker.md").exists()


def test_a_split_step_is_warned_of(interlock, tmp_path):
    files = team("acquire_lock(l); acquire_lock(m) | release_lock(l); release_lock(m)", locks=["l", "m"])
    for source in (files.topology, files.spec, files.config):
        (tmp_path / source.name).write_text(source.text)
    status, _, err = interlock("prompts")
    assert (status, "warning[split-step]" in err) == (0, True)


@pytest.mark.parametrize(
    ("in_the_way", "words"), [("out", "cannot be made"), ("out/web.md/x", "is a folder")]
)
def test_a_place_that_cannot_be_written_is_named(interlock, spec, tmp_path, in_the_way, words):
    (file := tmp_path / in_the_way).parent.mkdir(parents=True, exist_ok=True)
    file.write_text("mine")
    status, out, err = interlock("prompts", "team", "-o", "out")
    assert (status, out, words in err, file.read_text()) == (2, "", True, "mine")
