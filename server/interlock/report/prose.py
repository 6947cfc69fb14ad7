"""The sentences that the terminal, the editor and SARIF have in common."""

from collections import Counter
from collections.abc import Iterable

from interlock.core import (
    EngineReport,
    Finding,
    Injection,
    Note,
    Progress,
    Result,
    Severity,
    Wait,
    counted,
    listed,
)


def full_message(finding: Finding) -> str:
    return f"{finding.message}\n{finding.detail}" if finding.detail else finding.message


def numbered(finding: Finding) -> list[Note]:
    """The steps that lead to a finding, such as `1. writer acquires page`."""
    steps = finding.trace.steps if finding.trace else ()
    return [Note(step.span, f"{number}. {step.agent} {step.text}") for number, step in enumerate(steps, 1)]


def fault_tag(fault: Injection) -> str:
    """What marks a step that a stress test injected."""
    return f"fault: {fault.kind}"


def other_waits(finding: Finding) -> tuple[Wait, ...]:
    """The waits that the finding's own detail does not tell of."""
    waits = finding.trace.waits if finding.trace else ()
    return waits[1:] if waits and waits[0].span == finding.span and finding.detail else waits


def other_places(finding: Finding) -> list[Note]:
    return [*(Note(wait.span, f"{wait.agent} {wait.text}") for wait in other_waits(finding)), *finding.notes]


def summary(result: Result) -> str:
    """What a verdict rests on, in one line."""
    tally = Counter(finding.severity for finding in result.findings)
    counts = [counted(tally[kind], kind) for kind in (Severity.ERROR, Severity.WARNING) if tally[kind]]
    parts = [", ".join(counts), *map(_effort, result.engines)]
    if result.unchecked:
        parts.append(f"not checked: {listed(result.unchecked)}")
    return "; ".join(filter(None, parts))


def _effort(engine: EngineReport) -> str:
    return f"{engine.name} searched {counted(engine.states, 'state')} in {engine.seconds:.2f} s"


def progress_line(latest: Iterable[Progress]) -> str:
    """From the latest word of each engine that is running."""
    return "; ".join(sorted(map(_activity, latest)))


def _activity(progress: Progress) -> str:
    line = f"{progress.engine}: {progress.activity}"
    return f"{line}, {counted(progress.states, 'state')}" if progress.states else line
