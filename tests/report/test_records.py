"""What the diagram says of stores and tools, against what the machine knows."""

from random import Random

import pytest

from interlock.check.lineage import marks
from interlock.check.replay import Transition
from interlock.check.story import Story
from interlock.protocol import analyse
from interlock.report.mermaid import as_mermaid
from interlock.report.records import Records
from interlock.report.reliance import reliances
from interlock.semantics import Machine, Move
from interlock.semantics.records import field, members
from interlock.semantics.values import TRUE, brief
from tests.report.traces import CAPTION
from tests.workspaces import workspace

ANYTHING = """read(plan, x) | read(note, x) | commit(plan, "a") | commit(plan, "b") | commit(note, "a")
| commit(note, "b") | confirm(plan) | retract(plan) | forget() | send(mail, "m") | receive(mail, x)
| choose_tool(pay) | pin_tool(pay) | change_tool(pay) | remove_tool(pay) | await_effects()
| call_tool(pay, "k", x) | issue(pay, "k") | issue(post, "k") | call_tool(post, "k", x)"""


@pytest.fixture(scope="module")
def machine():
    choice = " or ".join(f"{{ {act}; }}" for act in ANYTHING.split("|"))
    files = workspace(
        {agent: f"{agent}1: while (TRUE) {{ either {choice}; }};" for agent in "abc"},
        channels={"mail": (list("abc"), list("abc"), ["m"])},
        locals='x = ""',
        stores=[{"id": "plan", "initial": "a", "retractable": True}, {"id": "note", "initial": "a"}],
        tools=[{"id": "pay", "may_time_out": True}, {"id": "post", "effect": "idempotent"}],
        must_exclude=[],
    )
    return Machine(analyse(files).protocol)


def run(machine, choose, length):
    story = Story(machine, next(iter(machine.initial_states())), [])
    for number in range(length):
        move = choose(number, story.end)
        story.add(Transition(move, story.end, move.after(story.end)))
    return story


def known(machine, state):
    """What is out of date, what is pending, and what has run once and twice."""
    topology, facts = machine.protocol.topology, set()
    for store in topology.stores:
        facts |= {("stale", agent, store.id) for agent in members(state[machine.layout.of(store)], "stale")}
    for agent in machine.protocol.agents:
        facts |= {("retracted", agent, m.store) for m in marks(machine, state, agent) if not m.is_open}
    for tool in topology.tools:
        record = state[machine.layout.of(tool)]
        facts |= {("pending", field(each, "by"), tool.id) for each in members(record, "pending")}
        facts |= {("ran", tool.id, brief(key)) for key in members(record, "ran")}
        facts |= {("ran", tool.id, f"{brief(key)} again") for key in members(record, "ran_twice")}
        if field(record, "changed") is TRUE:
            behind = set(machine.protocol.agents) - members(record, "current") - members(record, "pinned")
            facts |= {("before", agent, tool.id) for agent in behind}
    return facts


def drawn(records, relied, number):
    def lasts(each):
        return each.start <= number < (each.end or number + 1)

    claims = [each.claim for each in relied if lasts(each) and not each.claim.is_tool]
    facts = {
        (word, claim.holder, claim.target)
        for claim in claims
        for word in ("stale", "retracted", "before")
        if claim.is_outdated and word in claim.text
    }
    facts |= {("pending", each.agent, each.tool) for each in records.pending if lasts(each)}
    effects = (each for each in records.accesses if each.step <= number and each.text.startswith("ran "))
    facts |= {("ran", each.target, each.text.removeprefix("ran ")) for each in effects}
    return facts, {(claim.holder, claim.target) for claim in claims}


def compare(machine, seed):
    random, kinds = Random(seed), set()

    def choose(_, state):
        attempts = machine.attempts(state, random.choice("abc"))
        return random.choice([each for each in attempts if isinstance(each, Move)])

    story = run(machine, choose, 80)
    records, relied = Records(story.trace()), reliances(story.trace())
    for number, transition in enumerate(story.transitions, 1):
        facts, shown = drawn(records, relied, number)
        # An agent that never chose a tool has no bar for it.
        expected = {
            fact for fact in known(machine, transition.after) if fact[0] != "before" or fact[1:] in shown
        }
        # Nor does a pending repeat always have one.
        expected -= {f for f in expected - facts if f[0] == "pending" and ("ran", f[2], '"k"') in facts}
        assert facts == expected, [f"{step.agent} {step.text}" for step in story.steps[:number]]
        kinds |= {fact[0] for fact in facts}
    return kinds


@pytest.mark.slow
def test_the_diagram_agrees_with_the_machine_on_random_runs(machine):
    kinds = set().union(*(compare(machine, seed) for seed in range(6)))
    assert kinds == {"stale", "retracted", "before", "pending", "ran"}


def test_mermaid_gives_stores_and_tools_lanes():
    files = workspace(
        {"a": 'a1: read(plan, x); a2: call_tool(pay, "k", x);', "b": 'b1: commit(plan, "<b>");'},
        locals='x = ""',
        stores=[{"id": "plan", "initial": "none"}, {"id": "idle", "initial": 0}],
        tools=[{"id": "pay", "may_time_out": True}],
        must_exclude=[],
    )
    machine = Machine(analyse(files).protocol)

    def choose(number, state):
        moves = machine.attempts(state, "aba"[number])
        return moves[len(moves) // 2]

    lines = [line.strip() for line in as_mermaid(run(machine, choose, 3).trace(), CAPTION).splitlines()]
    assert [line for line in lines[4:] if not line.startswith(("rect", "end")) and ". " not in line] == [
        "participant r0 as plan (store)",
        "participant r1 as pay (tool)",
        'r0-->>a0: "none"',
        'a1->>r0: "#60;b#62;"',
        'Note over a0: has a stale read of plan#58; "none"',
        'a0->>r1: ran "k"',
        "r1--xa0: no answer",
        "Note over a0,r1: deadlock#58; it is stuck",
    ]
