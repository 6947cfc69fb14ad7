"""What a worker finds in one file of runs, cut down to what an editor can show."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from interlock.core import Control, Finding, Source, Span, Verdict, counted, listed

if TYPE_CHECKING:
    from interlock.assurance.audit import RunAudit

MOST_MARKS = 200


@dataclass(frozen=True, slots=True)
class Mark:
    finding: Finding
    key: str = ""
    """Names a violation, also in a later audit of the file. A flaw of the file has none."""
    step: int = 0
    rule: Span | None = None


@dataclass(frozen=True, slots=True)
class Audited:
    verdict: Verdict
    summary: str
    marks: tuple[Mark, ...]
    """The first violation comes first."""


def audit_file(path: Path, against: Source | None, control: Control) -> Audited:
    from interlock.assurance.audit import audit  # It would slow the start of every server.

    runs, remark = audit(path, against, control), ""
    if against and any(_is_refused(run, against) for run in runs):
        runs, remark = (
            audit(path, None, control),
            f"{against.name} has errors, so its present text is not used",
        )
    marks = list(_marks(sorted(runs, key=lambda run: run.first is None)))
    verdict = min(runs, key=lambda run: run.gravity).verdict
    unchecked = dict.fromkeys(code for run in runs for code in run.result.unchecked)
    parts = (
        _outcome(verdict, runs),
        remark,
        f"not checked: {listed(unchecked)}" if unchecked and verdict is not Verdict.VIOLATED else "",
        f"{MOST_MARKS} of {len(marks):,} findings are marked" if len(marks) > MOST_MARKS else "",
    )
    return Audited(verdict, "; ".join(filter(None, parts)), tuple(marks[:MOST_MARKS]))


def _is_refused(run: RunAudit, against: Source) -> bool:
    return run.verdict is Verdict.INVALID and any(each.span.source == against for each in run.result.findings)


def _marks(runs: Sequence[RunAudit]) -> Iterator[Mark]:
    for run in runs:
        first = run.first
        for each in sorted(run.violations, key=lambda each: each is not first):
            key = f"{run.trace_id}/{each.step}/{each.code}/{each.contract}/{each.is_blocked:d}"
            yield Mark(each.finding, key, each.step, each.rule)
        yield from map(Mark, run.result.findings[len(run.violations) :])


def _outcome(verdict: Verdict, runs: Sequence[RunAudit]) -> str:
    if len(runs) > 1:
        return f"{verdict} in {sum(run.verdict is verdict for run in runs):,} of {counted(len(runs), 'run')}"
    if first := runs[0].first:
        return f"{verdict}, first at step {first.step:,}" + (f" by {first.agent}" if first.agent else "")
    return verdict.value
