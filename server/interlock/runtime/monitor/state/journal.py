"""Numbers the records, and gathers what is to go into the next one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from interlock.core import Finding, Span
from interlock.runtime.monitor.calls import Call, Reply
from interlock.runtime.monitor.state.contracts import ContractWatch
from interlock.runtime.recording import Alarm, Decision, Fault, Place, Record, Ruling
from interlock.topology import Contract


@dataclass(frozen=True, slots=True)
class Answer:
    reply: Reply
    site: Span | None = None
    links: Iterable[int] = ()
    objection: str = ""
    """Why it would have been rejected, in a mode that rejects nothing."""
    repeats: int | None = None
    policy: Ruling | None = None
    arguments: Mapping[str, Any] | None = None
    """The call's, if a policy has rewritten them."""
    fault: Fault | None = None


class Journal:
    def __init__(self, contracts: Sequence[Contract] = ()) -> None:
        self.contracts = ContractWatch(contracts, self.report) if contracts else None
        self.steps = 0
        self.findings: list[Finding] = []
        self._records: list[Record] = []
        self._changes: dict[str, str] = {}
        self._told = 0
        self._places: dict[Span, Place] = {}

    @property
    def next_step(self) -> int:
        return self.steps + 1

    def report(self, *found: Finding) -> None:
        for new in found:
            if all(
                (old.code, old.span, old.message) != (new.code, new.span, new.message)
                for old in self.findings
            ):
                self.findings.append(new)

    def show(self, changes: Mapping[str, str]) -> None:
        self._changes.update(changes)

    def write(self, call: Call, answer: Answer, decision: Decision, *, derived: bool) -> Record:
        sources = (each for claim in call.claims for each in claim.sources if isinstance(each, int))
        links = sorted({each for each in (*answer.links, *sources) if 0 < each <= self.steps})
        if answer.site and answer.site not in self._places:
            self._places[answer.site] = Place.of(answer.site)
        self.steps += 1
        record = Record(
            self.steps,
            call.agent,
            call.operation,
            answer.arguments or call.arguments,
            answer.reply,
            decision,
            answer.objection,
            self._places[answer.site] if answer.site else None,
            tuple(links),
            derived,
            self._changes,
            self._new_alarms(),
            call.call_id,
            call.claims,
            call.untrusted,
            call.refusal,
            repeats=answer.repeats,
            policy=answer.policy,
            fault=answer.fault,
        )
        if self.contracts and (verdicts := self.contracts.verdicts_on(record)):
            record = replace(record, verdicts=verdicts, findings=record.findings + self._new_alarms())
        self._changes = {}
        self._records.append(record)
        return record

    def take(self) -> list[Record]:
        """The records since the last time. What followed the last of them is counted as part of it."""
        records, self._records = self._records, []
        if records and (self._changes or self._told < len(self.findings)):
            last = records[-1]
            changes, findings = {**last.changes, **self._changes}, last.findings + self._new_alarms()
            records[-1], self._changes = replace(last, changes=changes, findings=findings), {}
        return records

    def _new_alarms(self) -> tuple[Alarm, ...]:
        new, self._told = self.findings[self._told :], len(self.findings)
        return tuple(map(Alarm.of, new))
