"""The explorer's space, with the faults that can befall each move. `docs/stress.md` says why it is sound."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from itertools import islice

from interlock.core import FaultKind, Injection, Span
from interlock.explorer.budget import Budget
from interlock.explorer.conflicts import Conflicts, Rivalry
from interlock.explorer.footprints import Access
from interlock.explorer.packing import Packed, PackedView
from interlock.explorer.space import Edge, Space, Turn, Way, with_ways
from interlock.protocol import steps
from interlock.protocol.standard import Op
from interlock.semantics import Attempt, Counterexample, Move, State
from interlock.semantics.layout import View
from interlock.semantics.operators import as_sequence
from interlock.semantics.values import TRUE
from interlock.stress.machine import FaultyMachine
from interlock.stress.transit import Mishap, sends_at_risk, variants


@dataclass(frozen=True, slots=True)
class _Befallen:
    """A way through a step, and what then befalls its messages."""

    plain: Way
    mishaps: tuple[Mishap, ...]


@dataclass(frozen=True, slots=True)
class FaultyEdge:
    edge: Edge
    cost: int
    error: Counterexample | None = None
    """What is wrong with the state that it leads to."""
    bound: Span | None = None
    """The bound that it goes past."""


class Risk:
    """The faulty edges that can take a move's place, the cheapest first. A large budget buys very many."""

    def __init__(self, edges: Iterator[FaultyEdge]) -> None:
        self._edges = edges
        self._known: list[FaultyEdge] = []

    def at(self, index: int) -> FaultyEdge | None:
        self._known += islice(self._edges, max(index + 1 - len(self._known), 0))
        return self._known[index] if index < len(self._known) else None


@dataclass(slots=True)
class RiskyTurn(Turn):
    risks: list[tuple[Edge, Risk]] = field(default_factory=list)


class FaultySpace(Space):
    """A turn's own moves are free of faults, so no fault ever counts as a way out of a wait or a loop."""

    machine: FaultyMachine
    conflicts: "_Conflicts"

    def __init__(self, machine: FaultyMachine, bits: int, budget: Budget, allowance: int) -> None:
        super().__init__(machine, bits, True, budget)
        self.allowance = allowance
        self.conflicts = _Conflicts(self)
        self.strikes = [
            (index, fault, self._strike(index, fault, slot))
            for index, agent in enumerate(self.agents)
            for fault, slot in machine.flags[agent].items()
        ]

    def foresee_no_faults(self) -> None:
        """Once none is left within the budget, fewer schedules need trying."""
        if self.conflicts.allowance and any(each.kind is not FaultKind.CRASH for each in self.machine.faults):
            self._memory = [{} for _ in self.agents]
        self.conflicts.allowance = 0

    def may_have_ended(self, state: Packed) -> bool:
        """An agent that has crashed is never done."""
        return bool(self.strikes) or super().may_have_ended(state)

    def can_strike(self, state: Packed, agent: int, fault: Injection) -> bool:
        return self.machine.strike(PackedView(self.packing, state), self.agents[agent], fault) is not None

    def edge_like(self, state: Packed, wanted: Edge) -> Edge | None:
        match wanted.way:
            case (Injection() as fault,):
                return wanted if self.can_strike(state, wanted.agent, fault) else None
            case (_Befallen() as way,):
                move = self._variant(PackedView(self.packing, state), wanted.agent, way)
                faulty = move and self._judged(state, self._edge(wanted.agent, wanted.way, move), move, 0)
                return faulty.edge if faulty and not (faulty.error or faulty.bound) else None
        return super().edge_like(state, wanted)

    def move(self, state: State, edge: Edge) -> Move:
        match edge.way:
            case (Injection() as fault,):
                move = self.machine.strike(state, self.agents[edge.agent], fault)
            case (_Befallen() as way,):
                move = self._variant(state, edge.agent, way)
            case _:
                move = super().move(state, edge)
        assert move
        return move

    def _variant(self, state: View, agent: int, way: _Befallen) -> Move | None:
        attempts = dict(with_ways(self.machine.attempts(state, self.agents[agent])))
        if not isinstance(move := attempts.get(way.plain), Move):
            return None
        found = variants(self.machine, state, move, sum(mishap.fault.cost for mishap in way.mishaps))
        return next((variant.move for variant in found if variant.mishaps == way.mishaps), None)

    def _strike(self, agent: int, fault: Injection, flag: int) -> Risk:
        # As a change of the agent's place, it is never moved across the agent's own steps.
        accesses = self.footprints.accesses(1 << self.machine.layout.pc[self.agents[agent]], Access.WRITE)
        edge = Edge(~self.packing.mask(1 << flag), self.packing.put(flag, TRUE), agent, (fault,), accesses)
        return Risk(iter([FaultyEdge(edge, fault.cost)]))

    def _inputs(self, view: View, agent: int) -> int:
        machine, mask = self.machine, super()._inputs(view, agent)
        own = [copies for slot, copies in machine.copy_slots.items() if mask & self.packing.mask(1 << slot)]
        own += machine.flags[self.agents[agent]].values()
        return mask | self.packing.mask(sum(1 << slot for slot in own))

    def _turn(self, state: Packed, agent: int, attempts: list[Attempt]) -> Turn:
        turn, view = super()._turn(state, agent, attempts), PackedView(self.packing, state)
        risks = [
            (self._edge(agent, way, move), Risk(self._faulty_edges(state, agent, way, move)))
            for way, move in with_ways(attempts)
            if self.conflicts.allowance and isinstance(move, Move) and sends_at_risk(self.machine, view, move)
        ]
        if not risks:
            return turn
        return RiskyTurn(**{each.name: getattr(turn, each.name) for each in fields(turn)}, risks=risks)

    def _faulty_edges(self, state: Packed, agent: int, way: Way, move: Move) -> Iterator[FaultyEdge]:
        for variant in variants(self.machine, PackedView(self.packing, state), move, self.allowance):
            self._remembered += 1
            edge = self._edge(agent, (_Befallen(way, variant.mishaps),), variant.move)
            yield self._judged(state, edge, variant.move, variant.cost)

    def _judged(self, state: Packed, edge: Edge, move: Move, cost: int) -> FaultyEdge:
        after = PackedView(self.packing, state & edge.keep | edge.put)
        return FaultyEdge(edge, cost, *self.judge(after, sum(1 << slot for slot in move.written)))


