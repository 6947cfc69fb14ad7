import asyncio
import inspect
import subprocess
import sys
from pathlib import Path

import pytest

from interlock import Agent, Claim, FindingError, Monitor, NoEffectError
from interlock.runtime.monitor import Referee
from interlock.runtime.operations import OPERATIONS
from interlock.runtime.recording import Reader
from tests.runtime.monitor.table import protocol_of
from tests.workspaces import workspace

EXAMPLES = Path(__file__).parents[3] / "examples"
TALK = {"ann": 'a: send(ab, "x");', "bob": "b: receive(ab, msg);"}


def monitor_of(processes=TALK, tools=None, timeout=None, declared=()):
    parts = {"channels": {"ab": ("ann", "bob", "x")}, "locals": 'msg = ""', "tools": list(declared)}
    referee = Referee(protocol_of(workspace(processes, **parts)), settings={"tools": sorted(tools or ())})
    return Monitor(referee, tools=tools, timeout=timeout)


def test_an_agent_has_a_method_for_each_operation():
    for name, operation in OPERATIONS.items():
        parameters = [*inspect.signature(getattr(Agent, name)).parameters]
        assert parameters == ["self", *(each.name for each in operation.parameters), "notes"]


def test_the_public_names_load_only_when_used():
    code = "import interlock, sys; assert 'interlock.runtime' not in sys.modules; interlock.__version__"
    subprocess.run([sys.executable, "-c", code], check=True)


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

    assert (await monitor_of().run({"ann": ann, "bob": bob})).ending == "finished"
    assert tidied == ["bob"]


async def test_an_agent_that_raises_has_died():
    async def ann(agent):
        raise KeyError("oops")

    outcome = await monitor_of().run({"ann": ann, "bob": lambda agent: agent.receive_message("ab")})
    assert outcome.unfinished["ann"] == "it raised KeyError: 'oops'"
    assert "ann, has crashed" in outcome.findings[0].detail


async def test_a_wait_that_times_out_or_is_cancelled_takes_no_message():
    monitor = monitor_of(timeout=0.01)
    ann, bob = map(monitor.agent, TALK)
    assert await bob.receive_message("ab") == {"status": "timeout", "channel": "ab"}
    waiting = asyncio.create_task(bob.receive_message("ab"))
    while not monitor.referee.is_waiting("bob"):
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
    ann = monitor_of(processes, tools, declared=declared).agent("ann")
    assert (await ann.call_tool("pay", arguments={"cents": 5}))["status"] == "timeout"
    assert (await ann.call_tool("pay", arguments={"cents": 5}))["value"] == {"paid": 5, "for": "order"}
    assert (await ann.call_tool("divide", arguments={"by": 2}))["value"] == 0.5
    assert (await ann.call_tool("divide", arguments={"by": 0}))["message"].startswith("ZeroDivisionError")
    assert (await ann.call_tool("divide"))["error"] == "tool_failed"
    assert (await ann.call_tool("unique"))["value"] == [1]


@pytest.mark.parametrize(
    ("operation", "arguments"),
    [
        ("leave", {"reason": "forged"}),
        ("stop", {}),
        ("post_content", {"content": object()}),
        ("signal_done", {"call_id": 7}),
        ("signal_done", {"claims": ["no object"]}),
    ],
)
async def test_what_no_record_could_hold_is_a_bad_call(operation, arguments):
    monitor = monitor_of()
    assert (await monitor.agent("ann").call(operation, arguments))["error"] == "bad_call"
    assert monitor.referee.is_active("ann")


async def test_open_checks_the_protocol_and_records_each_call_before_its_reply(tmp_path):
    with pytest.raises(FindingError, match="violated, not verified: writer and editor each wait"):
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
    with pytest.raises(FindingError, match="the monitor is closed"):
        await writer.signal_done()
