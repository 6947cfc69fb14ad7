"""Agents that do just what their prompts say finish, and the monitor has nothing against them."""

from dataclasses import replace
from pathlib import Path

import pytest

from interlock.core import Source
from interlock.protocol import analyse, read_workspace
from interlock.runtime.prompts import compile_prompts
from tests.explorer.oracles import explored
from tests.hazards.teams import DOC, MAIL, PLAN, link, pay, team
from tests.runtime.reader import generated, tally

EXAMPLES = Path(__file__).parents[3] / "examples"
LOCKS = {"locks": ["l", "m"]}

TEAMS = {
    "a wait on either lock": team(
        "either { acquire_lock(l); x := 1 } or { acquire_lock(m) }"
        " | if (x = 1) { release_lock(l) } else { release_lock(m) }",
        "acquire_lock(l) | release_lock(l)",
        **LOCKS,
    ),
    "guarded waits": team(
        "while (x + y < 2) { either { await x = 0; receive(ba, msg); x := 1 }"
        " or { await y = 0; receive(ca, msg); y := 1 } } | receive(ba, msg)",
        'send(ba, "go") | send(ba, "stop")',
        'send(ca, "go")',
        channels=link("ba", "ca"),
    ),
    "branches that test what they receive": team(
        'either { receive(ba, msg); await msg = "go"; send(ab, "stop") }'
        ' or { receive(ba, msg); await msg = "stop"; send(ab, "go") }',
        'with (v \\in {"go", "stop"}) { send(ba, v) } | receive(ab, msg)',
        channels=link("ab", "ba"),
    ),
    "a choice that only a shared variable shows": team(
        "either { g := 1 } or { g := 2 } | with (v \\in {TRUE, FALSE}) { h := v }",
        'await g > 0 | if (g = 1) { send(bc, "go") } else { send(bc, "stop") }',
        "receive(bc, msg)",
        variables="g = 0; h = FALSE;",
        channels=link("bc"),
    ),
    "a private choice, and then a wait": team(
        'either { x := 1 } or { skip } | if (x = 1) { send(ab, "go") } | receive(ba, msg) | send(ab, "stop")',
        'send(ba, "go") | while (msg # "stop") { receive(ab, msg) }',
        channels=link("ab", "ba"),
    ),
    "a macro of the user's": team(
        'tell(ab, "go") | release_lock(l)',
        "receive(ab, msg)",
        macros="macro tell(to, what) { acquire_lock(l); send(to, what) }",
        channels=link("ab"),
        **LOCKS,
    ),
    "giving up": team(
        "while (~ok) { receive_or_timeout(ba, msg, ok) }"
        " | try_lock(l, ok) | if (ok) { release_lock(l) } | acquire_counter(n) | release_counter(n)",
        'acquire_lock(l) | send(ba, "go") | release_lock(l)',
        channels=link("ba"),
        counters={"n": 1},
        **LOCKS,
    ),
    "stores and tools": team(
        'commit(plan, 1) | send(ab, "go") | either { confirm(plan) } or { retract(plan) }'
        " | remove_tool(mail)",
        'receive(ab, msg) | read(plan, x) | await_final(ok) | if (ok) { call_tool(pay, "k", r) }'
        " | forget() | commit(doc, x + 1)",
        'pin_tool(mail) | issue(mail, "k") | await_effects()',
        channels=link("ab"),
        stores=[PLAN, DOC],
        tools=[MAIL, pay("idempotent")],
    ),
}


def require_agreement(protocol, seeds=4):
    """Only the monitor can know that an option is not ready."""
    counts = tally(protocol, seeds)
    del counts["not_ready"]
    assert counts == {"finished": seeds}


@pytest.mark.parametrize("name", TEAMS)
def test_each_construct(name):
    result = explored(TEAMS[name])
    assert result.verdict == "verified", result.findings
    require_agreement(analyse(TEAMS[name]).protocol)


@pytest.mark.parametrize("folder", [*sorted(EXAMPLES.rglob("fixed")), EXAMPLES / "hedged-search"], ids=str)
def test_the_examples(folder):
    require_agreement(analyse(read_workspace(folder)).protocol, seeds=2)


def test_random_protocols():
    protocols = list(filter(None, map(generated, range(20))))
    assert len(protocols) > 3
    for protocol in protocols:
        require_agreement(protocol, seeds=2)


def test_content_goes_with_the_labels_that_carry_it():
    bodies = (
        'send(ab, "go") | with (v \\in {"go", "stop"}) { send(ab, v) }',
        "receive(ab, msg) | receive(ab, msg)",
    )
    files = team(*bodies, channels=link("ab"))
    text = files.topology.text.replace('"labels"', '"content_labels": ["go"], "labels"')
    require_agreement(analyse(replace(files, topology=Source("ir.json", text))).protocol)


def test_each_agent_of_a_process_set_gets_only_its_own_branch():
    files = team('if (self = A) { send(ab, "go") } else { receive(ab, msg) }', "skip", channels=link("ab"))
    head, _, second = files.spec.text.partition("fair process (b_proc")
    text = head.replace("\\in {A})", "\\in {A, B})") + second[second.index("} *)") :]
    protocol = analyse(replace(files, spec=Source("Protocol.tla", text))).protocol
    prompts = compile_prompts(protocol)
    assert [("send_message" in each, "receive_message" in each) for each in prompts.values()] == [
        (True, False),
        (False, True),
    ]
    require_agreement(protocol)
