import re
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest

from interlock.check import Engine, Options, check
from interlock.core import CancelledError, Control, Source
from interlock.protocol import read_workspace
from interlock.repair.changes import diff, patched
from interlock.repair.gate import Gate
from interlock.repair.search import search
from tests.explorer.generate import generate
from tests.repair.stories import STORIES
from tests.workspaces import workspace

EXAMPLES = Path(__file__).parents[2] / "examples"
THERE_AND_BACK = {"ab": ("a", "b", ["accept", "reject"]), "ba": ("b", "a", ["done"])}
DECIDE = 'pick: either { send(ab, "accept"); } or { send(ab, "reject"); };'


def repaired(broken):
    """The best fix's title, and the lines that it adds and removes. The result is checked afresh."""
    (fix,) = search(Gate(broken))
    mended = patched(broken, fix.edits)
    result = check(mended, Options(Engine.EXPLORER, reduce=False))
    assert (result.verdict, [f.code for f in result.findings if "unused" not in f.code]) == ("verified", [])
    return fix.title, [line for line in diff(broken, mended).split("\n") if re.match(r"[+-](?![+-])", line)]


def test_one_lock_order():
    title, lines = repaired(read_workspace(EXAMPLES / "review"))
    assert title == "Take page before index in editor"
    assert sorted(line[1:] for line in lines if line[0] == "+") == sorted(
        line[1:] for line in lines if line[0] == "-"
    )


def test_a_release_on_the_path_that_lacks_it():
    b = """\
take: acquire_lock(page);
read: receive(ab, msg);
act:
  if (msg = "reject") {
    n := 1; \\* count it
  } else {
    release_lock(page);
  };"""
    assert repaired(
        workspace({"a": DECIDE, "b": b}, channels=THERE_AND_BACK, locks=["page"], locals='msg = "", n = 0')
    ) == (
        "Release page on the reject path of act in b",
        ["+    release_lock(page);"],
    )


def test_an_acquire_goes_before_the_work_and_the_release_stays():
    title, lines = repaired(
        workspace({"a": "work:\n  skip; \\* domain: write\nfree:\n  release_lock(m);"}, locks=["m"])
    )
    assert (title, lines) == ("Acquire m at the start of work in a", ["+  acquire_lock(m);"])


def test_a_second_release_is_removed():
    body = "take: acquire_lock(m);\nfree: release_lock(m);\nagain: release_lock(m);"
    assert repaired(workspace({"a": body}, locks=["m"]))[0] == "Remove the extra release of m from again in a"


def test_a_label_with_another_meaning_is_not_borrowed():
    b = 'read: receive(ab, msg);\nact: if (msg = "accept") { send(ba, "done"); };'
    title, lines = repaired(
        workspace({"a": f"{DECIDE}\nwait: receive(ba, msg);", "b": b}, channels=THERE_AND_BACK)
    )
    assert title == 'Send the new label "none" on ba on the else branch of act in b'
    assert '+        "none"' in lines


def test_the_agent_still_decides_among_labels_that_nothing_sends():
    title, _ = repaired(
        workspace({"a": "pick: skip;", "b": "read: receive(ab, msg);"}, channels=THERE_AND_BACK)
    )
    assert title == 'Send "accept" or "reject" on ab at the end of pick in a'


def test_a_missing_receive_gets_a_variable_if_there_is_none():
    title, lines = repaired(workspace({"a": DECIDE, "b": "idle: skip;"}, channels=THERE_AND_BACK, locals=""))
    assert title == "Receive from ab into unread at the end of idle in b"
    assert '+variables unread = "";' in lines


def test_a_lock_is_given_up_across_a_wait():
    assert repaired(read_workspace(EXAMPLES / "chat-approval/broken")) == (
        "Give up session_lane during the wait at decision in assistant",
        [
            "+        decision_release: release_lock(session_lane);",
            "+        decision_acquire: acquire_lock(session_lane);",
        ],
    )


def test_messages_are_accepted_in_any_order():
    """Either client may go first, and the other only once that one has been answered."""

    def client(me):
        talk = f'ask: send({me}_hub, "ask");\nwait: receive(hub_{me}, msg);'
        return f"take: acquire_lock(m);\n{talk}\nfree: release_lock(m);"

    hub = "\n".join(f'hear_{n}:\n  receive({n}_hub, msg);\ntell_{n}:\n  send(hub_{n}, "tell");' for n in "ab")
    channels = {f"{n}_hub": (n, "hub", ["ask"]) for n in "ab"} | {
        f"hub_{n}": ("hub", n, ["tell"]) for n in "ab"
    }
    broken = workspace({"a": client("a"), "b": client("b"), "hub": hub}, channels=channels, locks=["m"])
    assert repaired(broken)[0] == "Accept the messages on a_hub and b_hub in any order in hub"


def test_one_side_must_speak_first():
    a, b = f"wait: receive(ba, msg);\n{DECIDE}", 'read: receive(ab, msg);\nreply: send(ba, "done");'
    assert repaired(workspace({"a": a, "b": b}, channels=THERE_AND_BACK))[0] == "Do pick before wait in a"


def test_a_lock_around_a_read_and_its_write():
    title, _ = repaired(read_workspace(EXAMPLES / "trip-planner/broken"))
    assert title.startswith("Hold a new lock, session_lock, from the read of session to its write")


