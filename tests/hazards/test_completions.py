"""An issued effect can complete at any time, and a process that looks at `.ran` can tell."""

import pytest

from interlock.check.walk import choices_of, walk
from interlock.core import Code, Control, EventKind, Verdict
from interlock.protocol import analyse
from interlock.repair.search.scene import Scene
from interlock.repair.version import Version
from interlock.semantics import Machine
from interlock.stress import stress
from tests.explorer import oracles
from tests.hazards.teams import DOC, MAIL, SHIP, codes, finding_in, link, team
from tests.stress.oracle import compare_ends


def revoking(look="1 \\notin mail.ran", **parts):
    """The effect is only issued while `doc` is 1, and `doc` is only reset while it has not taken place."""
    return team(
        f"commit(doc, 1) | if ({look}) {{ commit(doc, 0) }}",
        "issue(mail, 2) | await_effects() | if (doc.value = 1) { issue(mail, 1) }",
        stores=[DOC],
        tools=[MAIL],
        definitions="Approved == 1 \\in mail.ran => doc.value = 1",
        config="INVARIANT Approved",
        **parts,
    )


def test_an_effect_completes_after_it_was_seen_pending_and_its_agent_has_finished():
    finding = finding_in(revoking())
    assert finding.message == "the invariant Approved fails when mail completes what b issued"
    assert finding.span.text == "issue(mail, 1)"
    last = finding.trace.steps[-1]
    assert (last.agent, last.label, last.text) == ("b", "b3", "had issued mail for 1, which completes now")
    assert [(event.kind, event.takes_effect) for event in last.events] == [(EventKind.COMPLETE, True)]
    machine = Machine(analyse(revoking()).protocol)
    assert walk(machine, choices_of(finding.trace), Control()).finding.message == finding.message


def test_a_look_through_a_definition_counts():
    assert codes(revoking("Unsent", define="Sent == mail.ran\nUnsent == 1 \\notin Sent")) == [Code.INVARIANT]


AWAITED = team("issue(mail, 1)", "await 1 \\in mail.ran | issue(ship, 1)", tools=[MAIL, SHIP])


def test_a_wait_for_an_issued_effect_ends():
    assert codes(AWAITED) == []


def test_tlc_has_the_same_moves():
    assert oracles.tlc(revoking()) is Code.INVARIANT
    assert oracles.tlc(AWAITED) is Verdict.VERIFIED


@pytest.mark.parametrize("look", ["skip", "x := Cardinality(mail.ran)"])
def test_a_run_may_end_before_an_effect_that_nobody_awaited(look):
    rule = {"definitions": "Sent == AllDone => 1 \\in mail.ran", "config": "INVARIANT Sent"}
    assert codes(team("issue(mail, 1)", look, tools=[MAIL], **rule)) == [Code.INVARIANT]
    assert codes(team("issue(mail, 1) | await_effects()", look, tools=[MAIL], **rule)) == []


def test_two_pending_effects_with_one_key_both_run():
    twice = "issue(mail, 1) | issue(mail, 1) | await_effects() | assert mail.ran_twice = {1}"
    assert codes(team(twice, tools=[MAIL], must_exclude=[])) == []


def test_only_a_tool_that_is_looked_at_gets_such_moves():
    assert [tool.id for tool in analyse(AWAITED).protocol.completing] == ["mail"]


def test_a_repeat_that_stays_pending_is_never_told_as_complete():
    steps = " | ".join(["call_tool(mail, 1, r)", *["issue(mail, 1)"] * 3])
    machine = Machine(analyse(team(steps, tools=[MAIL], must_exclude=[])).protocol)
    [state], told = machine.initial_states(), []
    while moves := machine.attempts(state, "a"):
        told.append([deed.takes_effect for move in moves for deed in machine.deeds(move, state)])
        state = moves[-1].after(state)
    assert told == [[True], *[[True, False]] * 3]


def walked(files, *texts):
    machine = Machine(analyse(files).protocol)
    here = walk(machine, [], Control())
    for text in texts:
        choice = next(option.choice for option in here.options if text in option.text)
        here = walk(machine, [*here.choices, choice], Control())
    return here


@pytest.mark.parametrize(
    ("first", "keys", "message"),
    [
        (2, {}, "mail completes 2 before mail completes 1, which a issued first"),
        (1, {}, None),
        (2, {"must_exclude": []}, None),
    ],
)
def test_a_walk_sees_one_pending_effect_overtake_another(first, keys, message):
    files = team("issue(mail, 1) | issue(mail, 2) | await 1 \\in mail.ran", tools=[MAIL], **keys)
    finding = walked(files, "stays pending", "stays pending", f"for {first}, which completes now").finding
    assert (finding and finding.message) == message


def test_an_agent_waits_while_its_effect_is_pending():
    files = team(
        "issue(mail, 1) | receive(ba, msg) | x := Cardinality(mail.ran)",
        'send(ba, "go")',
        tools=[MAIL],
        channels=link("ba"),
    )
    assert [wait.agent for wait in walked(files, "stays pending").trace.waits] == ["a"]


def test_repair_does_not_take_a_completion_for_a_step_of_its_agent():
    scene = Scene(Version(revoking(), 60, Control()), finding_in(revoking()))
    assert scene.trace.steps[-1].is_completion
    assert scene.labels_of("b") == ["b1", "b2", "b3"]


def test_the_effect_of_an_agent_that_crashes_may_never_complete():
    protocol = analyse(AWAITED).protocol
    assert compare_ends(protocol, protocol.topology.faults, 2) == "ends at 2"
    [(_, crash), *_] = stress(AWAITED, 1).singles
    assert crash.finding.code is Code.DEADLOCK
