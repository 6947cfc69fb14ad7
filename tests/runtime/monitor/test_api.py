import asyncio
from pathlib import Path

import pytest

from interlock import Claim, InterlockError, Monitor, NoEffectError
from interlock.runtime.api.monitor import monitor_of
from interlock.runtime.monitor import Referee, Session
from interlock.runtime.recording import Reader
from tests.runtime.monitor.table import protocol_of
from tests.workspaces import workspace

EXAMPLES = Path(__file__).parents[3] / "examples"
PAY = {
    "processes": {"ann": "a: call_tool(pay, 1, msg);", "bob": "b: skip;"},
    "declared": [{"id": "pay", "effect": "at-most-once"}],
}
TALK = {"ann": 'a: send(ab, "x");', "bob": "b: receive(ab, msg);"}


def opened(processes=TALK, tools=None, timeout=None, declared=(), mode="order"):
    parts = {"channels": {"ab": ("ann", "bob", "x")}, "locals": 'msg = ""', "tools": list(declared)}
    referee = Referee(protocol_of(workspace(processes, **parts)), mode, {"tools": sorted(tools or ())})
    return monitor_of(Session(referee, tools=tools, timeout=timeout))


async def test_an_agent_that_polls_lets_the_others_run_and_may_work_on_after_the_end():
    tidied = []

    async def ann(agent):
        await asyncio.sleep(0.01)
        await agent.send_message("ab", "x")
        await agent.signal_done()

    async def bob(agent):
        while (await agent.poll_channels(["ab"]))["status"] == "none":
            pass
        await agent.signal_done()
        await asyncio.sleep(0.01)
        tidied.append(agent.id)

    assert (await opened().run({"ann": ann, "bob": bob})).ending == "finished"
    assert tidied == ["bob"]


@pytest.mark.parametrize("error", [ValueError, asyncio.CancelledError])
async def test_an_agent_that_raises_has_died(error):
    async def ann(agent):
        raise error("oops")

    outcome = await opened().run({"ann": ann, "bob": lambda agent: agent.receive_message("ab")})
    assert outcome.unfinished["ann"] == f"it raised {error.__name__}: oops"
    assert "ann, has crashed" in outcome.findings[0].detail


async def test_a_wait_that_times_out_or_is_cancelled_takes_no_message():
    monitor = opened(timeout=0.01)
    ann, bob = map(monitor.agent, TALK)
    assert await bob.receive_message("ab") == {"status": "timeout", "channel": "ab"}
    waiting = asyncio.create_task(bob.receive_message("ab"))
    while not monitor._session.referee.is_waiting("bob"):
        await asyncio.sleep(0)
    waiting.cancel()
    await asyncio.wait([waiting])
    await ann.send_message("ab", "x")
    assert (await bob.receive_message("ab"))["status"] == "received"


async def test_tools_get_their_arguments_and_key_and_cannot_break_the_run():
    outcomes = [NoEffectError("busy"), None]

    async def pay(cents, key):
        if error := outcomes.pop(0):
            raise error
        return {"paid": cents, "for": key}

    processes = {
        "ann": 'a: call_tool(pay, "order", msg); b: if (msg = "timeout") { goto a };',
        "bob": "c: skip;",
    }
    declared = [{"id": "pay", "effect": "at-most-once", "may_time_out": True}]
    tools = {"pay": pay, "divide": lambda by: 1 / by, "unique": lambda: {1}}
    ann = opened(processes, tools, declared=declared).agent("ann")
    assert (await ann.call_tool("pay", arguments={"cents": 5}))["status"] == "timeout"
    assert (await ann.call_tool("pay", arguments={"cents": 5}))["value"] == {"paid": 5, "for": "order"}
    assert (await ann.call_tool("divide", arguments={"by": 2}))["value"] == 0.5
    assert (await ann.call_tool("divide", arguments={"by": 0}))["message"].startswith("ZeroDivisionError")
    assert (await ann.call_tool("unique"))["value"] == [1]


@pytest.mark.parametrize(
    ("operation", "arguments"),
    [
        ("leave", {"reason": "forged"}),
        ("stop", {}),
        (None, {}),
        ("signal_done", ["no object"]),
        ("post_content", {"content": object()}),
        ("signal_done", {"call_id": 7}),
        ("signal_done", {"claims": ["no object"]}),
    ],
)
async def test_what_no_record_could_hold_is_a_bad_call(operation, arguments):
    monitor = opened()
    assert (await monitor.agent("ann").call(operation, arguments))["error"] == "bad_call"
    assert monitor._session.referee.is_active("ann")


