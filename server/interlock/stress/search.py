"""Searches the states in the order of what it costs to reach them, so the first error is the cheapest."""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from interlock.core import Code, FaultKind, Span
from interlock.explorer.budget import BudgetError
from interlock.explorer.packing import PackedView
from interlock.explorer.reduction import Route
from interlock.explorer.schedules import causes, grouped
from interlock.explorer.search import ErrorSightedError, Search, Sighting
from interlock.explorer.space import Edge
from interlock.explorer.witnesses import replayed, trap_witness, witness
from interlock.semantics import Counterexample, State
from interlock.stress.space import FaultySpace, Risk, RiskyTurn

_BYTES_PER_LEAD = 100

_Lead = tuple[int, int, Risk, int]
"""A state, what it cost to reach, a risk that is run there, and the next of that risk's edges."""


class CheapestFirst(Search):
    """Each cost is a layer. Within one it is the explorer's own search, and faults lead to later ones.

    A state is expanded once, at its lowest cost, which leaves the most to spend from there.
    """

    space: FaultySpace

    def __init__(self, space: FaultySpace) -> None:
        super().__init__(space)
        self.cost = 0
        """Of the layer that is being searched. Nothing that costs less breaks the protocol."""
        self.turned_back_by: Span | None = None
        """The first bound that a fault went past."""
        self.cheaper_warnings: list[Sighting] = []
        """Those of the layers before this one."""
        self._error: Sighting | None = None
        self._has_followed_a_lead = False
        self._leads: dict[int, deque[_Lead]] = defaultdict(deque)
        self._faulty_edges: dict[int, Edge] = {}
        """By the state that each was the first to reach."""
        self._senders = sorted(map(space.agents.index, space.machine.senders))

    def finds_an_error(self) -> bool:
        """Raises `BudgetError`."""
        try:
            self._search_layers()
        except ErrorSightedError as sighted:
            self._error = sighted.sighting
        except BudgetError:
            if not self.trap:
                raise
        return bool(self._error or self.trap)

    def has_injected(self) -> bool:
        """Some fault has happened within the bound. A timeout has not, if the step then makes no call."""
        machine, packing = self.space.machine, self.space.packing
        if any(fault.kind is not FaultKind.TIMEOUT for fault in machine.faults):
            return self._has_followed_a_lead
        views = (PackedView(packing, state) for state in self.states)
        return any(machine.times_out(view, agent) for view in views for agent in self.space.agents)

    def counterexamples(self) -> Iterator[Counterexample]:
        """The error with a short run, and then with the whole run, in case that lost one of its faults."""
        self.space.foresee_no_faults()
        if (error := self._error) is None:
            yield trap_witness(self)
            return
        start, path = self.route_to(error.state)
        edges = [*self.moves_along(path), *filter(None, [error.last_edge])]
        if error.state in self._faulty_edges and error.state >= len(self.edges) and error.agent is None:
            # The fault itself breaks an invariant.
            edges = grouped(self.space, causes(self.space, edges, 1 << edges[-1].agent))
        else:
            yield witness(self, error)
        yield replace(error.what, states=replayed(self.space, start, edges))

    def route_to(self, state: int) -> tuple[State, list[int]]:
        path = [state]
        while self.parents[path[-1]] >= 0:
            path.append(self.parents[path[-1]])
        return self.starts[path[-1]], path[::-1]

    def moves_along(self, path: list[int]) -> Route:
        route: Route = ()
        for pair in pairwise(path):
            faulty = self._faulty_edges.get(pair[1])
            route += (faulty,) if faulty else super().moves_along(list(pair))
        return route

    def _search_layers(self) -> None:
        cheapest = min(fault.cost for fault in self.space.machine.faults)
        self.run(self.space.machine.initial_states())
        first = 0
        while not self.trap:
            if self.cost + cheapest <= self.space.allowance:
                self._note_risks(range(first, len(self.states)))
            if not self._leads:
                return
            first, self.cost = len(self.states), min(self._leads)
            self.cheaper_warnings = list(self.warnings.values())
            if self.cost + cheapest > self.space.allowance:
                self.space.foresee_no_faults()
            while self._leads[self.cost]:
                self._follow(*self._leads[self.cost].popleft())
            del self._leads[self.cost]
            self.run(())

    def _note_risks(self, layer: range) -> None:
        """A fault can befall each move that the reduction kept, and can strike any agent."""
        space = self.space
        for number in layer:
            self._account()
            state, kept = self.states[number], {self.states[each] for each in self.edges[number]}
            for agent in self._senders:
                turn = space.turn(state, agent)
                for edge, risk in turn.risks if isinstance(turn, RiskyTurn) else ():
                    if state & edge.keep | edge.put in kept or number in self.exits:
                        self._add_lead(number, self.cost, risk, 0)
            for agent, fault, risk in space.strikes:
                if space.can_strike(state, agent, fault):
                    self._add_lead(number, self.cost, risk, 0)

    def _add_lead(self, number: int, spent: int, risk: Risk, index: int) -> None:
        if (faulty := risk.at(index)) and spent + faulty.cost <= self.space.allowance:
            self._leads[spent + faulty.cost].append((number, spent, risk, index))
            self._bytes_beside_states += _BYTES_PER_LEAD

    def _follow(self, parent: int, spent: int, risk: Risk, index: int) -> None:
        """To the end, before the next lead: early faults come first, and make the shorter stories."""
        self._bytes_beside_states -= _BYTES_PER_LEAD
        self._account()
        self._add_lead(parent, spent, risk, index + 1)
        faulty = risk.at(index)
        assert faulty
        if faulty.bound:
            cut = Counterexample(Code.CHANNEL_BOUND, (), span=faulty.bound)
            self.warnings.setdefault(faulty.bound, Sighting(cut, -1))
            self.turned_back_by = self.turned_back_by or faulty.bound
            return
        self._has_followed_a_lead = True
        after = self.states[parent] & faulty.edge.keep | faulty.edge.put
        if after in self.numbers:
            return
        number = self._number(after, parent)
        self._faulty_edges[number] = faulty.edge
        # The search for a trap's cause goes on from every start.
        self.starts[number] = ()
        if faulty.error:
            raise ErrorSightedError(Sighting(faulty.error, number))
        self._expand()
