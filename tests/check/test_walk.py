import random

import pytest

from interlock.check import Engine, Options, check
from interlock.check.walk import MOST_OPTIONS, WalkError, choices_of, walk
from interlock.core import CancelledError, Code, Control, Verdict
from interlock.protocol import analyse, read_workspace, starter
from interlock.semantics import Machine
from tests.cli.samples import REVIEW
from tests.workspaces import workspace

MAIL = {"mail": ("a", "b", ["x", "y"])}
FAULTY = {
    Code.DEADLOCK: read_workspace(REVIEW),
    Code.ORPHAN_LOCK: workspace({"a": "a1: acquire_lock(door);"}, locks=["door"]),
    Code.FOREIGN_RELEASE: workspace(
        {"a": "a1: acquire_lock(door); a2: release_lock(door);", "b": "b1: release_lock(door);"},
        locks=["door"],
    ),
    Code.UNDRAINED_CHANNEL: workspace({"a": 'a1: send(mail, "x");'}, channels={"mail": ("a", "a", ["x"])}),
    Code.ASSERTION: workspace({"a": "a1: with (n \\in 1..3) { v := n; }; a2: assert v < 3;"}, locals="v = 0"),
    Code.INVARIANT: workspace(
        {"a": "a1: v := v + 1;", "b": "b1: v := v + 1;"},
        variables="v = 0;",
        definitions="Low == v < 2",
        config="INVARIANT Low",
    ),
    Code.EVALUATION: workspace({"a": "a1: msg := Head(<<>>);"}),
    Code.COUNTER_IMBALANCE: workspace({"a": "a1: acquire_counter(slots);"}, counters={"slots": 1}),
    Code.CHANNEL_BOUND: workspace(
        {
            "a": 'a1: while (n < 5) { send(mail, "x"); n := n + 1; };',
            "b": "b1: while (n < 5) { receive(mail, msg); n := n + 1; };",
        },
        channels=MAIL,
        locals='msg = ""; n = 0',
    ),
}


def machine_of(files):
    analysis = analyse(files)
    assert analysis.protocol, analysis.findings
    return Machine(analysis.protocol)


def walked(files, *picks):
    """Each pick is the start of an option's words."""
    machine = machine_of(files)
    here = walk(machine, [], Control())
    for pick in picks:
        [option] = [option for option in here.options if words(option).startswith(pick)]
        here = walk(machine, [*here.choices, option.choice], Control())
    return here


def words(option):
    return f"{option.agent} {option.text}" if option.agent else option.text


@pytest.mark.parametrize("code", FAULTY)
def test_a_counterexample_is_a_walk_that_comes_to_the_same_finding(code):
    [found] = [
        each
        for each in check(FAULTY[code], Options(engine=Engine.EXPLORER, reduce=False)).findings
        if each.code is code
    ]
    here = walk(machine_of(FAULTY[code]), choices_of(found.trace), Control())
    assert here.trace == found.trace
    assert (here.finding.code, here.finding.message) == (code, found.message)
    assert not here.options


def test_a_counterexample_of_tlc_can_be_walked_too():
    [found] = check(FAULTY[Code.DEADLOCK], Options(engine=Engine.TLC)).findings
    assert walk(machine_of(FAULTY[Code.DEADLOCK]), choices_of(found.trace), Control()).trace == found.trace


def test_it_offers_the_enabled_moves_and_says_who_waits():
    here = walked(FAULTY[Code.DEADLOCK], "writer acquires page", "writer acquires index")
    assert [option.agent for option in here.options] == ["writer"]
    [wait] = here.trace.waits
    assert (wait.agent, wait.on) == ("editor", ("writer",))
    assert wait.text.startswith("waits for index, which writer took")
    assert here.finding is None


def test_a_message_that_may_yet_come_is_not_said_never_to():
    assert [wait.text for wait in walked(starter()).trace.waits] == ["waits for a message on drafts"]


