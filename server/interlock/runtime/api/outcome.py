"""What a run came to, as plain values."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from interlock import core
from interlock.runtime.monitor import RunResult


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    """Each field is the key of that name in the command line's JSON."""

    code: str
    severity: str
    message: str
    detail: str
    file: str
    line: int
    column: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Outcome:
    ending: Literal["finished", "violated", "stopped"]
    findings: tuple[Finding, ...]
    unfinished: Mapping[str, str]
    """The agents that did not finish, each with the reason."""
    contracts: Mapping[str, str]
    """By id: `held`, `violated`, `error`, `pending` or `unused`."""
    accepted: int
    rejected: int
    observed: int
    """How many calls went through only because the mode rejects nothing."""


def outcome_of(result: RunResult) -> Outcome:
    return Outcome(
        ending=result.ending.value,
        findings=tuple(map(_finding, result.findings)),
        unfinished=dict(result.unfinished),
        contracts=dict(result.contracts),
        accepted=result.accepted,
        rejected=result.rejected,
        observed=result.observed,
    )


def _finding(found: core.Finding) -> Finding:
    return Finding(
        code=found.code.value,
        severity=found.severity.value,
        message=found.message,
        detail=found.detail,
        file=found.span.source.name,
        line=found.span.line,
        column=found.span.column,
    )
