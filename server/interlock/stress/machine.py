"""The protocol's own machine, which also knows whom a fault has struck and which messages are only copies."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from interlock.core import FaultKind, Injection
from interlock.protocol import Protocol, steps
from interlock.protocol.acts import Act
from interlock.semantics import Attempt, Machine, Move, State, Value
from interlock.semantics.layout import Slot, View
from interlock.semantics.operators import as_sequence, as_set
from interlock.semantics.records import messages_in
from interlock.semantics.values import FALSE, TRUE
from interlock.topology import Channel, Resource


class FaultyMachine(Machine):
    """No move of its own costs anything. It excuses what a fault leaves behind when that harms nobody.

    A crash or a timeout *strikes* an agent between two of its steps, and sets a flag that only that agent's
    steps depend on. The faults of a message are in `transit.py`.
    """

    def __init__(self, protocol: Protocol, faults: Sequence[Injection]) -> None:
        super().__init__(protocol)
        self.faults = faults
        self.flags: dict[str, dict[Injection, int]] = defaultdict(dict)
        """For each agent, the slot of each fault that can strike it."""
        self.in_transit: dict[int, dict[FaultKind, Injection]] = {}
        """By the slot of a channel."""
        self.copy_slots: dict[int, int] = {}
        """By the slot of a channel: the slot that holds the places of the copies in its queue."""
        self.senders: set[str] = set()
        """Those whose messages are at risk."""
        self._own_starts: dict[int, Value] = {}
        self._tools = {tool.id: tool for tool in protocol.topology.tools}
        channels = {channel.id: channel for channel in protocol.topology.channels}
        for fault in faults:
            if fault.kind in (FaultKind.CRASH, FaultKind.TIMEOUT):
                for agent in self._victims(fault):
                    self.flags[agent][fault] = self._add_slot(FALSE)
            else:
                slot = self.layout.of(channels[fault.target])
                self.in_transit.setdefault(slot, {})[fault.kind] = fault
                self.senders.update(channels[fault.target].senders)
                if fault.kind is FaultKind.DUPLICATE:
                    self.copy_slots[slot] = self._add_slot(frozenset())

    def _victims(self, fault: Injection) -> list[str]:
        if fault.kind is FaultKind.CRASH:
            return [fault.target]
        roles = (role for role in self.protocol.roles if any(_calls(s, fault) for s in role.steps.values()))
        return [agent for role in roles for agent in role.agents]

    def _add_slot(self, start: Value) -> int:
        self._own_starts[len(self.layout.slots)] = start
        self.layout.slots.append(Slot("(stress)"))
        return len(self.layout.slots) - 1

    def initial_values(self, partial: State) -> list[Value]:
        if len(partial) in self._own_starts:
            return [self._own_starts[len(partial)]]
        return super().initial_values(partial)

    def strike(self, state: View, agent: str, fault: Injection) -> Move | None:
        """None if the fault cannot strike the agent where it stands."""
        step, slot = self.step(state, agent), self.flags[agent][fault]
        if step is None or state[slot] is TRUE or self.has_crashed(state, agent):
            return None
        applies = fault.kind is FaultKind.CRASH or _calls(step, fault)
        return Move(agent, step, (), {slot: TRUE}) if applies else None

    def _struck_by(self, state: View, agent: str) -> list[Injection]:
        return [fault for fault, slot in self.flags[agent].items() if state[slot] is TRUE]

    def has_crashed(self, state: View, agent: str) -> bool:
        return any(fault.kind is FaultKind.CRASH for fault in self._struck_by(state, agent))

    def attempts(self, state: View, agent: str) -> list[Attempt]:
        if self.has_crashed(state, agent):
            return []
        if timeouts := self._struck_by(state, agent):
            return self._with_timeout(state, agent, timeouts[0])
        return [self._with_copies_moved(state, attempt) for attempt in super().attempts(state, agent)]

    def times_out(self, state: View, agent: str) -> bool:
        """A timeout has struck, and some way through the agent's step does make the call."""
        struck = (each for each in self._struck_by(state, agent) if each.kind is FaultKind.TIMEOUT)
        return any(
            self.timeouts(self._calmed(state, agent, each), agent, self._tools[each.target])
            for each in struck
        )

    def _calmed(self, state: View, agent: str, fault: Injection) -> View:
        return {slot: state[slot] for slot in range(len(self.layout.slots))} | {
            self.flags[agent][fault]: FALSE
        }

    def _with_timeout(self, state: View, agent: str, fault: Injection) -> list[Attempt]:
        """For this one step, the tool is one that may time out."""
        calm, cleared = self._calmed(state, agent, fault), {self.flags[agent][fault]: FALSE}
        every = [*self.timeouts(calm, agent, self._tools[fault.target]), *self.attempts(calm, agent)]
        return [replace(attempt, written={**attempt.written, **cleared}) for attempt in every]

    def copies(self, state: View, slot: int) -> frozenset[Value]:
        """Where they stand in a channel's queue, from 0."""
        return as_set(state[self.copy_slots[slot]]) if slot in self.copy_slots else frozenset()

    def former_places(self, state: View, move: Move, slot: int) -> list[int | None]:
        """Where each message that a move leaves in a queue stood before; None for one that it sends.

        Of equal messages, it is the first that leaves and the last that arrives.
        """
        topology = self.protocol.topology
        old, new = (as_sequence(messages_in(queue, topology)) for queue in (state[slot], move.written[slot]))
        direction = -1 if len(new) < len(old) else 1
        free, found = list(range(len(old)))[::direction], []
        for message in new[::direction]:
            place = next((each for each in free if old[each] == message), None)
            free = [each for each in free if each != place]
            found.append(place)
        return found[::direction]

    def _with_copies_moved(self, state: View, attempt: Attempt) -> Attempt:
        if not isinstance(attempt, Move):
            return attempt
        moved: dict[int, Value] = {}
        for slot in self.copy_slots.keys() & attempt.written.keys():
            if copies := self.copies(state, slot):
                places = self.former_places(state, attempt, slot)
                moved[self.copy_slots[slot]] = frozenset(i for i, was in enumerate(places) if was in copies)
        return replace(attempt, written={**attempt.written, **moved}) if moved else attempt

    def is_resting(self, state: State, agent: str) -> bool:
        return self.has_crashed(state, agent) or super().is_resting(state, agent)

    def held_locks(self, state: State) -> list[Resource]:
        crashed = [agent for agent in self.protocol.agents if self.has_crashed(state, agent)]
        return [lock for lock in super().held_locks(state) if state[self.layout.of(lock)] not in crashed]

    def unread_channels(self, state: State) -> list[Channel]:
        return [
            channel
            for channel in super().unread_channels(state)
            if len(self.queue(state, channel)) > len(self.copies(state, self.layout.of(channel)))
            and not any(self.has_crashed(state, receiver) for receiver in channel.receivers)
        ]


def _calls(step: steps.StepGraph, timeout: Injection) -> bool:
    called = (action.target for action in step.actions if action.act is Act.CALL_TOOL)
    return any(tool and tool.id == timeout.target for tool in called)
