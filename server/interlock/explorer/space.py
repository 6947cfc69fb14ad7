"""The state space, on packed states.

A step depends on only a few slots, so what `semantics` says of it is remembered under their values.
The search then runs on integer operations, and the meaning of a protocol still has just one copy.
"""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from interlock.core import Code, Span
from interlock.explorer.budget import Budget
from interlock.explorer.conflicts import Conflicts, Rivalry
from interlock.explorer.flow import Flow
from interlock.explorer.footprints import CHANGES, Access, Footprints, members
from interlock.explorer.packing import Packed, PackedView, Packing
from interlock.protocol.standard import DONE
from interlock.protocol.steps import Node, given_up
from interlock.semantics import Attempt, Counterexample, Fault, Machine, Move, State, UndefinedError
from interlock.semantics.layout import View
from interlock.semantics.operators import as_sequence
from interlock.semantics.values import UNSET

EVERY_SLOT = -1
_MOST_REMEMBERED = 150_000
_BYTES_PER_REMEMBERED = 600

Way = tuple[Hashable, ...]
"""Tells a step's attempts apart: the path, and which of those on that path, since a `with` gives several."""


class Edge(NamedTuple):
    """A move. From a state that has it, it leads to `state & keep | put`."""

    keep: int
    put: int
    agent: int
    way: Way
    accesses: int


@dataclass(slots=True)
class Turn:
    """All that one agent can do in a state."""

    moves: list[Edge] = field(default_factory=list)
    cuts: list[tuple[Edge, Span]] = field(default_factory=list)
    """The moves that go past a bound, each with that bound."""
    fault: Counterexample | None = None
    """Without its states."""
    last_edge: Edge | None = None
    """The move into the state at fault, unless the fault is within the step."""
    rivalry: Rivalry = field(default_factory=Rivalry)
    only_gives_up: bool = False
    """It can move, but only by timing out or by finding a lock held."""


def with_ways(attempts: list[Attempt]) -> Iterator[tuple[Way, Attempt]]:
    seen: Counter[tuple[Node, ...]] = Counter()
    for attempt in attempts:
        seen[attempt.path] += 1
        yield (attempt.path, seen[attempt.path]), attempt


