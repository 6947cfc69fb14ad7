"""Chooses, in each state, the few moves that stand for all the others."""

from collections.abc import Iterator

from interlock.explorer.footprints import Access, members
from interlock.explorer.packing import Packed
from interlock.explorer.space import Edge, Space, Turn

_MOST_IN_SECTION = 200

Route = tuple[Edge, ...]


class FaultFoundError(Exception):
    def __init__(self, state: Packed, agent: int) -> None:
        self.state, self.agent = state, agent


class Reduction:
    def __init__(self, space: Space) -> None:
        self.space = space
        self.agents = range(len(space.agents))
        self.everyone = (1 << len(space.agents)) - 1
        self.takes = space.footprints.accesses(space.conflicts.brief, Access.TAKE)
        # How far the bit of a release lies below the bit of the same resource's acquire.
        self.put_to_take = space.footprints.width * (Access.TAKE - Access.PUT)

    def successors(self, state: Packed) -> tuple[list[Packed], list[Turn] | None]:
        """With every agent's turn, if no move was left out. Raises `FaultFoundError`."""
        space, turns = self.space, []
        fewest: list[Packed] | None = None
        for agent in self.agents:
            turns.append(turn := space.turn(state, agent))
            if turn.fault:
                raise FaultFoundError(state, agent)
            if turn.moves and space.reduce and not turn.cuts and (alone := self._alone(state, agent, turn)):
                if len(alone) == 1:
                    return alone, None
                fewest = alone if fewest is None or len(alone) < len(fewest) else fewest
        chosen = self.everyone
        if space.reduce and (fewest is None or len(fewest) > 2):
            chosen = min(
                self._stubborn_sets(state, turns), key=lambda each: _size(turns, each), default=chosen
            )
        if fewest is not None and len(fewest) <= _size(turns, chosen):
            return fewest, None
        return _after(state, turns, chosen), turns if chosen == self.everyone else None

    def alternatives(self, state: Packed) -> tuple[list[list[Packed]], list[Turn]]:
        """Each sound choice of successors, smallest first. Together they hold every move."""
        turns = [self.space.turn(state, agent) for agent in self.agents]
        for agent, turn in enumerate(turns):
            if turn.fault:
                raise FaultFoundError(state, agent)
        choices = [
            self._alone(state, a, turn) for a, turn in enumerate(turns) if turn.moves and not turn.cuts
        ]
        choices += (_after(state, turns, agents) for agents in self._stubborn_sets(state, turns))
        return sorted(choices, key=len), turns

    def route(self, state: Packed, successor: Packed) -> Route:
        """The moves behind an edge of the reduced graph."""
        turns = [self.space.turn(state, agent) for agent in self.agents]
        for edge in (edge for turn in turns for edge in turn.moves):
            if state & edge.keep | edge.put == successor:
                return (edge,)
        return next(
            ends[successor] for agent in self.agents if successor in (ends := self._section(state, agent))
        )

    def stubborn_set(self, state: Packed, agent: int) -> int:
        """The agent, whoever could get in its way or unblock it, whoever could do so to them, and so on."""
        return _closure(agent, [self.space.turn(state, each).rivalry.agents(state) for each in self.agents])

    def _stubborn_sets(self, state: Packed, turns: list[Turn]) -> Iterator[int]:
        rivals = [self.everyone if turn.cuts else turn.rivalry.agents(state) for turn in turns]
        # To give up first would lead away from the state in which giving up is all that is left.
        return (
            self.everyone if turn.only_gives_up else _closure(agent, rivals)
            for agent, turn in enumerate(turns)
            if turn.moves
        )

    def _alone(self, state: Packed, agent: int, turn: Turn) -> list[Packed]:
        """Where the agent gets to if it may go first, whatever the others do. Empty if it may not."""
        if turn.only_gives_up:
            return []
        if any(edge.accesses & self.takes for edge in turn.moves) and (ends := self._section(state, agent)):
            return list(ends)
        return [] if turn.rivalry.agents(state) else [state & edge.keep | edge.put for edge in turn.moves]

    def _section(self, start: Packed, agent: int) -> dict[Packed, Route]:
        """Runs an agent until it has released the brief resources that it takes. Empty on any conflict."""
        ends: dict[Packed, Route] = {}
        pending: list[tuple[Packed, int, Route]] = [(start, 0, ())]
        seen = set()
        for state, held, route in pending:
            turn = self.space.turn(state, agent)
            rivalry = turn.rivalry.in_section
            if (
                turn.fault
                or turn.cuts
                or not rivalry
                or rivalry.agents(state)
                or len(pending) > _MOST_IN_SECTION
            ):
                return {}
            for edge in turn.moves:
                after = state & edge.keep | edge.put
                holding = (held | edge.accesses & self.takes) & ~(edge.accesses << self.put_to_take)
                if not holding:
                    ends.setdefault(after, (*route, edge))
                elif (after, holding) not in seen:
                    seen.add((after, holding))
                    pending.append((after, holding, (*route, edge)))
        return ends


def _closure(agent: int, rivals: list[int]) -> int:
    found = fresh = 1 << agent
    while fresh:
        lowest = fresh & -fresh
        added = rivals[lowest.bit_length() - 1] & ~found
        found, fresh = found | added, fresh ^ lowest | added
    return found


def _size(turns: list[Turn], agents: int) -> int:
    return sum(len(turns[agent].moves) for agent in members(agents))


def _after(state: Packed, turns: list[Turn], agents: int) -> list[Packed]:
    return [state & edge.keep | edge.put for agent in members(agents) for edge in turns[agent].moves]
