"""A breadth-first search of the reduced graph, which then makes sure that every state has a way out."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from interlock.core import Code
from interlock.explorer.graph import components
from interlock.explorer.packing import Packed
from interlock.explorer.reduction import FaultFoundError, Reduction, Route
from interlock.explorer.space import EVERY_SLOT, Edge, Space, Turn
from interlock.semantics import Counterexample, State, UndefinedError

_BYTES_PER_STATE = 260
_BYTES_PER_DOUBTFUL_STATE = 400
_BYTES_PER_EDGE = 8
_EDGES_PER_CHECK = 256


@dataclass(frozen=True, slots=True)
class Sighting:
    """A finding, by where the search met it."""

    what: Counterexample
    """Without its states."""
    state: int
    agent: int | None = None
    """Whose turn shows it."""
    last_edge: Edge | None = None


class ErrorSightedError(Exception):
    def __init__(self, sighting: Sighting) -> None:
        self.sighting = sighting


class Search:
    """States are numbered as they are found."""

    def __init__(self, space: Space) -> None:
        self.space, self.reduction = space, Reduction(space)
        self.states: list[Packed] = []
        self.numbers: dict[Packed, int] = {}
        self.parents: list[int] = []
        self.edges: list[tuple[int, ...]] = []
        self._bytes_beside_states = 0
        self.starts: dict[int, State] = {}
        self.exits: set[int] = set()
        """The states in which a run ends or is cut off."""
        self.finishes = False
        self.warnings: dict[object, Sighting] = {}
        self.trap: list[int] = []
        """The first set of states that a run can enter, and then neither leave nor end in."""

    def run(self, starts: Iterable[State]) -> None:
        """Raises `ErrorSightedError` for any error but a trap, which gives way to the others."""
        for start in starts:
            self._start(start)
        self._expand()
        settled: set[int] = set()
        for state in reversed(range(len(self.states))):
            if state in self.exits or not settled.isdisjoint(self.edges[state]):
                settled.add(state)
        self._bytes_beside_states += (len(self.states) - len(settled)) * _BYTES_PER_DOUBTFUL_STATE
        self._account()
        doubtful: Iterable[int] = range(len(self.states))
        while doubtful := self._widen_dead_ends(doubtful, settled):
            self._expand()

    def route_to(self, state: int) -> tuple[State, list[int]]:
        """A start, and the states from it to this one."""
        path = [state]
        while path[-1] not in self.starts:
            path.append(self.parents[path[-1]])
        return self.starts[path[-1]], path[::-1]

    def moves_along(self, path: list[int]) -> Route:
        states = [self.states[number] for number in path]
        return tuple(edge for pair in pairwise(states) for edge in self.reduction.route(*pair))

    def _start(self, start: State) -> None:
        self._account()
        fault, bound = self.space.judge(start, EVERY_SLOT)
        if bound:
            self.warnings.setdefault(bound, Sighting(Counterexample(Code.CHANNEL_BOUND, (), span=bound), -1))
            return
        number = self._number(self.space.pack(start), -1)
        self.starts.setdefault(number, start)
        self._bytes_beside_states += sys.getsizeof(start) + _BYTES_PER_STATE
        if fault:
            raise ErrorSightedError(Sighting(fault, number))

    def _number(self, state: Packed, parent: int) -> int:
        number = self.numbers.setdefault(state, len(self.states))
        if number == len(self.states):
            self.states.append(state)
            self.parents.append(parent)
        return number

    def _expand(self) -> None:
        states, edges, successors = self.states, self.edges, self.reduction.successors
        unaccounted = 0
        while (number := len(edges)) < len(states):
            if unaccounted > _EDGES_PER_CHECK:
                self._bytes_beside_states += unaccounted * _BYTES_PER_EDGE
                unaccounted = 0
                self._account()
            try:
                following, turns = successors(states[number])
            except FaultFoundError as found:
                raise self._sighted(found) from None
            edges.append(tuple([self._number(state, number) for state in following]))
            unaccounted += len(following) + 1
            if turns is not None and not self._note_cuts(number, turns) and not following:
                self._end(number)
            elif turns is not None and self.space.machine.protocol.can_give_up:
                self._note_standstill(number, turns)

    def _account(self) -> None:
        budget, size = self.space.budget, sys.getsizeof(self.states[-1]) if self.states else 0
        budget.states = len(self.states)
        budget.bytes_in_graph = len(self.states) * (size + _BYTES_PER_STATE) + self._bytes_beside_states
        self.space.check_budget()

    def _sighted(self, found: FaultFoundError) -> ErrorSightedError:
        turn = self.space.turn(found.state, found.agent)
        assert turn.fault
        return ErrorSightedError(Sighting(turn.fault, self.numbers[found.state], found.agent, turn.last_edge))

    def _note_cuts(self, number: int, turns: list[Turn]) -> bool:
        cuts = [cut for turn in turns for cut in turn.cuts]
        for edge, bound in cuts:
            self.exits.add(number)
            if bound not in self.warnings:
                cut = Counterexample(Code.CHANNEL_BOUND, (), span=bound)
                self.warnings[bound] = Sighting(cut, number, edge.agent, edge)
            # As in TLC, a state past the bound is still checked.
            if self.space.may_have_ended(after := self.states[number] & edge.keep | edge.put):
                state, machine = self.space.packing.unpack(after), self.space.machine
                fault = self._fault_at_end(state) if machine.is_stuck(state) else None
                if fault and fault.code is not Code.DEADLOCK:
                    raise ErrorSightedError(Sighting(fault, number, None, edge))
        return bool(cuts)

    def _note_standstill(self, number: int, turns: list[Turn]) -> None:
        """A state that would be a deadlock if nobody could give up."""
        space = self.space
        if not all(turn.only_gives_up for turn in turns if turn.moves or turn.cuts):
            return
        state = space.packing.unpack(self.states[number])
        if not all(space.machine.is_resting(state, agent) for agent in space.agents):
            self._sight_standstill(number, turns)

    def _sight_standstill(self, number: int, turns: list[Turn]) -> None:
        """Once for each set of places at which agents give up."""
        masks = zip(self.space.pc_masks, turns, strict=True)
        places = tuple(self.states[number] & mask if turn.only_gives_up else None for mask, turn in masks)
        self.warnings.setdefault(places, Sighting(Counterexample(Code.MASKED_DEADLOCK, ()), number))

    def _end(self, number: int) -> None:
        state = self.space.packing.unpack(self.states[number])
        if fault := self._fault_at_end(state):
            raise ErrorSightedError(Sighting(fault, number))
        self.finishes = True
        self.exits.add(number)
        machine = self.space.machine
        for counter in machine.imbalanced_counters(state):
            is_short = machine.is_short(state, counter)
            imbalance = Counterexample(Code.COUNTER_IMBALANCE, (), target=counter)
            self.warnings.setdefault((counter, is_short), Sighting(imbalance, number))

    def _fault_at_end(self, state: State) -> Counterexample | None:
        machine = self.space.machine
        if code := machine.fault_at_end(state):
            targets = machine.held_locks(state) or machine.unread_channels(state)
            return Counterexample(code, (), target=None if code is Code.DEADLOCK else targets[0])
        for invariant in machine.protocol.properties.invariants:
            try:
                if invariant.when_done and not machine.satisfies(state, invariant):
                    return Counterexample(Code.INVARIANT, (), invariant=invariant)
            except UndefinedError as error:
                return Counterexample(Code.EVALUATION, (), span=error.span, reason=error.text)
        return None

    def _widen_dead_ends(self, roots: Iterable[int], settled: set[int]) -> list[int]:
        """A loop with no way out may only seem so, because the reduction left its other moves out.

        Gives each such loop one more sound choice of moves, and returns the states that got one.
        `settled` holds the states that are known to lead to an exit or a trap.
        """
        widened = []
        for component in list(components(roots, self.edges, settled.__contains__)):
            self._account()
            inside = set(component)
            beyond = {successor for state in component for successor in self.edges[state]} - inside
            if not settled.isdisjoint(beyond) or not self.exits.isdisjoint(inside):
                settled |= inside
            elif beyond:
                continue
            elif (state := self._widen(component)) is not None:
                widened.append(state)
            else:
                settled |= inside
                self.trap = self.trap or component
        return widened

    def _widen(self, component: list[int]) -> int | None:
        """The state that was given a way out; None if there is none."""
        inside = {self.states[number] for number in component}
        for number in component:
            self._account()
            try:
                choices, turns = self.reduction.alternatives(self.states[number])
            except FaultFoundError as found:
                raise self._sighted(found) from None
            is_cut = self._note_cuts(number, turns)
            leaving = [choice for choice in choices if not inside.issuperset(choice)]
            # An exit must have all of its moves.
            added = [state for choice in (choices if is_cut else leaving[:1]) for state in choice]
            if added or is_cut:
                self.edges[number] += tuple(self._number(state, number) for state in added)
                return number
        return None
