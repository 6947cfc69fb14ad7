"""What the audit of one run comes to. The counts cover the whole run, however few violations are listed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from interlock.core import Code, Finding, Result, Severity, Span, Verdict


@dataclass(frozen=True, slots=True)
class Violation:
    """The first of its kind. Those like it that are not listed are counted in `times`."""

    step: int
    agent: str
    """Empty if it is the run's as a whole."""
    finding: Finding
    """Its span is in the audited file, as are its notes, but for the one at `rule`."""
    code: Code
    """What was broken, or for a blocked attempt would have been."""
    failure: Code | None = None
    """Which of the five classes of failure it is."""
    contract: str = ""
    rule: Span | None = None
    """The contract, or the entry, of `ir.json` that it breaks."""
    is_blocked: bool = False
    """The call was rejected. It is then only a warning, unless the monitor found the protocol at fault."""
    times: int = 1


@dataclass(frozen=True, slots=True)
class ContractTally:
    violations: int = 0
    errors: int = 0
    """How often its expression had no value."""


@dataclass(frozen=True, slots=True)
class ClaimTally:
    made: int = 0
    unsupported: int = 0
    carried: int = 0
    """Of the unsupported ones, those that reached another agent."""


@dataclass(frozen=True, slots=True)
class FaultTally:
    injected: int = 0
    detected: int = 0
    mitigated: int = 0
    contained: int = 0


@dataclass(frozen=True, slots=True)
class RunAudit:
    """A file that cannot be audited has one too, whose verdict is `invalid`."""

    file: Path
    result: Result
    """Its findings are those of `violations`, and then those about the file."""
    trace_id: str = ""
    """Which run it is, in a file of spans."""
    ending: str | None = None
    """`finished`, `violated` or `stopped`; None if the file does not have the run's end."""
    has_terminated: bool = False
    """It came to its own end, with every agent finished, whatever was violated on the way."""
    steps: int = 0
    """The calls that took place: none that was rejected or repeated, and each once."""
    failing_steps: int = 0
    """How many calls have an error. The run's end may be one more."""
    violations: tuple[Violation, ...] = ()
    """By step."""
    counts: Mapping[Code, int] = field(default_factory=dict)
    """Of the errors."""
    failures: Mapping[Code, int] = field(default_factory=dict)
    """The same, by class."""
    blocked: int = 0
    contracts: Mapping[str, ContractTally] = field(default_factory=dict)
    """Each that was in force."""
    claims: ClaimTally = ClaimTally()
    faults: FaultTally = FaultTally()
    refusals: int = 0
    """How many times an agent declined its task."""
    decisions: Mapping[str, int] = field(default_factory=dict)
    """Of the policies, by action."""
    blind_spots: Mapping[str, str] = field(default_factory=dict)
    """Why each of `result.unchecked` is."""

    @property
    def name(self) -> str:
        return f"{self.file} (trace {self.trace_id})" if self.trace_id else str(self.file)

    @property
    def verdict(self) -> Verdict:
        return self.result.verdict

    @property
    def gravity(self) -> int:
        """Sorts the gravest first."""
        return (Verdict.INVALID, Verdict.VIOLATED, Verdict.INCONCLUSIVE, Verdict.CLEAN).index(self.verdict)

    @property
    def first(self) -> Violation | None:
        return next((each for each in self.violations if each.finding.severity is Severity.ERROR), None)
