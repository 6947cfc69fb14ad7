"""What each fault does, and what counts as broken."""

import pytest

from interlock.core import Code, Verdict
from interlock.stress import Outcome, stress
from tests.stress.cases import body, sending, team, told

READ = "receive(mail, msg)"
SERVE = f"while (TRUE) {{ {READ} }}"


def broken(workspace, budget=1):
    stressed = stress(workspace, budget)
    assert stressed.result.verdict is Verdict.VIOLATED
    assert stressed.cost == budget
    return stressed.result.findings[0]


def outcome(workspace):
    [(_, single)] = stress(workspace, 1).singles
    return single.outcome


def test_a_dropped_message_leaves_its_reader_waiting():
    finding = broken(team({"ann": sending("a"), "bob": body("bob", READ)}, {"drop mail": 1}))
    assert finding.message == "bob waits forever for a message on mail"
    assert told(finding) == ['ann sends "a" on mail and finishes', 'ann has "a" dropped from mail']
    assert [step.changes["mail"] for step in finding.trace.steps] == ['<<"a">>', "<<>>"]


def test_a_message_that_is_put_on_by_assignment_can_be_dropped_too():
    ann, bob = body("ann", 'mail := <<"a", "b">> \\o mail'), body("bob", READ, 'assert msg = "a"', SERVE)
    finding = broken(team({"ann": ann, "bob": bob}, {"drop mail": 1}, services=["bob"]))
    assert (finding.code, told(finding)[1]) == (Code.ASSERTION, 'ann has "a" dropped from mail')
    assert finding.trace.steps[1].behind == 1


def test_a_copy_may_be_left_unread():
    assert (
        outcome(team({"ann": sending("a"), "bob": body("bob", READ)}, {"duplicate mail": 1})) == "contained"
    )


@pytest.mark.parametrize("second", ["a", "b"])
def test_a_copy_may_not_be_read_in_place_of_a_message_even_an_equal_one(second):
    finding = broken(
        team({"ann": sending("a", second), "bob": body("bob", READ, READ)}, {"duplicate mail": 1})
    )
    assert finding.message == f'"{second}" on mail is never read'
    assert finding.trace.steps[finding.trace.fatal - 1].label == "ann2"


def test_an_unread_copy_is_not_the_one_that_is_blamed():
    bob = body("bob", READ, f"if (Len(mail) < 2) {{ {READ} }}")
    workspace = team({"ann": sending("a", "b"), "bob": bob}, {"duplicate mail": 1})
    assert broken(workspace).message == '"b" on mail is never read'


def test_overtaking_costs_once_for_each_message_that_is_passed():
    bob = body("bob", READ, 'assert msg = "a"', READ, READ)
    finding = broken(team({"ann": sending("a", "a", "b"), "bob": bob}, {"overtake mail": 1}), 2)
    assert told(finding).count('ann has "b" overtake "a" on mail') == 2


def test_a_lone_message_cannot_be_overtaken():
    workspace = team({"ann": sending("a"), "bob": body("bob", READ)}, {"overtake mail": 1})
    assert outcome(workspace) is Outcome.IMPOSSIBLE


def test_a_fault_can_break_an_invariant_by_itself():
    workspace = team(
        {"ann": sending("a"), "bob": body("bob", READ), "cat": body("cat", "skip")},
        {"duplicate mail": 1},
        definitions="Short == Len(mail) < 2",
        config="INVARIANT Short",
    )
    finding = broken(workspace)
    assert (finding.code, finding.trace.fatal) == (Code.INVARIANT, 2)
    assert told(finding) == ['ann sends "a" on mail and finishes', 'ann has "a" delivered twice on mail']


def test_an_expression_that_loses_its_value_is_a_break():
    agents = {
        "ann": body("ann", 'send(mail, "a"); sent := TRUE'),
        "bob": body("bob", "await sent; msg := Head(mail); mail := Tail(mail)"),
    }
    assert broken(team(agents, {"drop mail": 1}, variables="sent = FALSE;")).code is Code.EVALUATION


def test_a_crashed_agent_need_not_finish_or_read_its_mail():
    assert outcome(team({"ann": sending("a"), "bob": body("bob", READ)}, {"crash bob": 1})) == "contained"


def test_who_waits_for_a_crashed_agent_is_stuck_unless_it_is_a_service():
    finding = broken(team({"ann": sending("a"), "bob": body("bob", READ)}, {"crash ann": 1}))
    assert finding.detail.endswith("but its only sender, ann, has crashed")
    served = team({"ann": sending("a"), "bob": body("bob", SERVE)}, {"crash ann": 1}, services=["bob"])
    assert outcome(served) is Outcome.CONTAINED


def test_a_crashed_agents_lock_matters_only_to_those_who_want_it():
    section = "acquire_lock(door)", "release_lock(door)"
    parts = {"faults": {"crash ann": 1}, "channels": {}, "locks": ["door"]}
    finding = broken(team({"ann": body("ann", *section), "bob": body("bob", *section)}, **parts))
    assert told(finding) == ["ann acquires door", "ann crashes"]
    assert finding.detail.endswith("and kept when it crashed")
    assert outcome(team({"ann": body("ann", *section), "bob": body("bob", "skip")}, **parts)) == "contained"


def test_a_further_fault_is_no_way_out_of_a_loop():
    bob = body("bob", "while (Len(mail) = 0) { skip }", READ)
    workspace = team({"ann": sending("a"), "bob": bob}, {"drop mail": 1, "crash bob": 1})
    finding = stress(workspace, 2).result.findings[0]
    assert finding.message == 'no run can finish once ann has "a" dropped from mail: bob loops forever'
    assert (finding.trace.fatal, finding.trace.loop) == (2, 3)


def test_a_counter_that_ends_off_is_no_break():
    ann = body("ann", "acquire_counter(pool)", "release_counter(pool)")
    workspace = team({"ann": ann}, {"crash ann": 1}, channels={}, counters={"pool": 1})
    assert stress(workspace, 1).result.findings == ()