def test_a_counter_is_mended_not_excused():
    body = "take: acquire_counter(slots);\nuse: either { release_counter(slots); } or { skip; };"
    assert (
        repaired(workspace({"a": body}, counters={"slots": 1}))[0] == "Release slots on branch 2 of use in a"
    )


def test_independent_faults_are_mended_together():
    leaks = {name: f"take: acquire_lock({name}_lock);\nwork: skip;" for name in "abc"}
    title, lines = repaired(workspace(leaks, locks=[f"{name}_lock" for name in "abc"]))
    assert (title.lower().count("release"), len(lines)) == (3, 3)


def test_a_misspelt_label_is_corrected_not_declared():
    broken = workspace(
        {"a": 'pick: send(ab, "acept");', "b": "read: receive(ab, msg);"}, channels=THERE_AND_BACK
    )
    assert repaired(broken)[1] == ['-pick: send(ab, "acept");', '+pick: send(ab, "accept");']


@pytest.mark.parametrize("example", ["review", "chat-approval/broken", "trip-planner/broken"])
def test_line_endings_tabs_and_comments_are_kept(example):
    plain = read_workspace(EXAMPLES / example)

    def restyled(source):
        text = re.sub(r"(?m)^(  )+(?=[a-z}])", lambda found: "\t" * (len(found[0]) // 2), source.text)
        return Source(source.name, text.replace("\n", "\r\n"))

    broken = replace(
        plain, topology=restyled(plain.topology), spec=restyled(plain.spec), config=restyled(plain.config)
    )
    mended = patched(broken, search(Gate(broken))[0].edits)
    for source in (mended.topology, mended.spec, mended.config):
        assert not re.search(r"(?<!\r)\n", source.text)
    assert sorted(re.findall(r"\\\*.*", mended.spec.text)) == sorted(re.findall(r"\\\*.*", broken.spec.text))
    assert not re.search(r"(?m)^ +(?:acquire|release)_lock\(", mended.spec.text)


def test_real_tlc_verifies_a_repair():
    broken = read_workspace(EXAMPLES / "trip-planner/broken")
    assert check(patched(broken, search(Gate(broken))[0].edits), Options(Engine.TLC)).verdict == "verified"


TITLES = {
    "three-way cycle": "Take y before x in a",
    "lock order behind macros": "Take cache before db in saver",
    "a second lock on one branch": "Take x before y in b",
    "a lock kept while waiting for a reply": "Give up state during the wait at wait in caller",
    "a wait in a loop, with the only slot": "Give up workers during the wait at wait in parent",
    "a join under a lock": "Release registry before the wait at join in closer",
    "a lock taken again by its holder": "Do leave before inner and save in a",
    "two units each from a pool of two": (
        "Hold a new lock, pool_lock, while taking the units of pool in a and b"
    ),
    "a slot leaked by an unbraced early exit": "Release slots on the error path of test in worker",
    "an error path that neither unlocks nor answers": (
        'Send the new label "none" on coder_boss on branch 1 of build in coder; '
        "release repo on branch 1 of build in coder"
    ),
    "a join on branches that may not run": (
        'Send the new label "none" on a_join on the else branch of act in a; '
        'send the new label "none" on b_join on the else branch of act in b'
    ),
    "the sink is stopped before its source": (
        "Do stop_source and source_gone before stop_sink and sink_gone in main"
    ),
    "a read before the lock": "Hold mutex from the read of total to its write in a and b",
    "one writer forgets the lock": "Hold mutex from the read of total to its write in b",
    "check, then act": "Hold a new lock, made_lock, from the read of made to its write in a and b",
    "a reader between two writes": (
        "Hold a new lock, left_lock, around each use of left and right in mover and auditor"
    ),
}


@pytest.mark.parametrize("story", STORIES)
def test_the_first_fix_is_the_natural_one(story):
    title, lines = repaired(STORIES[story])
    assert title == TITLES[story]
    assert not [line for line in lines if re.search(r"[:;]  +\S|\s$", line)]


def test_a_moved_statement_leaves_each_label_its_meaning():
    assert repaired(STORIES["a join under a lock"])[1] == [
        "+join_release: release_lock(registry);",
        '-bye: release_lock(registry); send(closer_log, "closed");',
        '+bye: send(closer_log, "closed");',
    ]


def test_real_tlc_reads_an_else_after_an_unbraced_branch():
    broken = STORIES["a join on branches that may not run"]
    assert check(patched(broken, search(Gate(broken))[0].edits), Options(Engine.TLC)).verdict == "verified"


@pytest.mark.parametrize("seed", range(12))
def test_whatever_is_offered_for_a_random_protocol_verifies(seed):
    broken = generate(Random(seed))
    for fix in search(Gate(broken), seconds=0.3):
        assert check(patched(broken, fix.edits), Options(Engine.EXPLORER, reduce=False)).verdict == "verified"


def test_no_fix_is_better_than_a_wrong_one():
    assert search(Gate(workspace({"a": "l: assert FALSE;"}))) == []
    assert search(Gate(workspace({"a": "l: skip;"}))) == []


def test_a_search_can_be_cancelled():
    reports = []
    gate = Gate(read_workspace(EXAMPLES / "review"), control=Control(lambda: bool(reports), reports.append))
    with pytest.raises(CancelledError):
        search(gate, most=3)
