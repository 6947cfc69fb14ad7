"""What can befall the messages that a step sends, on their way into the queue."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from interlock.core import FaultKind, Injection
from interlock.semantics import Move, Value
from interlock.semantics.layout import View
from interlock.semantics.operators import as_sequence
from interlock.stress.machine import FaultyMachine


class Mishap(NamedTuple):
    fault: Injection
    slot: int
    behind: int
    """How many messages stand behind the one that it befalls."""


@dataclass(frozen=True, slots=True)
class Variant:
    """A move, and then some faults."""

    move: Move
    """With the effect of the faults."""
    mishaps: tuple[Mishap, ...] = ()
    before_last: "Variant | None" = None

    @property
    def cost(self) -> int:
        return sum(mishap.fault.cost for mishap in self.mishaps)


class _Entry(NamedTuple):
    source: int
    """The message's place in the queue that the move leaves when nothing befalls it."""
    is_copy: bool
    is_on_its_way: bool


_Queue = tuple[_Entry, ...]


def sends_at_risk(machine: FaultyMachine, state: View, move: Move) -> dict[int, _Queue]:
    """The queues to which a move adds a message that a fault can befall, by their slots."""
    queues = {}
    for slot in sorted(machine.in_transit.keys() & move.written.keys()):
        places = machine.former_places(state, move, slot)
        if None in places:
            copies = machine.copies(state, slot)
            queues[slot] = tuple(_Entry(i, was in copies, was is None) for i, was in enumerate(places))
    return queues


def variants(machine: FaultyMachine, state: View, move: Move, allowance: int) -> Iterator[Variant]:
    """Each way in which faults that cost no more than `allowance` can change a move, the cheapest first."""
    order, seen = count(), set()
    pending = [(0, next(order), Variant(move), sends_at_risk(machine, state, move))]
    while pending:
        cost, _, variant, queues = heappop(pending)
        if (key := tuple(queues.values())) in seen:
            continue
        seen.add(key)
        if variant.mishaps:
            yield variant
        for mishap, queue in _mishaps(machine, queues):
            if (total := cost + mishap.fault.cost) <= allowance:
                written = {**variant.move.written, **_written(machine, move, mishap.slot, queue)}
                further = Variant(replace(move, written=written), (*variant.mishaps, mishap), variant)
                heappush(pending, (total, next(order), further, queues | {mishap.slot: queue}))


def _mishaps(machine: FaultyMachine, queues: Mapping[int, _Queue]) -> Iterator[tuple[Mishap, _Queue]]:
    for slot, queue in queues.items():
        bound = machine.protocol.properties.bounds.get(machine.layout.slots[slot].name)
        for place in (place for place, entry in enumerate(queue) if entry.is_on_its_way):
            for kind, fault in machine.in_transit[slot].items():
                # One copy past the bound is enough to have the bound reported.
                is_pointless = kind is FaultKind.DUPLICATE and bound and len(queue) > bound.most
                if not is_pointless and (after := _after(kind, queue, place)) is not None:
                    yield Mishap(fault, slot, len(queue) - 1 - place), after


def _after(kind: FaultKind, queue: _Queue, place: int) -> _Queue | None:
    ahead, entry, behind = queue[:place], queue[place], queue[place + 1 :]
    if kind is FaultKind.DUPLICATE:
        return *ahead, entry, _Entry(entry.source, is_copy=True, is_on_its_way=False), *behind
    if kind is FaultKind.OVERTAKE:
        return (*ahead[:-1], entry, ahead[-1], *behind) if ahead else None
    # With a copy of it delivered, a message is not lost.
    return None if any(other.source == entry.source for other in behind) else ahead + behind


def _written(machine: FaultyMachine, move: Move, slot: int, queue: _Queue) -> dict[int, Value]:
    messages = as_sequence(move.written[slot])
    written: dict[int, Value] = {slot: tuple(messages[entry.source] for entry in queue)}
    if slot in machine.copy_slots:
        written[machine.copy_slots[slot]] = frozenset(i for i, entry in enumerate(queue) if entry.is_copy)
    return written
