"""The protocol's own machine, which also knows who has crashed and which messages are only copies."""

from collections.abc import Sequence
from dataclasses import replace

from interlock.core import FaultKind, Injection
from interlock.protocol import Protocol
from interlock.semantics import Attempt, Machine, Move, State, Value
from interlock.semantics.layout import Slot, View
from interlock.semantics.operators import as_sequence, as_set
from interlock.semantics.values import FALSE, TRUE
from interlock.topology import Channel, Resource

IN_A_MESSAGE = (FaultKind.DROP, FaultKind.DUPLICATE, FaultKind.OVERTAKE)


class FaultyMachine(Machine):
    """Its moves are free of faults. It excuses what a fault leaves behind when that harms nobody."""

    def __init__(self, protocol: Protocol, faults: Sequence[Injection]) -> None:
        super().__init__(protocol)
        self.faults = faults
        self.crashes: dict[str, Injection] = {}
        self.in_transit: dict[int, dict[FaultKind, Injection]] = {}
        """By the slot of a channel."""
        self.senders: set[str] = set()
        """Those whose messages are at risk."""
        self.crashed_slots: dict[str, int] = {}
        self.copy_slots: dict[int, int] = {}
        """By the slot of a channel: the slot that holds the places of the copies in its queue."""
        self._own_starts: dict[int, Value] = {}
        channels = {channel.id: channel for channel in protocol.topology.channels}
        for fault in faults:
            if fault.kind is FaultKind.CRASH:
                self.crashes[fault.target] = fault
                self.crashed_slots[fault.target] = self._add_slot(FALSE)
            elif fault.kind in IN_A_MESSAGE:
                slot = self.layout.of(channels[fault.target])
                self.in_transit.setdefault(slot, {})[fault.kind] = fault
                self.senders.update(channels[fault.target].senders)
                if fault.kind is FaultKind.DUPLICATE:
                    self.copy_slots[slot] = self._add_slot(frozenset())

    def _add_slot(self, start: Value) -> int:
        self._own_starts[len(self.layout.slots)] = start
        self.layout.slots.append(Slot("stress"))
        return len(self.layout.slots) - 1

    def _initial_values(self, partial: State) -> list[Value]:
        if len(partial) in self._own_starts:
            return [self._own_starts[len(partial)]]
        return super()._initial_values(partial)

    def has_crashed(self, state: View, agent: Value) -> bool:
        return agent in self.crashed_slots and state[self.crashed_slots[str(agent)]] is TRUE

    def crash(self, state: View, agent: str) -> Move | None:
        """None for an agent that has finished, or has crashed already."""
        step = self.step(state, agent)
        if step is None or self.has_crashed(state, agent):
            return None
        return Move(agent, step, (), {self.crashed_slots[agent]: TRUE})

    def copies(self, state: View, slot: int) -> frozenset[Value]:
        """Where they stand in a channel's queue, from 0."""
        return as_set(state[self.copy_slots[slot]]) if slot in self.copy_slots else frozenset()

    def attempts(self, state: View, agent: str) -> list[Attempt]:
        if self.has_crashed(state, agent):
            return []
        return [self._with_copies_moved(state, attempt) for attempt in super().attempts(state, agent)]

    def _with_copies_moved(self, state: View, attempt: Attempt) -> Attempt:
        if not isinstance(attempt, Move):
            return attempt
        moved: dict[int, Value] = {}
        for slot in self.copy_slots.keys() & attempt.written.keys():
            if copies := self.copies(state, slot):
                sources = former_places(as_sequence(state[slot]), as_sequence(attempt.written[slot]))
                moved[self.copy_slots[slot]] = frozenset(i for i, was in enumerate(sources) if was in copies)
        return replace(attempt, written={**attempt.written, **moved}) if moved else attempt

    def is_resting(self, state: State, agent: str) -> bool:
        return self.has_crashed(state, agent) or super().is_resting(state, agent)

    def held_locks(self, state: State) -> list[Resource]:
        held = super().held_locks(state)
        return [lock for lock in held if not self.has_crashed(state, state[self.layout.of(lock)])]

    def unread_channels(self, state: State) -> list[Channel]:
        return [
            channel
            for channel in super().unread_channels(state)
            if len(self.queue(state, channel)) > len(self.copies(state, self.layout.of(channel)))
            and not any(self.has_crashed(state, receiver) for receiver in channel.receivers)
        ]

    def imbalanced_counters(self, state: State) -> list[Resource]:
        """A warning breaks nothing."""
        return []


def former_places(old: Sequence[Value], new: Sequence[Value]) -> list[int | None]:
    """Where each message of a queue stood before a step; None for one that the step sent.

    Of equal messages, it is the first that leaves and the last that arrives.
    """
    direction = -1 if len(new) < len(old) else 1
    free, found = list(range(len(old)))[::direction], []
    for message in new[::direction]:
        place = next((each for each in free if old[each] == message), None)
        free = [each for each in free if each != place]
        found.append(place)
    return found[::direction]
