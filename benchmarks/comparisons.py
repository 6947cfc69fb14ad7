"""The comparisons, each printed as a Markdown table."""

import statistics
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from benchmarks.client import Client, editing
from benchmarks.runs import STOPPED, Run, interlock_check, median, repeated, stock_tlc
from benchmarks.tables import header, row

_REQUESTS = "hover", "completion"
_REQUEST_PAUSE = 0.02
_EDITS_PER_RUN = 5


def edit(folders: Sequence[Path], cap: float, runs: int) -> None:
    def measure(folder: Path) -> tuple[Run, Run]:
        with editing(folder) as client:
            ours = repeated(client.edit, _EDITS_PER_RUN * runs)
        return ours, repeated(partial(stock_tlc, folder, cap), runs)

    _compare("edit to verdict", folders, measure)


def explorer(folders: Sequence[Path], cap: float, runs: int, stop_at: float) -> None:
    def measure(folder: Path) -> tuple[Run, Run]:
        ours = repeated(partial(interlock_check, folder, "explorer", cap), runs)
        return ours, repeated(partial(stock_tlc, folder, min(cap, stop_at * ours.seconds)), runs)

    _compare("`--engine explorer`", folders, measure, with_memory=True)


def tlc(folders: Sequence[Path], cap: float, runs: int) -> None:
    def measure(folder: Path) -> tuple[Run, Run]:
        # In turns, so that a change in the machine's load falls on both.
        pairs = [(interlock_check(folder, "tlc", cap), stock_tlc(folder, cap)) for _ in range(runs)]
        return median(ours for ours, _ in pairs), median(stock for _, stock in pairs)

    _compare("`--engine tlc`", folders, measure)


def latency(folders: Sequence[Path], cap: float) -> None:
    header("workspace", "request", "idle: median", "95%", "checking: median", "95%", "samples", "slower by")
    for folder in folders:
        with editing(folder) as client:
            idle = _latencies(client, cap, lambda: True)
            client.request("interlock/check", client.document)
            client.wait_for(lambda status: bool(status["running"]))
            busy = _latencies(client, cap, lambda: bool(client.status["running"]))
        for name in _REQUESTS:
            ratio = statistics.median(busy[name]) / statistics.median(idle[name])
            spreads = *_spread(idle[name]), *_spread(busy[name])
            row(folder.name, name, *spreads, str(len(busy[name])), f"{ratio:.2f}x")


def _latencies(client: Client, seconds: float, go_on: Callable[[], bool]) -> dict[str, list[float]]:
    # The edited text has one line more than the file.
    lines = ["", *client.text.split("\n")]
    calls = [(number, line.index("(") + 1) for number, line in enumerate(lines) if line.endswith(");")]
    line, character = calls[-1] if calls else (0, 0)
    params = {"textDocument": client.document, "position": {"line": line, "character": character}}
    taken: dict[str, list[float]] = {name: [] for name in _REQUESTS}
    deadline = time.perf_counter() + seconds
    while True:
        for name in _REQUESTS:
            started = time.perf_counter()
            client.request(f"textDocument/{name}", params)
            taken[name].append(time.perf_counter() - started)
            time.sleep(_REQUEST_PAUSE)
        if time.perf_counter() > deadline or not go_on():
            return taken


def _spread(samples: list[float]) -> tuple[str, str]:
    return _time(statistics.median(samples)), _time(sorted(samples)[len(samples) * 95 // 100])


def _compare(
    title: str,
    folders: Sequence[Path],
    measure: Callable[[Path], tuple[Run, Run]],
    *,
    with_memory: bool = False,
) -> None:
    memory = ["memory"] if with_memory else []
    header("workspace", "stock TLC", "states", title, "states", *memory, "verdict", "faster by")
    ratios, at_least = [], ""
    for folder in folders:
        ours, stock = measure(folder)
        more = "> " if stock.outcome == STOPPED else ""
        speedup = "-"
        if ours.is_decided and (stock.is_decided or more):
            ratios.append(stock.seconds / ours.seconds)
            speedup, at_least = more + _ratio(ratios[-1]), at_least or more
        agreed = more or stock.outcome == ours.outcome
        row(
            folder.name,
            more + _time(stock.seconds),
            "-" if more else f"{stock.states:,}",
            _time(ours.seconds),
            f"{ours.states:,}",
            *[f"{ours.megabytes:.0f} MB" for _ in memory],
            ours.outcome if agreed else f"{ours.outcome} (TLC: {stock.outcome})",
            speedup,
        )
    if len(ratios) > 1:
        mean = at_least + _ratio(statistics.geometric_mean(ratios))
        print(f"\nGeometric mean over {len(ratios)} of {len(folders)} workspaces: {mean}")


def _time(seconds: float) -> str:
    return f"{seconds * 1000:.1f} ms" if seconds < 0.1 else f"{seconds:,.2f} s"


def _ratio(ratio: float) -> str:
    return f"{ratio:.2f}x" if ratio < 10 else f"{ratio:,.0f}x"
