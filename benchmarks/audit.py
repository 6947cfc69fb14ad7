"""`python -m benchmarks.audit`: the time and memory of `interlock audit` as a run grows, as a Markdown table.

The files are generated. Each order is a look-up, a message, a read, a commit and a refund, under four
contracts. In the faulty run each refund comes for an order that was not looked up, after untrusted input, on
a stale read, and with a claim that rests on the one before it, so that the links form one chain.
"""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import psutil
import typer

from benchmarks.tables import header, machine, row
from interlock.runtime.recording import Claim, Decision, Header, Record
from interlock.runtime.recording.lines import header_line, record_line

RULES = {
    "agents": [{"id": "clerk", "tools": ["look_up"]}, {"id": "cashier", "tools": ["refund"]}],
    "resources": [],
    "channels": [{"id": "cases", "from": "clerk", "to": "cashier", "labels": ["case"]}],
    "stores": [{"id": "total", "initial": 0, "retractable": True}],
    "tools": [{"id": "refund"}],
    "guarded_tools": ["refund"],
    "contracts": [
        {"id": "small", "when": "tool == 'refund'", "require": "args.amount <= 100"},
        {"id": "known", "when": "tool == 'refund'", "preceded_by": "tool == 'look_up'", "key": "args.order"},
        {"id": "once", "when": "tool == 'refund'", "at_most": 1, "key": "args.order"},
        {"id": "prompt", "when": "label == 'case'", "followed_by": "tool == 'refund'", "within": 20},
    ],
}
_RECORDS_AN_ORDER = 10
_SPANS_A_LINE = 512


def write_recording(file: Path, records: int, *, is_faulty: bool) -> None:
    orders = (_order(start, is_faulty) for start in range(0, records, _RECORDS_AN_ORDER))
    with file.open("wb") as out:
        out.write(header_line(Header("observe", {"ir.json": json.dumps(RULES)})))
        out.writelines(record_line(record) for order in orders for record in order)
        out.write(record_line(Record(records + 1, "", "end", {}, {"status": "finished"}, Decision.ACCEPTED)))


def _order(start: int, is_faulty: bool) -> Iterator[Record]:
    steps = count(start + 1)

    def record(agent: str, operation: str, given: Any, result: Any, *links: int, **notes: Any) -> Record:
        earlier = tuple(start + link for link in links if start + link > 0)
        return Record(next(steps), agent, operation, given, result, Decision.ACCEPTED, links=earlier, **notes)

    def use(agent: str, tool: str, at: int, **arguments: Any) -> Iterator[Record]:
        given, value = {"tool_id": tool, "arguments": arguments}, {"total": 40}
        yield record(agent, "call_tool", given, {"status": "running", "tool": tool})
        yield record(
            agent, "tool_reply", {"step": start + at, "outcome": "ok", "value": value}, {"status": "ok"}, at
        )
        yield record(
            agent,
            "call_tool",
            given,
            {"status": "ok", "tool": tool, "value": value},
            at,
            at + 1,
            derived=True,
        )

    case, total = {"channel": "cases", "label": "case"}, {"status": "ok", "store": "total", "value": start}
    source = -6 if is_faulty else 3
    notes = {"claims": (Claim("The order is known", (start + source,)),), "untrusted": is_faulty}
    yield from use("clerk", "look_up", 1, order=start)
    yield record(
        "clerk", "send_message", {"channel_id": "cases"}, {"status": "sent", **case}, source, **notes
    )
    yield record("cashier", "receive_message", {"channel_id": "cases"}, {"status": "received", **case}, 4)
    yield record("cashier", "read", {"store_id": "total"}, {**total, "value": start - _RECORDS_AN_ORDER}, -3)
    yield record("clerk" if is_faulty else "cashier", "commit", {"store_id": "total"}, total, 6)
    yield from use("cashier", "refund", 8, order=start + is_faulty, amount=40)


def write_spans(file: Path, records: int) -> None:
    """One trace. An order is a look-up and, handed to the cashier, a refund: three spans."""
    spans = (span for start in range(0, records, _RECORDS_AN_ORDER) for span in _spans(start))
    with file.open("w") as out:
        batch = [_span(1, 0, (1, records + 1), "invoke_agent", "clerk")]
        while batch:
            print(json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": batch}]}]}), file=out)
            batch = list(islice(spans, _SPANS_A_LINE))


def _spans(start: int) -> Iterator[dict[str, Any]]:
    yield _span(start + 2, 1, (start + 1, start + 2), "execute_tool", "look_up", order=start)
    yield _span(
        start + 4, start + 3, (start + 4, start + 5), "execute_tool", "refund", order=start, amount=40
    )
    yield _span(start + 3, 1, (start + 3, start + 6), "invoke_agent", "cashier")


def _span(
    id: int, parent: int, times: tuple[int, int], operation: str, name: str, **given: int
) -> dict[str, Any]:
    own = {"tool.name": name, "tool.call.arguments": json.dumps(given)} if given else {"agent.name": name}
    attributes = {"operation.name": operation, **own}
    return {
        "traceId": "1" * 32,
        "spanId": f"{id:016x}",
        "parentSpanId": f"{parent:016x}",
        "name": f"{operation} {name}",
        "startTimeUnixNano": str(times[0]),
        "endTimeUnixNano": str(times[1]),
        "attributes": [
            {"key": f"gen_ai.{key}", "value": {"stringValue": each}} for key, each in attributes.items()
        ],
    }


FILES: dict[str, tuple[Callable[[Path, int], None], str]] = {
    "a clean recording": (partial(write_recording, is_faulty=False), "clean"),
    "a faulty recording": (partial(write_recording, is_faulty=True), "violated"),
    "OTLP JSON": (write_spans, "clean"),
}


def measured(file: Path) -> tuple[dict[str, Any], float, int]:
    """The result, and the whole command's seconds of CPU and peak memory."""
    report = file.with_suffix(".out")
    command = [sys.executable, "-m", "interlock", "audit", str(file), "--against", str(file.parent), "--json"]
    seconds, peak = 0.0, 0
    with report.open("w") as out, subprocess.Popen(command, stdout=out) as child, suppress(psutil.Error):
        process = psutil.Process(child.pid)
        while child.poll() is None:
            seconds, peak = sum(process.cpu_times()[:2]), max(peak, process.memory_info().rss)
            time.sleep(0.02)
    return json.loads(report.read_text())["results"][0], seconds, peak


def compare(sizes: Sequence[int]) -> None:
    header("file", "records", "size", "violations", "CPU", "a record", "peak memory")
    with TemporaryDirectory() as scratch:
        file = Path(scratch, "run.jsonl")
        file.with_name("ir.json").write_text(json.dumps(RULES))
        for name, (write, verdict) in FILES.items():
            for size in sizes:
                write(file, size)
                result, seconds, peak = measured(file)
                if result["verdict"] != verdict:
                    sys.exit(f"{name} is {result['verdict']}: {result['findings'][0]['message']}")
                violations = sum(result["audit"]["violations"].values())
                costs = f"{seconds:.1f} s", f"{seconds / size * 1e6:.0f} µs", f"{peak / 1e6:,.0f} MB"
                row(name, f"{size:,}", f"{file.stat().st_size / 1e6:,.0f} MB", f"{violations:,}", *costs)


def main(
    records: Annotated[
        list[int] | None, typer.Option(min=1, help="By default, 100,000 and 1,000,000.")
    ] = None,
) -> None:
    machine()
    compare([-(-size // _RECORDS_AN_ORDER) * _RECORDS_AN_ORDER for size in records or (100_000, 1_000_000)])


if __name__ == "__main__":
    typer.run(main)
