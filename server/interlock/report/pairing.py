"""Pairs each send in a trace with its receive, and each acquire with its release. Steps count from 1."""

from collections import defaultdict
from dataclasses import dataclass, replace

from interlock.core import EntryKind, Event, EventKind, FaultKind, Step, Trace

_IN_A_MESSAGE = (FaultKind.DROP, FaultKind.DUPLICATE, FaultKind.OVERTAKE)


@dataclass(slots=True)
class Message:
    channel: str
    text: str
    sender: str
    receiver: str
    """Who reads it, or else the first who could."""
    start: int
    end: int | None = None
    fault: FaultKind | None = None
    """It is dropped at `end`, is the extra copy that a duplication made, or overtakes another."""


@dataclass(slots=True)
class Hold:
    """Of a lock, or of one unit of a counter."""

    resource: str
    agent: str
    start: int
    end: int | None = None


def messages(trace: Trace) -> list[Message]:
    sent: list[Message] = []
    queues: dict[str, list[Message]] = defaultdict(list)
    for number, step in enumerate(trace.steps, 1):
        if step.fault and step.fault.kind in _IN_A_MESSAGE:
            sent += _befall(queues[step.fault.target], step.fault.kind, step, number)
            continue
        for event in step.events:
            queue = queues[event.target]
            gone, added = _change(event, queue)
            for message in gone:
                message.receiver, message.end = step.agent, number
                queue.remove(message)
            readers = [agent for agent in trace.receivers.get(event.target, ()) if agent != step.agent]
            for text in added:
                queue.append(Message(event.target, text, step.agent, [*readers, step.agent][0], number))
                sent.append(queue[-1])
    return sent


def _befall(queue: list[Message], kind: FaultKind, step: Step, number: int) -> list[Message]:
    """Applies a fault to a queue, and gives the copy that it makes, if any."""
    place = len(queue) - 1 - step.behind
    message = queue[place]
    if kind is FaultKind.DUPLICATE:
        queue.insert(place + 1, replace(message, start=number, fault=kind))
        return [queue[place + 1]]
    del queue[place]
    if kind is FaultKind.DROP:
        message.end, message.fault = number, kind
    else:
        message.fault = message.fault or kind
        queue.insert(place - 1, message)
    return []


def _change(event: Event, queue: list[Message]) -> tuple[list[Message], list[str]]:
    """What an event takes off a queue, and what it puts on."""
    if event.kind is EventKind.SEND:
        return [], [event.value]
    if event.kind is EventKind.RECEIVE:
        # An assignment may have reordered the queue.
        return [message for message in queue if message.text == event.value][:1] or queue[:1], []
    if event.queue is None:
        return [], []
    gone, added = [], list(event.queue)
    for message in reversed(queue):
        if message.text in added:
            added.remove(message.text)
        else:
            gone.append(message)
    return gone, added


def holds(trace: Trace) -> list[Hold]:
    """A release ends its own agent's latest hold, or else the oldest: anyone may release a counter."""
    taken: list[Hold] = []
    lasting: dict[str, list[Hold]] = defaultdict(list)
    for number, step in enumerate(trace.steps, 1):
        for event in step.events:
            out = lasting[event.target]
            released, takers = _turnover(trace, step.agent, event, len(out))
            for _ in range(min(released, len(out))):
                hold = next((each for each in reversed(out) if each.agent == step.agent), out[0])
                hold.end = number
                out.remove(hold)
            begun = [Hold(event.target, agent, number) for agent in takers]
            out += begun
            taken += begun
    return taken


def _turnover(trace: Trace, agent: str, event: Event, held: int) -> tuple[int, list[str]]:
    """How many holds an event ends, and whose it begins."""
    if event.kind is EventKind.ACQUIRE:
        return 0, [agent]
    if event.kind is EventKind.RELEASE:
        return 1, []
    kind = trace.kinds.get(event.target)
    if kind is EntryKind.LOCK:
        return held, [each for each in trace.agents if each == event.value.strip('"')]
    if kind is EntryKind.COUNTER and event.value.isdecimal():
        # An assignment gets no bars of its own, but the units that it frees are no longer held.
        return held + int(event.value) - int(trace.initial[event.target]), []
    return 0, []
