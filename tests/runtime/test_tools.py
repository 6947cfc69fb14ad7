"""The user's functions, and a mediated agent's answers, when they come late, twice or never."""

import asyncio
from threading import Barrier

from interlock.runtime.monitor.tools import reply_of
from tests.runtime.monitor.table import table


async def test_plain_functions_do_not_queue():
    together = Barrier(40, timeout=20)
    replies = await asyncio.gather(*(reply_of(together.wait, {}, None) for _ in range(together.parties)))
    assert {reply["outcome"] for reply in replies} == {"ok"}


async def test_a_function_that_raises_stop_iteration_has_failed():
    reply = await asyncio.wait_for(reply_of(lambda: next(iter(())), {}, None), 20)
    assert (reply["outcome"], "StopIteration" in reply["message"]) == ("failed", True)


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