class Space:
    """Agents are known by their index here."""

    def __init__(self, machine: Machine, bits: int, reduce: bool, budget: Budget) -> None:
        self.machine, self.budget, self.reduce = machine, budget, reduce
        self.agents, layout = machine.protocol.agents, machine.layout
        self.footprints = Footprints(machine)
        self.flows = [Flow(machine, self.footprints, agent) for agent in self.agents]
        self.packing = Packing(len(layout.slots), bits)
        self.conflicts = Conflicts(self.footprints, self.flows, self.packing)
        self.pc_masks = [self.packing.mask(1 << layout.pc[agent]) for agent in self.agents]
        self._shared = sum(1 << layout.of(target) for target in machine.protocol.shared.values())
        self._bounds = {
            layout.globals[name]: bound for name, bound in machine.protocol.properties.bounds.items()
        }
        self._own = [
            sum(1 << slot for slot in layout.visible[agent].values() if layout.slots[slot].agent)
            for agent in self.agents
        ]
        self._when_done = [
            (mask, self.packing.put(layout.pc[agent.id], DONE))
            for agent, mask in zip(machine.protocol.topology.agents, self.pc_masks, strict=True)
            if not agent.service
        ]
        self._memory: list[dict[int, tuple[int, dict[int, Turn]]]] = [{} for _ in self.agents]
        self._remembered = 0
        """Turns and their attempts."""

    def check_budget(self) -> None:
        self.budget.check(self.packing.bytes_kept + self._remembered * _BYTES_PER_REMEMBERED)

    def pack(self, state: State) -> Packed:
        values = list(state)
        for index, agent in enumerate(self.agents):
            for slot in members(self._dead(index, str(state[self.machine.layout.pc[agent]]))):
                values[slot] = UNSET
        return self.packing.pack(tuple(values))

    def may_have_ended(self, state: Packed) -> bool:
        """Whether every agent but the services is done."""
        return all(state & mask == done for mask, done in self._when_done)

    def turn(self, state: Packed, agent: int) -> Turn:
        try:
            mask, turns = self._memory[agent][state & self.pc_masks[agent]]
            return turns[state & mask]
        except KeyError:
            return self._learn(state, agent)

    def edge_like(self, state: Packed, wanted: Edge) -> Edge | None:
        """The move that takes the same way from another state, if that way is open."""
        return next((edge for edge in self.turn(state, wanted.agent).moves if edge.way == wanted.way), None)

    def move(self, state: State, edge: Edge) -> Move:
        """What an edge is in the real protocol."""
        move = dict(with_ways(self.machine.attempts(state, self.agents[edge.agent])))[edge.way]
        assert isinstance(move, Move)
        return move

    def _learn(self, state: Packed, agent: int) -> Turn:
        if self._remembered > _MOST_REMEMBERED:
            self._memory, self._remembered = [{} for _ in self.agents], 0
        view, place = PackedView(self.packing, state), state & self.pc_masks[agent]
        if place not in self._memory[agent]:
            self._memory[agent][place] = self._inputs(view, agent), {}
        mask, turns = self._memory[agent][place]
        attempts = self.machine.attempts(view, self.agents[agent])
        turn = self._turn(state, agent, attempts)
        turn.rivalry = self.conflicts.rivalry(view, agent, attempts)
        if self.machine.protocol.can_give_up:
            moves = [attempt for attempt in attempts if isinstance(attempt, Move)]
            turn.only_gives_up = bool(moves) and all(given_up(move.path) for move in moves)
        turns[state & mask] = turn
        self._remembered += 1 + len(attempts)
        return turn

    def _turn(self, state: Packed, agent: int, attempts: list[Attempt]) -> Turn:
        turn = Turn()
        for way, attempt in with_ways(attempts):
            self.check_budget()
            if isinstance(attempt, Move):
                self._add_move(turn, state, self._edge(agent, way, attempt), attempt)
            elif isinstance(attempt, Fault) and not turn.fault:
                turn.fault = Counterexample(attempt.code, (), attempt.agent, attempt.span, attempt.reason)
        return turn

    def _inputs(self, view: View, agent: int) -> int:
        """The mask of all that the agent's current step depends on."""
        step, accesses = self.machine.step(view, self.agents[agent]), self.flows[agent].anytime
        for node in step.nodes if step else ():
            accesses |= self.flows[agent].accesses[node]
        slots = self.footprints.slots
        return self.packing.mask(slots(accesses, Access.READ) | slots(accesses, *CHANGES) & self._shared)

    def _dead(self, agent: int, label: str) -> int:
        """Its own variables whose values no longer matter. Clearing them merges states."""
        if not self.reduce:
            return 0
        return self._own[agent] & ~self.footprints.exposed & ~self.flows[agent].live.get(label, 0)

    def _edge(self, agent: int, way: Way, move: Move) -> Edge:
        label = str(move.written[self.machine.layout.pc[move.agent]])
        written = {**move.written, **dict.fromkeys(members(self._dead(agent, label)), UNSET)}
        put = sum(self.packing.put(slot, value) for slot, value in written.items())
        accesses = 0
        for node in move.path:
            accesses |= self.flows[agent].accesses[node]
        return Edge(~self.packing.mask(sum(1 << slot for slot in written)), put, agent, way, accesses)

    def _add_move(self, turn: Turn, state: Packed, edge: Edge, move: Move) -> None:
        after = PackedView(self.packing, state & edge.keep | edge.put)
        fault, bound = self.judge(after, sum(1 << slot for slot in move.written))
        if fault:
            if not turn.fault:
                turn.fault, turn.last_edge = fault, edge
        elif bound:
            turn.cuts.append((edge, bound))
        else:
            turn.moves.append(edge)

    def judge(self, state: View, changed: int) -> tuple[Counterexample | None, Span | None]:
        """An invariant that fails, and a bound that is passed, among those that read a changed slot."""
        evaluator = self.machine.evaluator
        passed = self.queue_bound_passed(state, changed)
        for watch in self.footprints.watches:
            if changed != EVERY_SLOT and not watch.slots & changed:
                continue
            if passed and not watch.invariant:
                continue
            try:
                holds = evaluator.holds(watch.formula, evaluator.scope(state))
            except UndefinedError as error:
                return Counterexample(Code.EVALUATION, (), span=error.span, reason=error.text), None
            if not holds and watch.invariant:
                return Counterexample(Code.INVARIANT, (), invariant=watch.invariant), None
            passed = passed or (None if holds else watch.formula.span)
        return None, passed

    def queue_bound_passed(self, state: View, changed: int) -> Span | None:
        bounds = ((slot, self._bounds.get(slot)) for slot in members(changed & self._shared))
        return next((b.span for slot, b in bounds if b and len(as_sequence(state[slot])) > b.most), None)
