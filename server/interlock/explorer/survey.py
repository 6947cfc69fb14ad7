"""A search that goes on past errors, to learn all that a protocol does and all that is wrong with it."""

from dataclasses import dataclass, field
from itertools import pairwise

from interlock.core import Code, Control, Span
from interlock.explorer.budget import Budget, BudgetError
from interlock.explorer.packing import Packed, with_wide_enough_fields
from interlock.explorer.search import Search
from interlock.explorer.space import Space, Turn
from interlock.protocol import steps
from interlock.protocol.standard import Op
from interlock.protocol.steps import Node
from interlock.semantics import (
    Attempt,
    Blocked,
    Counterexample,
    ExpressionError,
    Fault,
    Machine,
    State,
    Value,
)
from interlock.semantics.layout import View
from interlock.semantics.operators import as_sequence
from interlock.semantics.records import message_in
from interlock.semantics.values import label_of

_MEGABYTES = 500


@dataclass(slots=True)
class Survey:
    labels: set[tuple[str, str]] = field(default_factory=set)
    """Each agent with each label that it reaches."""
    links: set[tuple[str, Node, Node]] = field(default_factory=set)
    """Each agent with each node that it gets past, and the node that it gets to."""
    messages: set[tuple[str, str, Value | None]] = field(default_factory=set)
    """Each agent with each channel and label that it sends."""
    faults: set[tuple[str, ...]] = field(default_factory=set)
    """Each error's code, and the names that tell it from others."""
    faulty: set[tuple[Code, Span]] = field(default_factory=set)
    """The statements that are faults themselves."""
    bad_ends: int = 0
    imbalanced: set[tuple[str, bool]] = field(default_factory=set)
    """Each counter that can end off its initial value, and whether below it."""
    standstills: set[str] = field(default_factory=set)
    """The agents that somewhere can only give up, while nobody else can do more."""
    is_cut: bool = False
    finishes: bool = False


def survey(machine: Machine, *, timeout: float, control: Control) -> Survey | None:
    """None if the explorer cannot cover the protocol."""
    budget = Budget(timeout, _MEGABYTES, control)

    def run(bits: int) -> Survey:
        found = Survey()
        search = _Search(_Space(machine, bits, budget, found), found)
        search.run(machine.initial_states())
        found.faults.update([(Code.CANNOT_FINISH,)] if search.trap else [])
        found.is_cut = any(each.what.code is Code.CHANNEL_BOUND for each in search.warnings.values())
        return found

    try:
        return None if machine.protocol.algorithm.procedures else with_wide_enough_fields(run)
    except (BudgetError, ExpressionError):
        return None


class _Space(Space):
    """A faulty step is noted, and counts as blocked. A broken invariant is noted, and the run goes on."""

    def __init__(self, machine: Machine, bits: int, budget: Budget, found: Survey) -> None:
        super().__init__(machine, bits, True, budget)
        self.found = found

    def _turn(self, state: Packed, agent: int, attempts: list[Attempt]) -> Turn:
        found, name = self.found, self.agents[agent]
        for attempt in (each for each in attempts if not isinstance(each.step, steps.Completion)):
            found.labels.add((name, attempt.step.label))
            if isinstance(attempt, Fault):
                found.faults.add((attempt.code, name, attempt.step.label))
                found.faulty.add((attempt.code, attempt.span))
            elif not isinstance(attempt, Blocked):
                found.links.update((name, *pair) for pair in pairwise(attempt.path))
                for node in attempt.path:
                    if isinstance(node, steps.Operation) and node.op is Op.SEND:
                        queue = as_sequence(attempt.written[self.machine.layout.of(node.target)])
                        found.messages.add(
                            (
                                name,
                                node.target.id,
                                label_of(message_in(queue[-1], self.machine.protocol.topology)),
                            )
                        )
        turn = super()._turn(state, agent, attempts)
        turn.fault = None
        return turn

    def judge(self, state: View, changed: int) -> tuple[Counterexample | None, Span | None]:
        fault, bound = super().judge(state, changed)
        if fault:
            self.found.faults.add((fault.code, fault.invariant.name if fault.invariant else ""))
        return None, bound or self.queue_bound_passed(state, changed)


class _Search(Search):
    def __init__(self, space: Space, found: Survey) -> None:
        super().__init__(space)
        self.found = found

    def _end(self, number: int) -> None:
        self.exits.add(number)
        machine, state = self.space.machine, self.space.packing.unpack(self.states[number])
        if self._note(state) is not Code.DEADLOCK:
            self.found.finishes = True
            for counter in machine.imbalanced_counters(state):
                self.found.imbalanced.add((counter.id, machine.is_short(state, counter)))

    def _sight_standstill(self, number: int, turns: list[Turn]) -> None:
        super()._sight_standstill(number, turns)
        agents = zip(self.space.agents, turns, strict=True)
        self.found.standstills.update(agent for agent, turn in agents if turn.only_gives_up)

    def _fault_at_end(self, state: State) -> Counterexample | None:
        """Called only for a state past the bound."""
        if self.space.machine.fault_at_end(state) is not Code.DEADLOCK:
            self._note(state)
        return None

    def _note(self, state: State) -> Code | None:
        machine, fault = self.space.machine, super()._fault_at_end(state)
        if fault is None:
            return None
        self.found.bad_ends += 1
        if fault.code is Code.DEADLOCK:
            stuck = (agent for agent in machine.protocol.agents if not machine.is_resting(state, agent))
            self.found.faults.update(
                (fault.code, agent, str(state[machine.layout.pc[agent]])) for agent in stuck
            )
        else:
            self.found.faults.update((Code.ORPHAN_LOCK, lock.id) for lock in machine.held_locks(state))
            self.found.faults.update((Code.UNDRAINED_CHANNEL, ch.id) for ch in machine.unread_channels(state))
            self.found.faults.update([] if fault.target else [(fault.code,)])
        return fault.code
