"""Which other agents could get in the way of what an agent can do now, or could unblock it."""

from dataclasses import dataclass
from functools import cache

from interlock.explorer.brief import brief_resources
from interlock.explorer.flow import Flow
from interlock.explorer.footprints import CHANGES, Access, Footprints
from interlock.explorer.packing import Packed, Packing
from interlock.protocol import steps
from interlock.protocol.standard import DONE, Op
from interlock.semantics import Attempt, Move
from interlock.semantics.layout import View
from interlock.semantics.operators import as_int

_Rival = tuple[int, int, dict[int, int], int]
"""An agent, the mask of its place, its future accesses by place, and those of them that matter here."""

_Pool = tuple[int, tuple[tuple[int, int, dict[int, int]], ...]]
"""A counter's value, and the others that take from it, each with its demand by place."""


@dataclass(frozen=True, slots=True)
class Rivalry:
    rivals: tuple[_Rival, ...] = ()
    pools: tuple[_Pool, ...] = ()
    in_section: "Rivalry | None" = None
    """The same without the others' acquires of brief resources. None if there are no such resources."""

    def agents(self, state: Packed) -> int:
        """Those that can still reach the conflict from where they stand, one bit each."""
        found = 0
        for agent, mask, future, threats in self.rivals:
            if future[state & mask] & threats:
                found |= 1 << agent
        for free, takers in self.pools:
            demands = [(agent, demand[state & mask]) for agent, mask, demand in takers]
            if sum(most for _, most in demands) >= free:
                found |= sum(1 << agent for agent, most in demands if most)
        return found


# What another agent must not do to the target, for an operation that succeeds to stay as it is.
# A send and a receive commute when both are possible; so do a release and an acquire.
_UPSET_BY = {
    Op.SEND: (Access.PUT,),
    Op.RECEIVE: (Access.TAKE,),
    Op.ACQUIRE_LOCK: (Access.TAKE,),
    Op.RELEASE_LOCK: (),
    Op.ACQUIRE_COUNTER: (),  # and a shortage: see `pools`
    Op.RELEASE_COUNTER: (),
}


class Conflicts:
    def __init__(self, footprints: Footprints, flows: list[Flow], packing: Packing) -> None:
        self.footprints, self.flows, self.packing = footprints, flows, packing
        self.layout = footprints.layout
        self.brief = brief_resources(footprints, flows)
        self._places = [packing.mask(1 << self.layout.pc[flow.agent]) for flow in flows]
        self._futures = [self._by_place(flow, flow.future) for flow in flows]
        self._ever = [flow.future[flow.role.first] for flow in flows]
        self._takers = cache(self._takers_of)

    def _by_place(self, flow: Flow, by_label: dict[str, int]) -> dict[int, int]:
        slot = self.layout.pc[flow.agent]
        return {self.packing.put(slot, label): by_label.get(label, 0) for label in (*by_label, DONE)}

    def rivalry(self, state: View, agent: int, attempts: list[Attempt]) -> Rivalry:
        accesses, threats = self.footprints.accesses, 0
        from_holders: dict[str, int] = {}
        counters: set[int] = set()
        for attempt in attempts:
            threats |= self._threats(agent, attempt)
            last = attempt.path[-1]
            if isinstance(attempt, Move):
                taken = (
                    n for n in attempt.path if isinstance(n, steps.Operation) and n.op is Op.ACQUIRE_COUNTER
                )
                counters.update(self.layout.of(node.target) for node in taken)
            elif isinstance(last, steps.Operation):
                slot = self.layout.of(last.target)
                threats |= accesses(1 << slot, Access.WRITE)
                if last.op is Op.ACQUIRE_LOCK:
                    holder = str(state[slot])
                    from_holders[holder] = from_holders.get(holder, 0) | accesses(1 << slot, Access.PUT)
                else:
                    threats |= accesses(1 << slot, Access.PUT)

        def without(brief: int, in_section: Rivalry | None) -> Rivalry:
            relevant = threats & ~accesses(brief, Access.TAKE)
            each = (relevant | from_holders.get(flow.agent, 0) for flow in self.flows)
            rivals = tuple(
                (other, self._places[other], self._futures[other], own)
                for other, own in enumerate(each)
                if other != agent and own & self._ever[other]
            )
            pools = tuple(
                (as_int(state[slot]), tuple(taker for taker in self._takers(slot) if taker[0] != agent))
                for slot in counters
                if not brief >> slot & 1
            )
            return Rivalry(rivals, pools, in_section)

        return without(0, without(self.brief, None) if self.brief else None)

    def _threats(self, agent: int, attempt: Attempt) -> int:
        footprints, own = self.footprints, self.flows[agent].accesses
        made = threats = 0
        for node in attempt.path:
            made |= own[node]
        passed = attempt.path if isinstance(attempt, Move) else attempt.path[:-1]
        for node in passed:
            # A blocked attempt has no effect, but another message could send it down another path.
            if isinstance(node, steps.Operation) and (isinstance(attempt, Move) or node.op is Op.RECEIVE):
                threats |= footprints.accesses(
                    1 << self.layout.of(node.target), Access.WRITE, *_UPSET_BY[node.op]
                )
        threats |= footprints.accesses(footprints.slots(made, Access.READ), *CHANGES)
        if isinstance(attempt, Move):
            threats |= footprints.accesses(footprints.slots(made, *CHANGES), Access.READ)
            threats |= footprints.accesses(footprints.slots(made, Access.WRITE), *CHANGES)
        return threats

    def _takers_of(self, counter: int) -> list[tuple[int, int, dict[int, int]]]:
        take = self.footprints.accesses(1 << counter, Access.TAKE)
        return [
            (agent, self._places[agent], self._by_place(flow, flow.demand(counter)))
            for agent, flow in enumerate(self.flows)
            if self._ever[agent] & take
        ]
