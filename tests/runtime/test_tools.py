"""The user's functions, and a mediated agent's answers, when they come late, twice or never."""

import asyncio
from dataclasses import make_dataclass
from datetime import date
from threading import Barrier, Event

from interlock.runtime.monitor import Session
from interlock.runtime.monitor.live.tools import reply_of
from interlock.runtime.ownership import owners_of
from tests.hazards.teams import team
from tests.runtime.monitor.table import protocol_of, table


async def test_plain_functions_do_not_queue():
    together = Barrier(40, timeout=20)
    replies = await asyncio.gather(*(reply_of(together.wait, {}, None) for _ in range(together.parties)))
    assert {reply["outcome"] for reply in replies} == {"ok"}


async def test_a_function_that_raises_stop_iteration_has_failed():
    reply = await asyncio.wait_for(reply_of(lambda: next(iter(())), {}, None), 20)
    assert (reply["outcome"], "StopIteration" in reply["message"]) == ("failed", True)


async def test_a_function_that_awaits_what_was_cancelled_has_failed():
    cancelled = asyncio.Future()
    cancelled.cancel()
    assert (await reply_of(lambda: cancelled, {}, None))["outcome"] == "failed"


async def test_a_function_that_outlasts_its_run_can_be_waited_for():
    may_end, referee = Event(), table({"ann": "a: skip;"}, functions=["work"]).referee
    async with Session(referee, tools={"work": lambda: may_end.wait(20)}) as monitor:
        monitor.listeners.append(lambda _: monitor.stop("enough"))
        assert (await monitor.call("ann", "call_tool", {"tool_id": "work"}))["error"] == "stopped"
        returned = asyncio.create_task(monitor.tools_returned())
        assert not (await asyncio.wait([returned], timeout=0.02))[0]
        may_end.set()
        await returned


async def test_a_value_keeps_its_shape():
    order = make_dataclass("Order", ["day", "kind"])(date(2020, 2, 2), int)
    reply = await reply_of(lambda: [order], {}, None)
    assert reply["value"] == [{"day": "2020-02-02", "kind": "<class 'int'>"}]


def test_an_option_that_is_repeated_after_a_timeout_answers_no_second_choice():
    choice = 'either { send(ab, "x") } or { send(ab, "y") }'
    processes = {
        "ann": f"a1: {choice}; a2: receive(ba, msg); a3: {choice};",
        "bob": 'b1: receive(ab, msg); b2: send(ba, "x"); b3: receive(ab, msg);',
    }
    channels = {"ab": ("ann", "bob", ["x", "y"]), "ba": ("bob", "ann", ["x"])}
    t = table(processes, "mediated", channels=channels, locals='msg = ""')
    assert t.ann.next_task()["step"] == "a1"
    assert t.ann.next_task(option="2") is None
    assert t.befall("ann", "expire") == {"status": "timeout"}
    t.bob.next_task()
    assert t.ann.next_task(option="2").get("step") == "a3"


def test_an_agent_that_the_protocol_lacks_owns_the_tools_that_it_lists():
    agents = [{"id": "a"}, {"id": "b", "tools": ["ship"]}]
    topology = protocol_of(team("skip", "skip", agents=agents)).topology
    assert owners_of(topology, table({"a": "s: skip;"}).referee.protocol) == {"ship": {"b"}}
