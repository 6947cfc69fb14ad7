"""Contracts in the monitor and the recording."""

import pytest

from interlock.contracts import Judge
from interlock.runtime.recording import Claim, Header, Reader, Writer
from interlock.runtime.recording.actions import Actions
from interlock.runtime.recording.telling import Telling
from interlock.runtime.replay import Replay
from tests.runtime.monitor.table import Table, protocol_of
from tests.workspaces import workspace

VERIFY_FIRST = {
    "when": "tool == 'refund'",
    "preceded_by": "tool == 'verify' && result.verified",
    "key": "args.customer",
}
ANSWERED = {"when": "label == 'ask'", "followed_by": "tool == 'refund'"}
TOOLS = ["verify", "refund"]


def desk(*contracts, clerk='ask: send(asks, "ask");', boss="hear: receive(asks, msg);", **keys):
    return workspace(
        {"clerk": clerk, "boss": boss},
        channels={"asks": ("clerk", "boss", ["ask"])},
        agents=[{"id": "clerk", "tools": TOOLS}, {"id": "boss", "tools": ["refund"]}],
        contracts=[{"id": f"c{number}", **each} for number, each in enumerate(contracts, 1)],
        **keys,
    )


def start(*contracts, mode="order", **parts):
    return Table(protocol_of(desk(*contracts, **parts)), mode, {"tools": TOOLS})


def use(table, tool, outcome="ok", value=None, agent="clerk", customer="c7"):
    table.call(agent, "call_tool", {"tool_id": tool, "arguments": {"customer": customer}})
    if outcome and table.running:
        table.reply(table.running[-1], outcome, value=value)
    return table.records[-1].verdicts


def finish(table):
    table.clerk.send_message("asks", "ask")
    table.boss.receive_message("asks")
    table.clerk.signal_done()
    table.boss.signal_done()
    return table.referee.outcome


def judged_afterwards(table):
    judge, actions, last = Judge(table.referee.protocol.topology.contracts), Actions(), table.records[-1].step
    for action in [*filter(None, map(actions.see, table.records)), *actions.unanswered(last)]:
        judge.see(action)
    judge.end(actions.close, last)
    return {id: tally.standing for id, tally in judge.tallies.items()}


@pytest.mark.parametrize(
    ("verification", "verdict"),
    [
        ({}, "held"),
        ({"customer": "c8"}, "violated"),
        ({"value": {"verified": False}}, "violated"),
        ({"outcome": "timeout"}, "violated"),
        ({"outcome": "no_effect"}, "violated"),
        ({"outcome": "failed"}, "violated"),
        ({"agent": "boss"}, "violated"),
    ],
)
def test_only_a_verification_that_succeeded_precedes_a_refund(verification, verdict):
    table = start(VERIFY_FIRST)
    assert use(table, "verify", **{"value": {"verified": True}} | verification) == {}
    assert use(table, "refund") == {"c1": verdict}
    outcome = finish(table)
    assert outcome.contracts == table.records[-1].verdicts == judged_afterwards(table) == {"c1": verdict}
    assert outcome.ending == ("finished" if verdict == "held" else "violated")


def test_a_refund_that_starts_before_its_verification_ends_is_too_early():
    table = start(VERIFY_FIRST)
    use(table, "verify", None)
    use(table, "refund", None, agent="boss")
    table.reply(value={"verified": True})
    table.reply()
    assert table.records[-1].verdicts == {"c1": "violated"}


@pytest.mark.parametrize("operation", ["call_tool", "issue"])
@pytest.mark.parametrize("outcome", ["ok", "timeout", None])
def test_a_tool_is_one_step_even_if_it_fails_or_never_replies(operation, outcome):
    body = 'pay: issue(refund, "k");' if operation == "issue" else 'pay: call_tool(refund, "k", msg);'
    contracts = ({"when": "args.n == 1 && tool == 'refund'", "at_most": most} for most in (0, 1))
    table = start(*contracts, clerk=body, boss="rest: skip;", tools=[{"id": "refund"}])
    table.call("clerk", operation, {"tool_id": "refund", "arguments": {"n": 1}})
    if outcome:
        table.reply(outcome=outcome)
    table.befall("", "stop", {"reason": "enough"})
    assert table.referee.outcome.contracts == judged_afterwards(table) == {"c1": "violated", "c2": "held"}


