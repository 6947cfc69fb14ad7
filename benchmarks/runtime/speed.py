"""Operations a second, and the time of one call, against bare asyncio."""

import asyncio
import gc
import statistics
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.runtime.ring import Caller, Callers, Ring, bare, in_process, over_http
from benchmarks.tables import header, row

Means = Callable[[Ring, Path], AbstractAsyncContextManager[Callers]]

MEANS: dict[str, Means] = {
    "bare asyncio": bare,
    "`topology`": partial(in_process, mode="topology"),
    "`order`": partial(in_process, mode="order"),
    "`order`, recorded": partial(in_process, mode="order", records=True),
    "`order`, recorded, over HTTP": over_http,
}


def compare(sizes: Sequence[int], operations: int, runs: int) -> None:
    header("simulated agents", "coordinated by", "operations a second", "a call: median", "99%", "added")
    for size in sizes:
        laps = max(operations // (4 * size), 1)
        at_once, in_turn = Ring(size, laps, in_turn=False), Ring(size, laps, in_turn=True)
        baseline = None
        for name, means in MEANS.items():
            seconds = statistics.median(asyncio.run(timed(at_once, means))[0] for _ in range(runs))
            calls = sorted(call for _ in range(runs) for call in asyncio.run(timed(in_turn, means))[1])
            median, slow = statistics.median(calls), calls[len(calls) * 99 // 100]
            added = "-" if baseline is None else _time(median - baseline)
            baseline = baseline or median
            row(str(size), name, f"{4 * size * laps / seconds:,.0f}", _time(median), _time(slow), added)


async def timed(ring: Ring, means: Means) -> tuple[float, list[float]]:
    """The seconds that all the laps take, and those of each call but the receives, which wait for others."""
    calls: list[float] = []
    laps = {agent: ring.lap(agent) for agent in ring.agents}

    async def walk(agent: str, call: Caller) -> None:
        for operation, arguments in laps[agent] * ring.laps:
            started = time.perf_counter()
            reply = await call(operation, arguments)
            if operation != "receive_message":
                calls.append(time.perf_counter() - started)
            if reply["status"] in ("error", "timeout"):
                raise RuntimeError(f"{agent} was told {reply}")
            await asyncio.sleep(0)  # Its work. Without it, no agent would ever find the lock taken.

    with TemporaryDirectory() as scratch:
        ring.write(Path(scratch))
        async with means(ring, Path(scratch)) as callers:
            gc.collect()  # Or this run would pay for the garbage of the last.
            started = time.perf_counter()
            await asyncio.gather(*(walk(agent, call) for agent, call in callers.items()))
            seconds = time.perf_counter() - started
            for call in callers.values():
                await call("signal_done", {})
    return seconds, calls


def _time(seconds: float) -> str:
    return f"{seconds * 1e6:.1f} µs" if seconds < 0.001 else f"{seconds * 1000:.1f} ms"
