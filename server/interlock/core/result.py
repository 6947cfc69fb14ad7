"""What a check of one workspace comes to."""

from dataclasses import dataclass

from interlock.core.codes import Code, Verdict
from interlock.core.finding import Finding


@dataclass(frozen=True, slots=True)
class EngineReport:
    name: str
    verdict: Verdict
    states: int
    seconds: float
    complete: bool = False
    """It covered every state within the bound, and met no error."""
    killed: bool = False
    """Its process was lost, so another try may well end differently."""


@dataclass(frozen=True, slots=True)
class Result:
    verdict: Verdict
    findings: tuple[Finding, ...]
    engines: tuple[EngineReport, ...] = ()
    """Empty when the verdict was reached by reading alone."""
    unchecked: tuple[str, ...] = ()
    """The codes, and the cfg's own properties, that the verdict does not cover."""

    @property
    def faults(self) -> tuple[Finding, ...]:
        """What there is to mend: the violations, or else the counters that end off their initial value."""
        if self.verdict is Verdict.VIOLATED:
            return tuple(finding for finding in self.findings if finding.code.verdict is Verdict.VIOLATED)
        mendable = self.findings if self.verdict is Verdict.VERIFIED else ()
        return tuple(finding for finding in mendable if finding.code is Code.COUNTER_IMBALANCE)
