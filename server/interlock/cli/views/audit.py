"""Audits, laid out for a person."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from rich.text import Text

from interlock.assurance.audit import RunAudit
from interlock.assurance.metrics import Metrics, metrics_remarks, metrics_table
from interlock.cli.console.terminal import Terminal
from interlock.cli.views.findings import finding_lines, verdict_line
from interlock.cli.views.stress import aligned
from interlock.core import Finding, Verdict, counted, listed

_MOST_FINDINGS = 20
_MOST_RUNS = 50


def show_audits(runs: Sequence[RunAudit], metrics: Metrics) -> None:
    terminal = Terminal()
    by_gravity = sorted(runs, key=lambda run: run.gravity)
    findings = _distinct(by_gravity) if runs[1:] else _all(runs[0])
    for finding, folder in islice(findings, _MOST_FINDINGS):
        terminal.show([*finding_lines(replace(finding, trace=None), folder, terminal), Text()])
    if rest := sum(1 for _ in findings):
        terminal.show([terminal.styled(f"... {counted(rest, 'more finding')}; --json lists them", "dim")])
    _show_blind_spots(runs, terminal)
    if len(runs) == 1:
        if first := _first(runs[0]):
            terminal.show(terminal.wrapped(terminal.styled(f"The first violation is at {first}.", "bold")))
        terminal.show(verdict_line(runs[0].verdict, runs[0].name, _summary(runs[0]), terminal))
        return
    for run in runs if len(runs) <= _MOST_RUNS else by_gravity[:_MOST_RUNS]:
        remark = f"first at {first}" if (first := _first(run)) else _summary(run)
        terminal.show(verdict_line(run.verdict, run.name, remark, terminal))
    if len(runs) > _MOST_RUNS:
        terminal.show([terminal.styled(f"... {counted(len(runs) - _MOST_RUNS, 'more run')}", "dim")])
    if metrics.runs:
        rows = [[terminal.styled(cell) for cell in line] for line in metrics_table(metrics)]
        rows[0] = [Text(cell.plain, "underline") for cell in rows[0]]
        terminal.show([Text(), *aligned(rows), *map(terminal.styled, metrics_remarks(metrics))])
    tally = Counter(run.verdict for run in runs)
    counts = ", ".join(f"{tally[verdict]:,} {verdict}" for verdict in Verdict if tally[verdict])
    terminal.show([Text(), terminal.styled(f"{counted(len(runs), 'run')}: {counts}", "bold")])


def _all(run: RunAudit) -> Iterator[tuple[Finding, Path]]:
    """Each with the folder that its file is in. What took place comes before what was only tried."""
    for finding in sorted(run.result.findings, key=lambda finding: finding.code.verdict is None):
        yield finding, run.file.parent if finding.span.source.name else run.file


def _distinct(runs: Sequence[RunAudit]) -> Iterator[tuple[Finding, Path]]:
    """Of many runs, only the first to show each kind of violation."""
    seen: set[object] = set()
    for run in runs:
        kinds = {
            id(each.finding): (each.code, each.contract, each.agent, each.is_blocked)
            for each in run.violations
        }
        for finding, folder in _all(run):
            if (kind := kinds.get(id(finding), (finding.code, run.file))) not in seen:
                seen.add(kind)
                yield finding, folder


def _show_blind_spots(runs: Sequence[RunAudit], terminal: Terminal) -> None:
    tally = Counter(spot for run in runs for spot in run.blind_spots.items())
    audited = sum(run.verdict is not Verdict.INVALID for run in runs)
    if tally:
        terminal.show([Text("Not checked:", "dim")])
    for (what, why), count in tally.most_common(_MOST_RUNS):
        where = f" (in {counted(count, 'run')})" if count < audited else ""
        terminal.show(terminal.wrapped(terminal.styled(f"  {what}: {why}{where}", "dim")))


def _first(run: RunAudit) -> str:
    if not (first := run.first):
        return ""
    what = f"contract {first.contract}" if first.contract else first.code
    what += ", which the monitor rejected" * first.is_blocked
    what += f" ({first.failure})" if first.failure not in (None, first.code) else ""
    others = [each for each in run.failures if each is not first.failure]
    what += f"; the run also has {listed(others)}" if others else ""
    return f"step {first.step}{f', by {first.agent}' * bool(first.agent)}: {what}"


def _summary(run: RunAudit) -> str:
    if run.verdict is Verdict.INVALID:
        return "not audited"
    tallies = (sum(run.counts.values()), "violation"), (run.blocked, "blocked attempt")
    parts = [", ".join(counted(*tally) for tally in tallies if tally[0]), counted(run.steps, "call")]
    parts += ["the run has no end" if run.ending is None else "the run did not finish"] * (
        not run.has_terminated
    )
    parts += [f"not checked: {listed(run.result.unchecked)}"] * bool(run.result.unchecked)
    return "; ".join(filter(None, parts))
