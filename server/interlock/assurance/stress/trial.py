"""What one run under some faults came to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from interlock.assurance.faults import Aftermath, Fate
from interlock.core import Code, Finding, Severity
from interlock.runtime.monitor import Ending, Happening
from interlock.runtime.recording import END, Fault, Header, Record

Schedule = tuple[Fault, ...]
"""In the order in which they strike."""

UNFINISHED = "unfinished"


@dataclass(frozen=True, slots=True)
class Breach:
    """One way in which a run went wrong."""

    code: str
    """A finding's, or `unfinished`."""
    message: str
    step: int
    agent: str
    contract: str = ""

    @property
    def rule(self) -> tuple[str, str]:
        """Two breaches with the same are the same kind of trouble."""
        return self.code, self.agent if self.code == UNFINISHED else self.contract


@dataclass(frozen=True, slots=True)
class Sequel:
    """A fault that could strike after all those of a run."""

    fault: Fault
    history: int
    """A digest of the run up to there. A team that is repeatable has the same with the fault as without."""


@dataclass(frozen=True, slots=True)
class Trial:
    faults: Schedule
    header: Header
    records: Sequence[Record]
    breaches: tuple[Breach, ...]
    findings: tuple[Finding, ...]
    sequels: Sequence[Sequel]
    missed: Schedule
    """Those of its faults that found no place to strike."""
    history: int
    """The digest up to its last fault."""
    course: int
    """The digest of all of it."""
    is_cut_off: bool
    """It never came to an end, so it has no sequels."""
    is_stuck: bool
    """The user's code has blocked its event loop, and still runs."""

    @property
    def cost(self) -> int:
        return cost_of(self.faults)

    @property
    def fates(self) -> list[Fate]:
        aftermath = Aftermath(self.header)
        for record in self.records:
            aftermath.see(record)
        return [fate for fate in aftermath.fates(contained=not self.breaches) if fate.injected]


def cost_of(faults: Schedule) -> int:
    return sum(fault.cost for fault in faults)


def breaches_in(records: Sequence[Record]) -> Iterator[Breach]:
    """There is one, in the order of the steps, unless the run finished or has no end."""
    has_any = False
    for record in records:
        for breach in _breaches_at(record):
            has_any = True
            yield breach
        if record.operation == END and record.status != Ending.FINISHED and not has_any:
            reason = next(iter(record.result.get(UNFINISHED, {}).values()), "it was stopped")
            yield Breach(UNFINISHED, f"the run did not finish: {reason}", record.step, "")


def _breaches_at(record: Record) -> Iterator[Breach]:
    if record.operation == Happening.LEAVE:
        message = f"{record.agent} did not finish: {record.arguments.get('reason')}"
        yield Breach(UNFINISHED, message, record.step, record.agent)
    for alarm in (each for each in record.findings if Code(each.code).severity is Severity.ERROR):
        contract = next((id for id in record.verdicts if f"the contract {id} " in alarm.message), "")
        yield Breach(alarm.code, alarm.message, record.step, record.agent, contract)