async def test_open_checks_the_protocol_and_records_each_call_before_its_reply(tmp_path):
    with pytest.raises(InterlockError, match="violated, not verified: writer and editor each wait"):
        Monitor.open(EXAMPLES / "review")
    file, claims = tmp_path / "run.jsonl", [Claim("it is raining", ("window",))]
    async with Monitor.open(EXAMPLES / "review", force=True, record=file) as monitor:
        writer = monitor.agent("writer")
        await writer.report_progress("hm", claims=claims, untrusted=True, refusal="too wet", call_id="c")
        (record,) = Reader(file)
    assert (record.claims, record.untrusted, record.refusal, record.call_id) == (
        tuple(claims),
        True,
        "too wet",
        "c",
    )
    with pytest.raises(InterlockError, match="the monitor is closed"):
        await writer.signal_done()


async def cancel(task):
    task.cancel()
    await asyncio.wait([task])
    assert task.cancelled()


@pytest.mark.parametrize("mode", ["order", "topology"])
async def test_a_wait_that_is_cancelled_just_as_it_ends_loses_nothing(mode):
    for retries in (True, False):
        monitor = opened(mode=mode)
        ann, bob = map(monitor.agent, TALK)
        waiting = asyncio.create_task(bob.receive_message("ab"))
        while not monitor._session.referee.is_waiting("bob"):
            await asyncio.sleep(0)
        await ann.send_message("ab", "x")
        await cancel(waiting)
        reply = await bob.receive_message("ab") if retries else (await bob.signal_done())["missed"]["reply"]
        assert reply == {"status": "received", "channel": "ab", "label": "x"}
        assert monitor._session.referee.is_active("bob")
        assert (await bob.signal_done())["status"] == "done"


@pytest.mark.parametrize("notes", [{}, {"call_id": "c"}])
async def test_a_retry_of_a_cancelled_tool_call_gets_its_reply(notes):
    started, free, runs = asyncio.Event(), asyncio.Event(), []

    async def pay():
        runs.append(started.set())
        await free.wait()
        return "paid"

    ann = opened(tools={"pay": pay}, **PAY).agent("ann")
    first = asyncio.create_task(ann.call_tool("pay", **notes))
    await started.wait()
    await cancel(first)
    retry = asyncio.create_task(ann.call_tool("pay", **notes))
    free.set()
    assert ((await retry)["value"], len(runs)) == ("paid", 1)


async def test_a_tool_that_lets_a_cancellation_out_has_failed():
    async def pay():
        raise asyncio.CancelledError

    ann = opened(tools={"pay": pay}, **PAY).agent("ann")
    assert (await ann.call_tool("pay"))["error"] == "tool_failed"


@pytest.mark.parametrize("mode", ["order", "mediated"])
async def test_arguments_that_do_not_fit_a_tool_do_not_use_up_its_effect(mode):
    paid = []
    ann = opened(tools={"pay": lambda cents, key: paid.append(cents)}, mode=mode, **PAY).agent("ann")
    if mode == "mediated":
        assert (await ann.next_task())["tool"] == "pay"
    operation, given = ("next_task", {}) if mode == "mediated" else ("call_tool", {"tool_id": "pay"})
    reply = await ann.call(operation, {**given, "arguments": {"cent": 5}})
    assert reply["error"] == "bad_call"
    assert "'cents'" in reply["message"]
    await ann.call(operation, {**given, "arguments": {"cents": 5}})
    assert paid == [5]


async def test_an_issued_tool_that_fails_is_logged_though_nobody_awaits_it(caplog):
    monitor = opened(
        {"ann": "a: issue(pay, 1);", "bob": "b: skip;"}, {"pay": lambda: 1 / 0}, declared=[{"id": "pay"}]
    )
    await monitor.agent("ann").issue("pay")
    for agent in TALK:
        await monitor.agent(agent).signal_done()
    await monitor.ended()
    assert "pay, which ann issued, failed: ZeroDivisionError" in caplog.text


async def test_a_bug_in_the_monitor_reaches_those_who_wait(monkeypatch):
    monitor = opened()
    waiting = asyncio.create_task(monitor.agent("bob").receive_message("ab"))
    while not monitor._session.referee.is_waiting("bob"):
        await asyncio.sleep(0)
    monkeypatch.setattr(monitor._session.referee, "apply", lambda call: 1 / 0)
    for each in (monitor.agent("ann").send_message("ab", "x"), waiting, monitor.ended()):
        with pytest.raises(ZeroDivisionError):
            await each


def test_open_points_out_a_mistake_in_the_tools():
    folder = EXAMPLES / "hazards" / "duplicate-effect" / "fixed"
    with pytest.raises(TypeError, match="must map each tool's name to its function"):
        Monitor.open(folder, tools=[print])
    for tools in ({"chrage": print}, None):
        with pytest.warns(UserWarning, match="no function for charge"):
            Monitor.open(folder, tools=tools, force=True).close()


@pytest.mark.parametrize("timeout", ["5", -1, float("nan")])
def test_open_refuses_a_timeout_that_is_no_time(timeout):
    with pytest.raises(ValueError, match="timeout must be a number of seconds"):
        Monitor.open(EXAMPLES / "hedged-search", timeout=timeout)
