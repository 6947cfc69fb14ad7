"""A protocol as a state machine: where it starts, how it moves, and what holds of a state."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from interlock.core import Code
from interlock.protocol import Protocol
from interlock.protocol.bookkeeping import TIMEOUT
from interlock.protocol.model import Invariant
from interlock.protocol.standard import DONE, FREE
from interlock.protocol.steps import StepGraph
from interlock.semantics.deeds import Deed, deeds
from interlock.semantics.errors import ExpressionError, UndefinedError
from interlock.semantics.evaluator import Evaluator
from interlock.semantics.layout import Layout, State, View
from interlock.semantics.moves import Attempt, Blocked, Move, Stepper
from interlock.semantics.operators import as_sequence, updated
from interlock.semantics.records import message_in
from interlock.semantics.values import Value, truth
from interlock.topology import Channel, Resource, Tool


class Machine:
    """Any method that evaluates the user's expressions may raise `UnsupportedError`."""

    def __init__(self, protocol: Protocol) -> None:
        self.protocol = protocol
        self.layout = Layout(protocol)
        self.evaluator = Evaluator(protocol, self.layout)
        self.stepper = Stepper(self.evaluator)

    def initial_states(self) -> Iterator[State]:
        """Raises `UndefinedError` for an initial value that does not exist."""
        pending: list[State] = [()]
        while pending:
            partial = pending.pop()
            if len(partial) == len(self.layout.slots):
                yield partial
            else:
                pending += ((*partial, value) for value in reversed(self.initial_values(partial)))

    def initial_values(self, partial: State) -> list[Value]:
        """Of the next slot, given those before it."""
        slot = self.layout.slots[len(partial)]
        if slot.variable is None:
            assert slot.agent is not None
            return [self.protocol.role_of[slot.agent].first]
        try:
            return self.stepper.values(slot.variable, self.evaluator.scope(partial, slot.agent))
        except IndexError:
            message = f"the initial value of {slot.name} reads a variable that is declared after it"
            raise UndefinedError(message, slot.variable.span) from None
        except ExpressionError as error:
            error.span = error.span or slot.variable.span
            raise

    def step(self, state: View, agent: str) -> StepGraph | None:
        """The step that an agent stands at; None once it has finished."""
        return self.protocol.role_of[agent].steps.get(str(state[self.layout.pc[agent]]))

    def attempts(self, state: View, agent: str) -> list[Attempt]:
        step = self.step(state, agent)
        own = self.stepper.attempts(state, agent, step) if step else []
        return [*own, *self.completions(state, agent)] if self.protocol.completing else own

    def completions(self, state: View, agent: str) -> list[Move]:
        """The moves in which an effect that the agent issued completes by itself."""
        graphs = self.protocol.role_of[agent].completions.get(str(state[self.layout.pc[agent]]), ())
        attempts = (attempt for graph in graphs for attempt in self.stepper.attempts(state, agent, graph))
        return [attempt for attempt in attempts if isinstance(attempt, Move)]

    def deeds(self, attempt: Attempt, before: View) -> list[Deed]:
        return list(deeds(self.layout, attempt, before))

    def timeouts(self, state: View, agent: str, tool: Tool) -> list[Attempt]:
        """The ways through an agent's step in which its call of a tool times out, whatever `ir.json` says."""
        slot = self.layout.of(tool)

        def allowing(record: Value, may_time_out: bool) -> Value:
            return updated(record, ["may_time_out"], lambda _: truth(may_time_out))

        forced = {index: state[index] for index in range(len(self.layout.slots))}
        forced[slot] = allowing(state[slot], True)
        found = []
        for attempt in self.attempts(forced, agent):
            if any(d.action.target is tool and d.result == TIMEOUT for d in self.deeds(attempt, forced)):
                written = attempt.written
                restored = {slot: allowing(written[slot], tool.may_time_out)} if slot in written else {}
                found.append(replace(attempt, written={**written, **restored}))
        return found

    def is_done(self, state: View, agent: str) -> bool:
        return state[self.layout.pc[agent]] == DONE

    def is_resting(self, state: State, agent: str) -> bool:
        """Whether an agent that cannot move has no work left: it is done, or is a service with no mail."""
        step = self.step(state, agent)
        if step is None or agent not in self._services:
            return step is None
        return bool(step.awaited_channels) and not any(self.queue(state, ch) for ch in step.awaited_channels)

    def is_stuck(self, state: State) -> bool:
        attempts = (attempt for agent in self.protocol.agents for attempt in self.attempts(state, agent))
        return all(isinstance(attempt, Blocked) for attempt in attempts)

    def fault_at_end(self, state: State) -> Code | None:
        """What is wrong with a state in which no agent can move."""
        if not all(self.is_resting(state, agent) for agent in self.protocol.agents):
            return Code.DEADLOCK
        if self.held_locks(state):
            return Code.ORPHAN_LOCK
        return Code.UNDRAINED_CHANNEL if self.unread_channels(state) else None

    def queue(self, state: View, channel: Channel) -> tuple[Value, ...]:
        return as_sequence(state[self.layout.of(channel)])

    def messages(self, state: View, channel: Channel) -> tuple[Value, ...]:
        """The queue, less what each message rests on."""
        return tuple(message_in(entry, self.protocol.topology) for entry in self.queue(state, channel))

    def held_locks(self, state: State) -> list[Resource]:
        return [lock for lock in self.protocol.topology.locks if state[self.layout.of(lock)] != FREE]

    def unread_channels(self, state: State) -> list[Channel]:
        return [channel for channel in self.protocol.topology.channels if self.queue(state, channel)]

    def imbalanced_counters(self, state: State) -> list[Resource]:
        off = (c for c in self.protocol.topology.counters if state[self.layout.of(c)] != c.initial)
        return [counter for counter in off if not (counter.consumable and self.is_short(state, counter))]

    def is_short(self, state: State, counter: Resource) -> bool:
        value = state[self.layout.of(counter)]
        return isinstance(value, int) and value < counter.initial

    def satisfies(self, state: View, invariant: Invariant) -> bool:
        """Raises `UndefinedError`."""
        if invariant.when_done and not all(self.is_done(state, agent) for agent in self.protocol.agents):
            return True
        return self.evaluator.holds(invariant.when_done or invariant.formula, self.evaluator.scope(state))

    @cached_property
    def _services(self) -> frozenset[str]:
        return frozenset(agent.id for agent in self.protocol.topology.agents if agent.service)
