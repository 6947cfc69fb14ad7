"""What a trace does with stores and tools, as a diagram shows it. Steps count from 1."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from interlock.core import Event, EventKind, Step, Trace

_TIMEOUT = '"timeout"'

_CHANGES = {
    EventKind.CONFIRM: "final",
    EventKind.RETRACT: "retracted",
    EventKind.CHANGE_TOOL: "changed",
    EventKind.REMOVE_TOOL: "removed",
}
_LOOKS = {EventKind.CHOOSE_TOOL: "chosen", EventKind.PIN_TOOL: "pinned"}


class Way(StrEnum):
    LOOK = "look"
    """The agent learns something from the store or tool."""
    CHANGE = "change"
    """It changes a store or a tool, or an effect takes place."""
    REPEAT = "repeat"
    """An effect takes place that has done so before."""
    ASK = "ask"
    """It calls or issues, with no effect so far."""
    SILENCE = "silence"
    """The tool's answer does not come."""


@dataclass(frozen=True, slots=True)
class Access:
    step: int
    target: str
    way: Way
    text: str


@dataclass(slots=True)
class Pending:
    """An effect that is issued, and has not completed."""

    tool: str
    key: str
    agent: str
    start: int
    end: int | None = None


class Listing:
    """Which tools are removed, and who has pinned which."""

    def __init__(self) -> None:
        self.removed: set[str] = set()
        self.pinned: set[tuple[str, str]] = set()

    def offers(self, agent: str, tool: str) -> bool:
        return tool not in self.removed or (agent, tool) in self.pinned

    def follow(self, agent: str, event: Event) -> None:
        match event.kind:
            case EventKind.REMOVE_TOOL:
                self.removed.add(event.target)
            case EventKind.CHANGE_TOOL:
                self.removed.discard(event.target)
            case EventKind.PIN_TOOL if event.target not in self.removed:
                self.pinned.add((agent, event.target))
            case EventKind.CHOOSE_TOOL:
                self.pinned.discard((agent, event.target))


class Records:
    def __init__(self, trace: Trace) -> None:
        self.accesses: list[Access] = []
        self.pending: list[Pending] = []
        self._open: dict[tuple[str, str], dict[str, Pending]] = {}
        """By tool and key, then by agent."""
        self._ran: set[tuple[str, str]] = set()
        self._listing = Listing()
        for number, step in enumerate(trace.steps, 1):
            for event in step.events:
                self._listing.follow(step.agent, event)
                self.accesses += (
                    Access(number, event.target, *each) for each in self._of(event, step, number)
                )

    def _of(self, event: Event, step: Step, number: int) -> Iterator[tuple[Way, str]]:
        match event.kind:
            case EventKind.READ:
                yield Way.LOOK, event.value
            case EventKind.COMMIT:
                yield Way.CHANGE, step.changes.get(event.target, event.value)
            case EventKind.CHECK_TOOL:
                yield Way.LOOK, "changed or gone" if event.result == "FALSE" else "as chosen"
            case EventKind.CALL_TOOL | EventKind.ISSUE | EventKind.COMPLETE:
                yield self._effect(event, step, number)
                if event.result == _TIMEOUT:
                    yield Way.SILENCE, "no answer"
            case kind if kind in _LOOKS:
                yield Way.LOOK, _LOOKS[kind]
            case kind if kind in _CHANGES:
                yield Way.CHANGE, _CHANGES[kind]

    def _effect(self, event: Event, step: Step, number: int) -> tuple[Way, str]:
        key, effect = event.value, (event.target, event.value)
        waiting = self._open.setdefault(effect, {})
        if event.kind is EventKind.COMPLETE and step.agent in waiting:
            waiting.pop(step.agent).end = number
        if event.takes_effect:
            is_repeat = effect in self._ran
            self._ran.add(effect)
            return (Way.REPEAT, f"ran {key} again") if is_repeat else (Way.CHANGE, f"ran {key}")
        if not self._listing.offers(step.agent, event.target) and event.kind is not EventKind.COMPLETE:
            return Way.ASK, "gone"
        # An issue that changes nothing has gone wrong, repeats what has run, or joins one that is pending.
        joins = waiting and effect not in self._ran
        if event.kind is EventKind.ISSUE and (joins or event.target in step.changes):
            if step.agent not in waiting:
                waiting[step.agent] = Pending(*effect, step.agent, number)
                self.pending.append(waiting[step.agent])
            return Way.ASK, f"{key} pending"
        return Way.ASK, f"{key} did not run{' again' * (effect in self._ran)}"
