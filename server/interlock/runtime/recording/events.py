"""What each record does to channels, resources, stores and tools, as the events that a diagram draws."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from interlock.core import Event, EventKind, Span
from interlock.runtime.recording.format import RUNNING, WAITING, Decision, Record
from interlock.runtime.recording.words import target_of, value_of
from interlock.topology import Effect, Tool

_BY_STATUS = {
    "sent": EventKind.SEND,
    "received": EventKind.RECEIVE,
    "acquired": EventKind.ACQUIRE,
    "released": EventKind.RELEASE,
    "busy": EventKind.GIVE_UP,
}
_BY_NAME = {kind.value: kind for kind in EventKind}


def queued_by(record: Record) -> int:
    """How many messages it adds to its channel."""
    return 0 if record.repeats else {"sent": 1, "received": -1}.get(record.status, 0)


class Events:
    """Takes records in order. `backlog` counts the messages that each channel held before the first."""

    def __init__(self, tools: Iterable[Tool], declared: Iterable[str], backlog: Counter[str]) -> None:
        self._declared = {"", *declared}
        self._effects = {tool.id: tool.effect for tool in tools}
        self._backlog = backlog.copy()
        self._ran: set[tuple[str, str]] = set()
        self._issued: dict[int, Event] = {}
        """By the step at which the user's function started."""
        self._had_no_effect: set[int] = set()

    def of(self, record: Record, span: Span) -> tuple[Event, ...]:
        """A store or tool that is not declared has no lane to draw to."""
        events = self._all(record, span)
        return tuple(each for each in events if each.target in self._declared or record.status in _BY_STATUS)

    def _all(self, record: Record, span: Span) -> Iterator[Event]:
        name, status, target = record.operation, record.status, target_of(record)
        if record.decision is Decision.REJECTED or record.repeats or status == WAITING:
            return
        answer = {True: "TRUE", False: "FALSE"}[bool(record.result["ok"])] if "ok" in record.result else ""
        kind = _BY_STATUS.get(status) or (_BY_NAME.get(name) if status == "ok" else None)
        if name == "tool_reply":
            yield from self._reply(record, span)
        elif name in (EventKind.CALL_TOOL, EventKind.ISSUE):
            yield from self._use(record, Event(EventKind(name), target, value_of(record), span))
        elif (name, status) == ("receive_or_timeout", "timeout"):
            yield Event(EventKind.GIVE_UP, target, "", span)
        elif kind is EventKind.RECEIVE and self._backlog[target] > 0:
            self._backlog[target] -= 1  # Its send is not in the picture.
        elif kind:
            yield Event(kind, target, value_of(record), span, result=answer)

    def _use(self, record: Record, event: Event) -> Iterator[Event]:
        if record.status == RUNNING:
            if event.kind is EventKind.ISSUE:
                self._issued[record.step] = event
                yield event
        elif event.kind is EventKind.CALL_TOOL or self._issued.keys().isdisjoint(record.links):
            is_void = record.status == "gone" or not self._had_no_effect.isdisjoint(record.links[-1:])
            yield replace(event if is_void else self._carried_out(event), result=f'"{record.status}"')

    def _reply(self, record: Record, span: Span) -> Iterator[Event]:
        if record.arguments.get("outcome") == "no_effect":
            self._had_no_effect.add(record.step)
        for start in self._issued.keys() & record.links:
            yield self._carried_out(replace(self._issued.pop(start), kind=EventKind.COMPLETE, span=span))

    def _carried_out(self, event: Event) -> Event:
        effect, use = self._effects.get(event.target, Effect.NONE), (event.target, event.value)
        is_ignored = effect is Effect.NONE or (effect is Effect.IDEMPOTENT and use in self._ran)
        self._ran.add(use)
        return replace(event, takes_effect=not is_ignored)
