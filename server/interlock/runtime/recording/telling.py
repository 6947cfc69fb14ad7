"""A recording as a trace. It goes by the records alone, so it shows what happened and not what would now."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from interlock.check.story import Story, first_line
from interlock.contracts import FAILURES, summary_of
from interlock.core import Code, Mark, Severity, Source, Span, Step, Trace, Wait, counted, listed
from interlock.protocol import Protocol, Workspace, analyse
from interlock.report import Caption, Tone
from interlock.runtime.recording.errors import refusal
from interlock.runtime.recording.events import Events, queued_by
from interlock.runtime.recording.format import END, RUNNING, WAITING, Alarm, Decision, Place, Record
from interlock.runtime.recording.reader import Reader
from interlock.runtime.recording.words import target_of, words_of
from interlock.semantics import ExpressionError, Machine
from interlock.topology import Tool

MOST_STEPS = 2000

_MARKS = {Decision.REJECTED: Mark.REJECTED, Decision.OBSERVED: Mark.OBSERVED}
_MUTABLE = (deque, dict, set)
_LESSER = frozenset(code.value for code in Code if code.severity is not Severity.ERROR)


@dataclass(frozen=True, slots=True)
class Stage:
    """What a run starts from."""

    start: Trace
    sources: Sequence[Source]
    """Those that its records point into. A step with no place is shown at the top of the first."""
    tools: Sequence[Tool]

    @classmethod
    def of(cls, workspace: Workspace, protocol: Protocol | None) -> Self:
        start = Trace(protocol.agents if protocol else (), ())
        if protocol:
            machine = Machine(protocol)
            with suppress(ExpressionError, StopIteration):
                start = Story(machine, next(machine.initial_states()), []).trace()
        sources = sorted(workspace.sources, key=lambda source: source is not workspace.spec)
        return cls(start, sources, protocol.topology.tools if protocol else ())


class Narrator:
    """Keeps the last `most` steps, and what those before them came to."""

    def __init__(self, stage: Stage, most: int = MOST_STEPS) -> None:
        self._start, self._tools = stage.start, stage.tools
        self._sources = {source.name: source for source in stage.sources}
        self._nowhere = stage.sources[0].span()
        self._most, self._skipped, self._last_input = most, 0, 0
        self._kept = deque[Record]()
        self._values = dict(self._start.initial)
        self._changed: set[str] = set()
        self._backlog = Counter[str]()
        self._waiting: dict[str, Record] = {}
        self._decisions = Counter[Decision]()
        self._fault: tuple[int, Alarm] | None = None
        """The deadlock, or else the first error, with the step that brought it about."""
        self._end: Record | None = None

    @property
    def numbers(self) -> list[int]:
        """Of the records that the trace has a step for."""
        return [record.step for record in self._kept]

    def hear(self, record: Record) -> None:
        self._note(record)
        if record.agent:
            self._kept.append(record)
        if len(self._kept) > self._most:
            self._skip(self._kept.popleft())

    def frozen(self) -> Self:
        """A copy that stays as it is when this one hears more."""
        twin = copy(self)
        vars(twin).update(
            {name: copy(held) for name, held in vars(self).items() if isinstance(held, _MUTABLE)}
        )
        return twin

    def told(self) -> tuple[Trace, Caption]:
        steps = self._steps()
        start, (number, alarm) = self._start, self._fault or (0, None)
        # The monitor does not follow every variable, and one that it never reports may have changed.
        shown = {
            name: value for name, value in self._values.items() if name in self._changed | {*start.kinds}
        }
        waits = tuple(self._waits(alarm))
        appearing = [step.agent for step in steps] + [wait.agent for wait in waits]
        trace = replace(
            start,
            agents=tuple(dict.fromkeys([*start.agents, *appearing])),
            steps=tuple(steps),
            waits=waits,
            initial=shown,
            starts={} if self._skipped else start.starts,
            cycle=alarm.cycle if alarm else (),
            fatal=next((index for index, each in enumerate(self._kept, 1) if each.step == number), None),
            skipped=self._skipped,
        )
        return trace, self._caption(alarm)

    def _note(self, record: Record) -> None:
        self._changed.update(record.changes)
        if not record.derived:
            self._last_input = record.step
        if record.status == WAITING:
            self._waiting[record.agent] = record
        else:
            self._decisions[record.decision] += 1
            if record.derived:
                self._waiting.pop(record.agent, None)
        if record.operation == END and not record.agent:
            self._end = record
        for alarm in record.findings:
            if alarm.code not in _LESSER and (alarm.waits or not self._fault):
                self._fault = self._last_input if alarm.waits else record.step, alarm

    def _skip(self, record: Record) -> None:
        self._skipped += 1
        self._values.update(record.changes)
        if queued := queued_by(record):
            self._backlog[target_of(record)] += queued

    def _steps(self) -> list[Step]:
        steps: list[Step] = []
        events = Events(self._tools, self._start.kinds, self._backlog)
        latest: dict[str, int] = {}
        """Each agent's latest step, which learns where the agent went from its next."""
        started = {record.step: target_of(record) for record in self._kept if record.status == RUNNING}
        for record in self._kept:
            agent, earlier = record.agent, latest.get(record.agent)
            stands = self._start.starts.get(agent, self._nowhere) if earlier is None else steps[earlier].span
            span = self._span(record.span) if record.span else stands
            if earlier is not None:
                steps[earlier] = replace(steps[earlier], then=span)
            mark = Mark.LEFT if record.operation == "leave" else _MARKS.get(record.decision)
            if not mark and any(verdict in FAILURES for verdict in record.verdicts.values()):
                mark = Mark.CONTRACT
            text = words_of(record, next((started[link] for link in record.links if link in started), ""))
            step = Step(
                agent, record.operation, span, text, events.of(record, span), record.changes, mark=mark
            )
            latest[agent] = len(steps)
            steps.append(replace(step, finishes=record.status == "done"))
        return steps

    def _waits(self, alarm: Alarm | None) -> Iterator[Wait]:
        for each in alarm.waits if alarm else ():
            yield Wait(each.agent, self._span(each.span), each.text, each.on)
        for record in self._waiting.values() if not (alarm or self._end) else ():
            if record.span:
                yield Wait(record.agent, self._span(record.span), words_of(record))

    def _caption(self, alarm: Alarm | None) -> Caption:
        if alarm and alarm.waits:
            return Caption(Tone.FAULT, alarm.code, alarm.message)
        if alarm:
            return Caption(Tone.FAULT, alarm.code, alarm.message, alarm.detail, self._span(alarm.span))
        marked = ((count, decision) for decision in _MARKS if (count := self._decisions[decision]))
        detail = listed(f"{counted(count, 'call')} {decision}" for count, decision in marked)
        if self._end is None:
            return Caption(Tone.OPEN, "unfinished", "The run has not ended, or was cut off", detail)
        if contracts := summary_of(self._end.verdicts):
            detail = "\n".join(filter(None, (detail, f"Contracts: {contracts}")))
        if isinstance(unfinished := self._end.result.get("unfinished"), dict):
            reasons = (f"{agent} did not finish: {reason}" for agent, reason in unfinished.items())
            return Caption(Tone.WARNING, self._end.status, "; ".join(reasons), detail)
        tone = Tone.WARNING if self._decisions[Decision.OBSERVED] else Tone.SUCCESS
        return Caption(tone, self._end.status, "Every agent finished", detail)

    def _span(self, place: Place) -> Span:
        source = self._sources.get(place.file)
        return first_line(place.within(source)) if source else self._nowhere


class Telling(Narrator):
    """Of a recording's file. Raises `FindingError`."""

    def __init__(self, path: Path, most: int = MOST_STEPS) -> None:
        self.reader = Reader(path)
        workspace = self.reader.header.workspace()
        super().__init__(Stage.of(workspace, analyse(workspace).protocol), most)

    def read_on(self) -> None:
        for record in self.reader:
            self.hear(record)

    def told(self) -> tuple[Trace, Caption]:
        trace, caption = super().told()
        if not trace.agents:
            raise refusal(
                self.reader.path, "has nothing to show", "it has no steps, and its protocol has errors"
            )
        return trace, caption
