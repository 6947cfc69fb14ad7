"""What a stress test comes to."""

from dataclasses import dataclass
from enum import StrEnum

from interlock.core import Finding, Injection, Result, Verdict

DEFAULT_BUDGET = 2
MAX_BUDGET = 10_000


class Outcome(StrEnum):
    BREAKS = "breaks"
    CONTAINED = "contained"
    IMPOSSIBLE = "impossible"
    """No run gives the fault a chance, as when a channel never holds two messages that could swap."""
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class Trial:
    """One search, with some faults allowed up to some cost."""

    outcome: Outcome
    finding: Finding | None
    """What goes wrong, or why that is unknown."""
    safe_up_to: int
    """No faults that cost this much or less break the protocol."""
    bounds: tuple[Finding, ...]
    """Those that cut the search short."""
    states: int

    @property
    def is_bounded(self) -> bool:
        """Nothing breaks, but that is known only up to the bound."""
        return bool(self.bounds) and self.finding is None


@dataclass(frozen=True, slots=True)
class Stressed:
    result: Result
    """When it is `violated`, the first finding is the cheapest break that was found."""
    budget: int
    safe_up_to: int | None = None
    """None unless the protocol is verified with no fault."""
    singles: tuple[tuple[Injection, Trial], ...] = ()
    """Each fault that is not ruled out, happening once and alone."""

    @property
    def faults(self) -> tuple[Injection, ...]:
        """The set that breaks the protocol."""
        return faults_in(self.result.findings[0]) if self.cost else ()

    @property
    def cost(self) -> int | None:
        """Of that set; 0 if the protocol goes wrong with no fault."""
        if self.result.verdict is not Verdict.VIOLATED:
            return None
        return cost_of(self.result.findings[0])


def faults_in(finding: Finding) -> tuple[Injection, ...]:
    return tuple(step.fault for step in (finding.trace.steps if finding.trace else ()) if step.fault)


def cost_of(finding: Finding) -> int:
    return sum(fault.cost for fault in faults_in(finding))