def test_a_call_that_did_nothing_takes_time_and_matches_nothing():
    table = start({"never": "agent == 'boss'"}, {"finishes_within": 3})
    table.boss.send_message("asks", "ask")
    table.boss.receive_message("asks")
    table.befall("boss", "expire")
    for _ in range(3):
        table.clerk.report_progress("busy", call_id="once")
    assert not any(record.verdicts for record in table.records)
    table.clerk.report_progress("busy")
    assert table.records[-1].verdicts == {"c2": "violated"}


@pytest.mark.parametrize(
    ("inputs", "owed", "in_time", "ending"),
    [
        ([("clerk", "signal_done"), ("boss", "signal_done")], "violated", "held", "violated"),
        ([("clerk", "signal_done"), ("boss", "leave")], "violated", "violated", "violated"),
        ([("", "stop")], "pending", "pending", "stopped"),
        ([], "pending", "pending", None),
    ],
)
def test_what_is_owed_at_the_end(inputs, owed, in_time, ending):
    table = start(ANSWERED, {"finishes_within": 9})
    table.clerk.send_message("asks", "ask")
    assert table.records[-1].verdicts == {"c1": "pending"}
    table.boss.receive_message("asks")
    for each in inputs:
        table.befall(*each)
    assert judged_afterwards(table) == {"c1": owed, "c2": in_time}
    if ending:
        assert (table.records[-1].status, table.records[-1].verdicts) == (ending, judged_afterwards(table))


def test_an_error_fails_the_run_and_only_the_first_is_a_finding():
    table = start({"when": "tool == 'refund'", "require": "args.amount < 9", "description": "Keep it small."})
    assert [use(table, "refund") for _ in range(2)] == [{"c1": "error"}] * 2
    assert table.clerk.last["status"] == "ok"
    outcome = finish(table)
    (finding,) = outcome.findings
    assert finding.message == (
        'the contract c1 cannot be evaluated at step 3: "require" fails on clerk\'s call of refund: '
        'there is no field "amount"'
    )
    assert (outcome.ending, finding.span.text, finding.detail) == (
        "violated",
        "args.amount < 9",
        "Keep it small.",
    )


@pytest.mark.parametrize(
    ("sources", "verdict"),
    [((), "violated"), ((1,), "violated"), ((3,), "violated"), ((2,), "held"), (("a URL",), "held")],
)
def test_a_claim_needs_a_source_that_happened(sources, verdict):
    table = start({"claims_have_sources": True})
    table.clerk.signal_done()
    table.clerk.report_progress("looked")
    table.call(
        "clerk", "send_message", {"channel_id": "asks", "label": "ask"}, claims=(Claim("so", sources),)
    )
    assert [record.verdicts for record in table.records] == [{}, {}, {"c1": verdict}]


@pytest.mark.parametrize("mode", ["topology", "observe", "mediated"])
def test_every_mode_is_judged(mode):
    table = start({"never": "channel == 'asks' && agent == 'clerk'"}, mode=mode)
    for _ in range(2 * (mode == "mediated")):
        table.clerk.next_task(content="done")
    if mode != "mediated":
        table.clerk.send_message("asks", "ask")
    assert [each.operation for each in table.records if each.verdicts] == ["send_message"]


def test_a_recording_keeps_verdicts_and_a_replay_minds_only_failures(tmp_path):
    file, table = tmp_path / "run.jsonl", start(VERIFY_FIRST)
    for _ in range(2):
        use(table, "refund")
    finish(table)
    with Writer.create(file, Header.of(desk(VERIFY_FIRST), "order", {"tools": TOOLS})) as writer:
        writer.append(*table.records)
    assert list(Reader(file)) == table.records

    def first_difference(*contracts):
        difference = Replay(Reader(file), desk(*contracts)).first_difference(Reader(file))
        return difference and difference.recorded.step

    assert first_difference(VERIFY_FIRST, {"require": "true"}) is None
    assert first_difference({"when": "tool == 'refund' && step == 3", "at_most": 0}) == 6
    telling = Telling(file)
    telling.read_on()
    trace, caption = telling.told()
    assert (trace.fatal, caption.span.source.name) == (3, "ir.json")
    assert [step.mark for step in trace.steps[:6]] == [None, None, "contract"] * 2
    assert trace.steps[5].text.endswith("the contract c1 is violated")
