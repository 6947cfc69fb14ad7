"""Counts every breach, and keeps the first of each kind to be shown."""

from array import array
from collections import Counter
from dataclasses import dataclass, replace

from interlock.assurance.audit.breaches import Breach
from interlock.assurance.audit.deeds import Deed
from interlock.assurance.audit.results import Violation
from interlock.assurance.audit.runs import Run
from interlock.core import Code, Finding, Note, Severity, Span, Trace
from interlock.runtime.recording import WAITING, Record
from interlock.runtime.recording.telling import Narrator
from interlock.runtime.recording.words import target_of, words_of
from interlock.topology.model import ANOMALIES

_STEPS_IN_A_TRACE = 100
_MOST_OF_A_KIND = 5
_FIRST_NOTES, _LAST_NOTES = 3, 5
_FAILURES = {
    **dict.fromkeys((Code.DEADLOCK, Code.ORPHAN_LOCK, Code.UNDRAINED_CHANNEL), Code.COORDINATION_COLLAPSE),
    **{
        code: code
        for code in (
            Code.COORDINATION_COLLAPSE,
            Code.UNSUPPORTED_CLAIM,
            Code.ROLE_DRIFT,
            Code.UNTRUSTED_INPUT,
            Code.MISSED_REFUSAL,
        )
    },
}


@dataclass(slots=True)
class _Entry:
    breach: Breach
    narrator: Narrator
    times: int


class Ledger:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._narrator = Narrator(run.stage, _STEPS_IN_A_TRACE)
        self.counts, self.failures = Counter[Code](), Counter[Code]()
        self.failing: set[int] = set()
        """Each call once, although its start and its reply may each break a rule."""
        self._calls = array("q", [0])
        self.blocked: set[int] = set()
        self._allowed = set(ANOMALIES).difference(run.topology.must_exclude)
        self._latest = 0
        self._kinds: dict[tuple[Code, str, bool], dict[tuple[str, str], _Entry]] = {}

    def see(self, deed: Deed) -> None:
        """Before any watcher does."""
        self._narrator.hear(deed.record)
        self._calls.append(deed.began)

    def is_explained(self, step: int) -> bool:
        """Of the step that is being watched."""
        return step == self._latest

    def enter(self, breach: Breach) -> None:
        if breach.code in self._allowed:
            return
        self._latest = max(self._latest, breach.step)
        breach.failure = breach.failure or _FAILURES.get(breach.code)
        if breach.is_blocked:
            self.blocked.add(breach.step)
        if breach.code.severity is Severity.ERROR and (breach.stands or not breach.is_blocked):
            self.failing.add(self._calls[breach.step])
            self.counts[breach.code] += 1
            self.failures.update(filter(None, [breach.failure]))
        entries = self._kinds.setdefault((breach.code, breach.contract, breach.is_blocked), {})
        key = breach.agent, breach.subject
        if key not in entries and len(entries) == _MOST_OF_A_KIND:
            key = max(entries, key=lambda each: entries[each].breach.step)
        entry = entries.get(key)
        if entry is None or breach.step < entry.breach.step:  # Some come to light only later.
            entry = entries[key] = _Entry(breach, self._narrator.frozen(), entry.times if entry else 0)
        entry.times += 1

    def violations(self) -> tuple[Violation, ...]:
        entries = (entry for kind in self._kinds.values() for entry in kind.values())
        return tuple(map(self._violation, sorted(entries, key=lambda entry: entry.breach.step)))

    def _violation(self, entry: _Entry) -> Violation:
        breach = entry.breach
        record, span = self._run.step(breach.step)
        # A name in spans may hold a line break, and what follows it would read as the audit's own words.
        code, message, lines = breach.code, " ".join(breach.message.splitlines()), [breach.detail]
        if breach.stands:
            lines.append("the monitor rejected this call, so it did not happen")
        elif breach.is_blocked:
            code, message = Code.BLOCKED_ATTEMPT, f"{message}, and is blocked"
            message += f" ({breach.code})" if breach.code is not code else ""
            lines.append(record.reason)
        if entry.times > 1:
            lines.append(f"and {entry.times - 1:,} more of this kind")
        notes = [*self._notes(breach), *([Note(breach.rule, "the rule")] if breach.rule else [])]
        finding = Finding(
            code, message, span, "\n".join(filter(None, lines)), tuple(notes), trace=_trace(entry)
        )
        about = breach.code, breach.failure, breach.contract, breach.rule, breach.is_blocked
        return Violation(breach.step, breach.agent, finding, *about, entry.times)

    def _notes(self, breach: Breach) -> list[Note]:
        """The steps that bear on it, itself among them. A long chain loses its middle."""
        steps = sorted({breach.step, *breach.causes})
        if len(steps) > _FIRST_NOTES + _LAST_NOTES:
            steps = steps[:_FIRST_NOTES] + steps[-_LAST_NOTES:]
        told = [self._run.step(step) for step in steps if step]
        return [
            self._note(*each) for each in told if each[0].status != WAITING or each[0].step == breach.step
        ]

    def _note(self, record: Record, span: Span) -> Note:
        is_reply = record.operation == "tool_reply" and record.links
        tool = target_of(self._run.step(record.links[0])[0]) if is_reply else ""
        words = words_of(replace(record, reason="", findings=(), verdicts={}), tool)
        return Note(span, f"step {record.step}: {record.agent or 'the run'} {words}")


def _trace(entry: _Entry) -> Trace:
    trace, _ = entry.narrator.told()
    numbers, is_stuck = entry.narrator.numbers, entry.breach.code is Code.DEADLOCK
    fatal = numbers.index(entry.breach.step) + 1 if entry.breach.step in numbers else None
    return replace(
        trace, fatal=fatal, waits=trace.waits if is_stuck else (), cycle=trace.cycle if is_stuck else ()
    )