class _Conflicts(Conflicts):
    """Also keeps the orders of steps that matter only if a fault happens."""

    def __init__(self, space: FaultySpace) -> None:
        super().__init__(space.footprints, space.flows, space.packing)
        self.machine, self.allowance = space.machine, space.allowance
        mortal = {fault.target for fault in self.machine.faults if fault.kind is FaultKind.CRASH}
        takes = self.footprints.accesses(self.brief, Access.TAKE)
        if any(flow.future[flow.role.first] & takes for flow in space.flows if flow.agent in mortal):
            # A holder that may crash is not sure to release.
            self.brief = 0

    def rivalry(self, state: View, agent: int, attempts: list[Attempt]) -> Rivalry:
        rivalry = super().rivalry(state, agent, attempts)
        # A section is taken as one edge, which would hide the faults that can happen within it.
        is_at_risk = rivalry.in_section and self.allowance and self._is_at_risk(state, agent, attempts)
        return replace(rivalry, in_section=None) if is_at_risk else rivalry

    def _is_at_risk(self, state: View, agent: int, attempts: list[Attempt]) -> bool:
        machine, name = self.machine, self.flows[agent].agent
        return any(machine.strike(state, name, fault) for fault in machine.flags[name]) or any(
            sends_at_risk(machine, state, attempt) for attempt in attempts if isinstance(attempt, Move)
        )

    def _threats(self, agent: int, attempt: Attempt) -> int:
        threats = super()._threats(agent, attempt)
        for node in attempt.path if self.allowance else ():
            if isinstance(node, steps.Operation):
                slot = self.layout.of(node.target)
                faults = self.machine.in_transit.get(slot, {})
                if node.op is Op.RECEIVE and FaultKind.OVERTAKE in faults:
                    # A message that is sent first could overtake this one.
                    threats |= self.footprints.accesses(1 << slot, Access.PUT)
                elif node.op is Op.SEND and self._may_overflow(attempt, slot):
                    # A receive that comes first could make room for a copy.
                    threats |= self.footprints.accesses(1 << slot, Access.TAKE)
        return threats

    def _may_overflow(self, attempt: Attempt, slot: int) -> bool:
        duplicate = self.machine.in_transit.get(slot, {}).get(FaultKind.DUPLICATE)
        bound = self.machine.protocol.properties.bounds.get(self.layout.slots[slot].name)
        if not (duplicate and bound and slot in attempt.written):
            return False
        return len(as_sequence(attempt.written[slot])) + self.allowance // duplicate.cost > bound.most
