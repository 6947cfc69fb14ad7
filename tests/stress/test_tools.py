"""Timeouts, and messages that carry what they rest on."""

import json
from dataclasses import replace

import pytest

from interlock.core import Code, FaultKind, Source
from interlock.protocol import Workspace, analyse
from interlock.protocol.scaffold import scaffold
from interlock.stress import stress
from tests.stress import oracle
from tests.stress.cases import body, told

PAY = 'call_tool(pay, "order", result)'
RETRY = 'if (result = "timeout") { goto ann1 }'


def team(processes, *faults, tools=(("pay", "repeatable"),), **more):
    """Only the named kinds of fault can happen."""
    topology = {
        "agents": [{"id": agent} for agent in processes],
        "resources": [],
        "channels": [],
        "tools": [{"id": name, "effect": effect} for name, effect in tools],
        "faults": {kind: kind in faults and 1 for kind in FaultKind},
    } | more
    made = scaffold(Workspace(Source("ir.json", json.dumps(topology)), None, None))
    spec = made.spec.text.replace('variables msg = "";\n', "")
    for agent, steps in processes.items():
        start = spec.index(f"{{\n  {agent}_start:")
        end = spec.index("\n}\n", start)
        spec = f'{spec[:start]}variables msg = "", result = "", other = "";\n{{\n{steps}{spec[end:]}'
    return replace(made, spec=Source("Protocol.tla", spec))


def test_a_retry_after_a_timeout_pays_twice():
    stressed = stress(team({"ann": body("ann", PAY, RETRY)}, "timeout", tools=[("pay", "at-most-once")]), 3)
    finding = stressed.result.findings[0]
    assert (stressed.cost, finding.code) == (1, Code.DUPLICATE_EFFECT)
    assert told(finding)[0] == "ann is about to have pay time out"
    assert finding.trace.steps[1].events[0].result == '"timeout"'


def test_an_idempotent_tool_survives_every_timeout():
    stressed = stress(team({"ann": body("ann", PAY, RETRY)}, "timeout", tools=[("pay", "idempotent")]), 1000)
    assert (stressed.cost, stressed.safe_up_to, stressed.singles[0][1].outcome) == (None, 1000, "contained")


@pytest.mark.parametrize("claim", ['"order" \\in pay.ran', '"order" \\notin pay.ran'])
def test_a_timeout_may_or_may_not_have_taken_effect(claim):
    workspace = team({"ann": body("ann", f'{PAY}; assert result = "ok" \\/ {claim}')}, "timeout")
    assert stress(workspace, 1).result.findings[0].code is Code.ASSERTION


def test_each_timeout_is_paid_for():
    twice = body(
        "ann", PAY, 'other := result; call_tool(pay, "again", result)', 'assert "ok" \\in {result, other}'
    )
    assert stress(team({"ann": twice}, "timeout"), 5).cost == 2
    both = body("ann", f'{PAY}; call_tool(ship, "order", other); assert "ok" \\in {{result, other}}')
    stressed = stress(team({"ann": both}, "timeout", tools=[("pay", "none"), ("ship", "none")]), 5)
    assert sorted(fault.target for fault in stressed.faults) == ["pay", "ship"]


def test_a_timeout_that_is_declared_is_no_fault():
    tools = [{"id": "pay", "may_time_out": True}, {"id": "ship", "faults": {"timeout": 4}}]
    made = team({"ann": body("ann", PAY)}, "timeout")
    topology = Source("ir.json", json.dumps(json.loads(made.topology.text) | {"tools": tools}))
    singles = stress(scaffold(replace(made, topology=topology)), 1).singles
    assert [(fault.target, fault.cost, single.outcome) for fault, single in singles] == [
        ("ship", 4, "impossible")
    ]


def test_a_call_that_no_run_makes_cannot_time_out():
    [(_, single)] = stress(team({"ann": body("ann", f'if (msg = "pay") {{ {PAY} }}')}, "timeout"), 1).singles
    assert single.outcome == "impossible"


def test_a_timeout_within_a_section_is_not_hidden_by_it():
    ann = body("ann", "acquire_lock(door)", PAY, "release_lock(door)", 'assert result = "ok"')
    workspace = team({"ann": ann}, "timeout", resources=[{"id": "door", "type": "Lock"}])
    assert stress(workspace, 1).cost == 1


def gossip(bob, *faults):
    """The first message rests on a write that is retracted, and the second on nothing."""
    ann = body(
        "ann",
        'commit(plan, "x")',
        "read(plan, other)",
        'send(mail, "a")',
        "forget()",
        'send(mail, "a")',
        "retract(plan)",
    )
    return team(
        {"ann": ann, "bob": body("bob", *bob)},
        *faults,
        channels=[{"id": "mail", "from": "ann", "to": "bob", "labels": ["a"]}],
        stores=[{"id": "plan", "initial": "none", "retractable": True}],
    )


SECOND = "receive(mail, msg)", "forget()", "receive(mail, msg)", PAY


@pytest.mark.parametrize(
    ("fault", "words"),
    [("duplicate", 'ann has "a" delivered twice on mail'), ("overtake", 'ann has "a" overtake "a" on mail')],
)
def test_what_a_message_rests_on_goes_with_it(fault, words):
    stressed = stress(gossip(SECOND, fault), 1)
    finding = stressed.result.findings[0]
    assert (stressed.cost, finding.code, words in told(finding)) == (1, Code.CAUSAL_CASCADE, True)
    oracle.assert_that_messages_pair_up(finding.trace)


def test_a_retraction_that_rewrites_a_queue_sends_nothing():
    protocol = analyse(gossip(SECOND[:-1], "drop", "duplicate", "overtake")).protocol
    assert oracle.compare_ends(protocol, protocol.topology.faults, 2) == "ends at 2"
