"""The races between a cancel and a reply, which a real connection cannot be made to lose on demand."""

import asyncio

import pytest

from interlock.mcp.team.seat import Seat
from interlock.protocol import analyse
from interlock.runtime.monitor import Referee, Session
from interlock.runtime.offer import Offer
from tests.mcp.team.shop import GIVE, ORDERS, RECEIVE, SEND, SHOP, TAKE

PAY = "call_tool", {"tool_id": "pay", "key": "bill"}


@pytest.fixture
async def monitor():
    async def pay():
        monitor.payments += 1
        await monitor.may_pay.wait()
        return "paid"

    referee = Referee(analyse(SHOP).protocol, "topology", {"tools": ["pay"]})
    async with Session(referee, tools={"pay": pay}, timeout=None) as monitor:
        monitor.payments, monitor.may_pay = 0, asyncio.Event()
        yield monitor


@pytest.fixture
def clerk(monitor):
    return Seat(Offer(monitor, "clerk", {}, retries=True))


async def begun(call):
    task = asyncio.create_task(call)
    for _ in range(10):
        await asyncio.sleep(0)
    assert not task.done()
    return task


async def dropped(task):
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task


@pytest.mark.parametrize("ticks", range(6))
async def test_a_message_is_heard_once_whenever_the_call_is_dropped(monitor, clerk, ticks):
    waiting = await begun(clerk.call(1, *RECEIVE))
    await monitor.call("buyer", *SEND)
    for _ in range(ticks):
        await asyncio.sleep(0)
    waiting.cancel()
    [first] = await asyncio.gather(waiting, return_exceptions=True)
    reply = first if isinstance(first, dict) else await asyncio.wait_for(clerk.call(2, *RECEIVE), 10)
    assert reply["label"] == "order"
    await dropped(await begun(clerk.call(3, *RECEIVE)))


@pytest.mark.parametrize("ticks", range(1, 5))
async def test_a_lock_is_never_given_to_a_dropped_call(monitor, clerk, ticks):
    await monitor.call("buyer", *TAKE)
    waiting = asyncio.create_task(clerk.call(1, *TAKE))
    for _ in range(ticks):
        await asyncio.sleep(0)
    await dropped(waiting)
    next_in_line = await begun(monitor.call("guard", *TAKE))
    await monitor.call("buyer", *GIVE)
    assert (await asyncio.wait_for(next_in_line, 10))["status"] == "acquired"


async def test_a_cancel_may_come_after_the_answer(monitor, clerk):
    await monitor.call("buyer", *SEND)
    reply = await clerk.call(1, *RECEIVE)
    clerk.cancel(1)
    assert await asyncio.wait_for(clerk.call(2, *RECEIVE), 10) == reply


async def test_another_call_is_told_what_was_missed_and_is_not_made(monitor, clerk):
    await clerk.call(1, *TAKE)
    clerk.cancel(1)
    reply = await clerk.call(2, *GIVE)
    assert (reply["error"], reply["missed"]["reply"]["status"]) == ("missed_reply", "acquired")
    assert (await clerk.call(3, *GIVE))["status"] == "released"


async def test_a_cancel_of_an_older_request_changes_nothing(clerk):
    await clerk.call(1, *TAKE)
    await clerk.call(2, *GIVE)
    clerk.cancel(1)
    assert (await clerk.call(3, *TAKE))["status"] == "acquired"


async def test_a_dropped_tool_call_runs_once_and_keeps_its_value(monitor, clerk):
    await dropped(await begun(clerk.call(1, *PAY)))
    await dropped(await begun(clerk.call(2, *PAY)))
    retry = await begun(clerk.call(3, *PAY))
    monitor.may_pay.set()
    assert ((await retry)["value"], monitor.payments) == ("paid", 1)


async def test_a_queued_call_that_is_cancelled_is_never_made(monitor, clerk):
    waiting, queued = await begun(clerk.call(1, *RECEIVE)), await begun(clerk.call(2, *TAKE))
    clerk.cancel(2)
    await monitor.call("buyer", *SEND)
    assert ((await waiting)["status"], (await queued)["error"]) == ("received", "cancelled")
    assert (await monitor.call("guard", *TAKE))["status"] == "acquired"


async def test_a_retry_takes_over_from_a_call_whose_connection_hangs(monitor, clerk):
    hanging, retry = await begun(clerk.call(1, *RECEIVE)), await begun(clerk.call(1, *RECEIVE))
    await monitor.call("buyer", *SEND)
    assert ((await hanging)["status"], (await retry)["status"]) == ("timeout", "received")


async def test_dropping_a_call_is_not_giving_up(monitor, clerk):
    await dropped(await begun(clerk.call(1, "receive_or_timeout", ORDERS)))
    retry = await begun(clerk.call(2, "receive_or_timeout", ORDERS))
    await monitor.call("buyer", *SEND)
    assert (await retry)["status"] == "received"


async def test_an_agent_learns_that_it_gave_up_unheard(monitor, clerk):
    waiting = await begun(clerk.call(1, "receive_or_timeout", ORDERS))
    monitor.expire("clerk")
    await dropped(waiting)
    assert (await clerk.call(2, *TAKE))["missed"]["reply"]["status"] == "timeout"
