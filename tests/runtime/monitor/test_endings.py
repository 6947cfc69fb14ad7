import json
from dataclasses import replace

import pytest

from interlock.check import Engine, Options, check
from interlock.core import Source
from tests.runtime.monitor.table import Table, protocol_of, table
from tests.workspaces import workspace

MODES = pytest.mark.parametrize("mode", ["topology", "order", "observe"])
BOTH = "a: acquire_lock({0});\nb: acquire_lock({1});\nc: release_lock({0}); release_lock({1});"
ONE = "a: acquire_lock(l); b: release_lock(l);"


@MODES
def test_a_deadlock_is_found_as_it_forms_and_told_as_the_check_tells_it(mode):
    made = workspace(
        {"ann": BOTH.format("k", "l"), "bob": BOTH.format("l", "k"), "cat": "a: skip;"}, locks="kl"
    )
    t = Table(protocol_of(made), mode)
    t.ann.acquire_lock("k")
    t.bob.acquire_lock("l")
    assert t.ann.acquire_lock("l") is None
    assert t.bob.acquire_lock("k")["error"] == t.ann.last["error"] == "deadlock"
    (ours,), (theirs,) = t.referee.outcome.findings, check(made, Options(Engine.EXPLORER)).findings
    assert (ours.message, ours.detail, ours.span, ours.trace.waits) == (
        theirs.message,
        theirs.detail,
        theirs.span,
        theirs.trace.waits,
    )
    assert (t.records[-1].status, t.records[-1].findings[0].cycle) == ("violated", ("ann", "bob"))
    assert t.cat.signal_done() == {"status": "error", "error": "stopped", "message": "the run has ended"}


def test_two_locks_in_one_step_deadlock():
    t = table(
        {"ann": "a: acquire_lock(k); acquire_lock(l);", "bob": "a: acquire_lock(l); acquire_lock(k);"},
        locks="kl",
    )
    for agent, lock in ((t.ann, "k"), (t.bob, "l"), (t.ann, "l"), (t.bob, "k")):
        agent.acquire_lock(lock)
    assert t.ann.last["message"].startswith("ann and bob each wait for a lock that the other holds")


@pytest.mark.parametrize(
    ("wait", "words"),
    [
        ("await x = 1", "ann waits forever for x = 1 to be true"),
        ("while (x = 0) { skip }", "ann waits forever at a"),
    ],
)
def test_a_wait_on_a_variable_ends_when_its_last_writer_does(wait, words):
    t = table(
        {"ann": f"a: {wait};", "bob": "b: if (FALSE) { x := 1 }; c: x := 0;", "cat": "d: skip;"},
        variables="x = 0;",
    )
    assert t.ann.signal_done() is None
    t.bob.signal_done()
    assert words in t.ann.last["message"]


@MODES
def test_the_lock_of_an_agent_that_dies_is_not_handed_on(mode):
    t = table({"ann": ONE, "bob": ONE}, mode, locks="l")
    t.ann.acquire_lock("l")
    t.befall("ann", "leave", {"reason": "out of memory"})
    assert t.records[-1].findings[0].message == "ann dies while it holds l"
    assert "kept when it crashed" in t.bob.acquire_lock("l")["message"]
    assert t.referee.outcome.unfinished["ann"] == "out of memory"


@MODES
def test_an_agent_that_finishes_with_a_lock_is_reported(mode):
    t = table({"ann": "a: acquire_lock(l);", "bob": "b: skip;"}, mode, locks="l")
    t.ann.acquire_lock("l")
    assert t.ann.signal_done()["held_locks"] == ["l"]
    assert t.records[-1].findings[0].message == "ann finishes while it holds l"
    t.bob.signal_done()
    assert (t.referee.outcome.ending, t.codes) == ("violated", ["orphan-lock"])


def test_an_agent_that_dies_within_a_step_strands_those_who_need_the_rest():
    t = table(
        {"ann": 'a: release_counter(pool); send(ab, "x");', "bob": "b: receive(ab, msg);"},
        counters={"pool": 0},
        channels={"ab": ("ann", "bob", "x")},
    )
    t.ann.release_lock("pool")
    t.bob.receive_message("ab")
    t.befall("ann", "leave", {"reason": "gone"})
    assert "its only sender, ann, has crashed" in t.bob.last["message"]


@MODES
def test_an_unread_message_is_found_at_the_end(mode):
    t = table({"ann": 'a: send(ab, "x");', "bob": "b: skip;"}, mode, channels={"ab": ("ann", "bob", "x")})
    t.ann.send_message("ab", "x")
    t.ann.signal_done()
    t.bob.signal_done()
    assert [each.message for each in t.referee.outcome.findings] == ['"x" on ab is never read']


@MODES
def test_a_service_is_let_go_when_the_others_have_finished(mode):
    made = workspace(
        {"ann": 'a: send(ab, "x");', "bob": "b: while (TRUE) { receive(ab, msg) };"},
        channels={"ab": ("ann", "bob", "x")},
    )
    topology = json.loads(made.topology.text)
    topology["agents"][1]["service"] = True
    t = Table(protocol_of(replace(made, topology=Source("ir.json", json.dumps(topology)))), mode)
    t.ann.send_message("ab", "x")
    t.ann.signal_done()
    t.bob.receive_message("ab")
    assert t.referee.outcome is None
    assert t.bob.receive_message("ab")["error"] == "stopped"
    assert (t.referee.outcome.ending, t.referee.outcome.unfinished) == ("finished", {})


@MODES
def test_an_agent_that_can_give_up_is_not_stuck(mode):
    processes = {
        "ann": "a: acquire_lock(l);",
        "bob": "b: receive_or_timeout(ab, msg, ok); c: try_lock(l, ok);",
    }
    t = table(processes, mode, locks="l", channels={"ab": ("ann", "bob", "x")}, locals='msg = "", ok = FALSE')
    t.ann.acquire_lock("l")
    t.ann.signal_done()
    assert t.bob.receive_or_timeout("ab") is None
    assert t.befall("bob", "expire") == {"status": "timeout", "channel": "ab"}
    assert t.bob.try_lock("l") == {"status": "busy", "lock": "l"}
    assert t.bob.signal_done()["status"] == "done"
    assert {record.decision for record in t.records} == {"accepted"}