def test_no_walk_of_a_verified_protocol_meets_a_fault():
    assert check(starter(), Options(engine=Engine.EXPLORER)).verdict is Verdict.VERIFIED
    machine, chance = machine_of(starter()), random.Random(1)
    for _ in range(5):
        here = walk(machine, [], Control())
        while here.options:
            assert here.finding is None
            here = walk(machine, [*here.choices, chance.choice(here.options).choice], Control())
        assert (here.finding, here.trace.waits) == (None, ())
        assert {step.agent for step in here.trace.steps if step.finishes} == {"writer", "editor"}


def test_a_deadlock_is_named_while_others_can_still_move():
    agents = {
        "a": "a1: acquire_lock(pen); a2: acquire_lock(ink); a3: release_lock(pen); release_lock(ink);",
        "b": "b1: acquire_lock(ink); b2: acquire_lock(pen); b3: release_lock(pen); release_lock(ink);",
        "c": "c1: skip;",
    }
    here = walked(workspace(agents, locks=["pen", "ink"]), "a acquires pen", "b acquires ink")
    assert (here.finding.code, here.trace.cycle) == (Code.DEADLOCK, ("a", "b"))
    assert [option.agent for option in here.options] == ["c"]


def test_a_wait_that_a_third_agent_can_end_is_no_deadlock():
    agents = {
        "a": "a1: skip;",
        "b": "b1: either { receive(mail, msg); } or { await give_up; };",
        "c": "c1: give_up := TRUE;",
    }
    here = walked(workspace(agents, channels=MAIL, variables="give_up = FALSE;"), "a ")
    assert here.finding is None
    assert [wait.agent for wait in here.trace.waits] == ["b"]


def test_several_starts_are_offered_by_what_differs():
    files = workspace({"a": "a1: assert v = 1;"}, variables="v \\in {1, 2}; w = 0;")
    assert [words(option) for option in walked(files).options] == ["v = 1", "v = 2"]
    assert walked(files, "v = 1", "a ").finding is None
    assert walked(files, "v = 2", "a ").finding.code is Code.ASSERTION


@pytest.mark.parametrize(
    ("body", "variables"),
    [("a1: skip;", "v \\in 1..500;"), ("a1: with (n \\in 1..500) { v := n; };", "v = 0;")],
)
def test_it_says_when_it_lists_only_some_options(body, variables):
    here = walked(workspace({"a": body}, variables=variables))
    assert (len(here.options), here.has_more) == (MOST_OPTIONS, True)


@pytest.mark.parametrize(
    ("body", "endings"),
    [
        ("v := 1; either { goto a2; } or { goto a3; }; a2: skip; a3: skip;", ["goes to a2", "goes to a3"]),
        ("either { receive(mail, v); } or { receive(mail, w); };", ['a.v = "x"', 'a.w = "x"']),
        ("with (n \\in 1..2) { v := [i \\in 1..40 |-> n * (i \\div 40)]; };", ["0, 1>>", "0, 2>>"]),
    ],
)
def test_moves_that_read_the_same_are_told_apart(body, endings):
    agents, own_mail = {"a": f'a0: send(mail, "x"); a1: {body}'}, {"mail": ("a", "a", ["x"])}
    options = walked(workspace(agents, channels=own_mail, locals="v = 0; w = 0"), "a sends").options
    assert [each.text[-len(end) :] for each, end in zip(options, endings, strict=True)] == endings


@pytest.mark.parametrize("junk", ["", "0 a", "0 nobody"])
def test_a_choice_that_is_not_on_offer_is_refused(junk):
    files = FAULTY[Code.ORPHAN_LOCK]
    with pytest.raises(WalkError, match="cannot start"):
        walk(machine_of(files), [junk], Control())
    with pytest.raises(WalkError, match="Step 1 is not a move"):
        walk(machine_of(files), [*walked(files).choices, junk], Control())


def test_what_only_tlc_can_run_is_named():
    files = workspace({"a": "a1: call help();"}, macros="procedure help() { p1: return; }")
    with pytest.raises(WalkError, match=r"Only TLC can run procedures at line \d+"):
        walked(files)


def test_it_can_be_cancelled():
    with pytest.raises(CancelledError):
        walk(machine_of(starter()), walked(starter()).choices, Control(cancelled=lambda: True))
