"""Turns what the search met into short runs of the unreduced protocol."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

from interlock.core import Code
from interlock.explorer.budget import BudgetError
from interlock.explorer.footprints import CHANGES, Access, members
from interlock.explorer.graph import components, shortest_path
from interlock.explorer.packing import FieldFullError, Packed
from interlock.explorer.schedules import causes, follow, grouped, trimmed
from interlock.explorer.search import ErrorSightedError, Search, Sighting
from interlock.explorer.space import Edge, Space
from interlock.protocol.standard import Op
from interlock.protocol.steps import can_block
from interlock.semantics import Counterexample, State, UnsupportedError
from interlock.topology import Channel

_MOST_IN_GLANCE = 50_000

_Goal = tuple[int, Callable[[Packed], object]]
"""The agents whose steps must all stay, and what must hold at the end."""


def witness(search: Search, sighting: Sighting) -> Counterexample:
    if sighting.state < 0:
        return sighting.what
    space, what = search.space, sighting.what
    start, path = search.route_to(sighting.state)
    edges: Sequence[Edge] = search.moves_along(path)
    if goal := _goal(search, sighting):
        # A shorter run passes other states, which may hold what only TLC can evaluate.
        with suppress(UnsupportedError):
            edges = trimmed(space, search.states[path[0]], edges, *goal)
    last = [sighting.last_edge] if sighting.last_edge else []
    states = replayed(space, start, [*grouped(space, edges), *last])
    if what.code is Code.DEADLOCK:
        end = space.pack(states[-1])
        what = replace(what, stuck=tuple(space.agents[agent] for agent in _stuck_for_good(search, end)))
    return replace(what, states=states)


def _goal(search: Search, sighting: Sighting) -> _Goal | None:
    space, what, agent, end = search.space, sighting.what, sighting.agent, search.states[sighting.state]
    if agent is not None and sighting.last_edge and what.code is Code.CHANNEL_BOUND:
        cut = sighting.last_edge.way, what.span
        return 1 << agent, lambda state: cut in [(e.way, bound) for e, bound in space.turn(state, agent).cuts]
    if agent is not None:

        def fault(state: Packed) -> object:
            turn = space.turn(state, agent)
            return turn.fault, turn.last_edge and turn.last_edge.way

        return 1 << agent, lambda state: fault(state) == fault(end)
    if what.code is Code.DEADLOCK:
        return _deadlock_goal(search, end)
    if what.target and not sighting.last_edge:
        # The whole run was found. Of it, show the agents that have to do with the lock, channel or counter.
        slot = space.machine.layout.of(what.target)
        change = space.footprints.accesses(1 << slot, *CHANGES)
        users = [index for index, flow in enumerate(space.flows) if flow.future[flow.role.first] & change]
        if isinstance(what.target, Channel):
            users += map(space.agents.index, what.target.receivers)
        elif what.code is Code.ORPHAN_LOCK:
            users = [index for index in users if space.agents[index] == space.packing.get(end, slot)] or users
        value = space.packing.get(end, slot)
        return sum(1 << user for user in set(users)), lambda state: space.packing.get(state, slot) == value
    return None


def _stuck_for_good(search: Search, state: Packed) -> list[int]:
    """The agents with work left that cannot move, and that nobody can ever unblock."""
    space, unpacked = search.space, search.space.packing.unpack(state)
    turns = [space.turn(state, agent) for agent in search.reduction.agents]
    active = sum(1 << agent for agent, turn in enumerate(turns) if turn.moves or turn.cuts or turn.fault)
    return [
        agent
        for agent, name in enumerate(space.agents)
        if not space.machine.is_resting(unpacked, name)
        and not search.reduction.stubborn_set(state, agent) & active
    ]


def _deadlock_goal(search: Search, end: Packed) -> _Goal:
    """Keeps the smallest group that is stuck by itself, and those that it waits for."""
    space, reduction = search.space, search.reduction
    seed = min(_stuck_for_good(search, end), key=lambda agent: reduction.stubborn_set(end, agent).bit_count())
    core = reduction.stubborn_set(end, seed)
    awaited = {rival[0] for agent in members(core) for rival in space.turn(end, agent).rivalry.rivals}
    awaited |= {other for agent in members(core) for other in _owing(space, end, agent)}
    pinned = core | sum(1 << agent for agent in awaited)
    return pinned, lambda state: seed in _stuck_for_good(search, state)


def _owing(space: Space, state: Packed, agent: int) -> Iterator[int]:
    """Those who should have sent or released what the agent waits for.

    One with no such statement left is no rival, but how it got by without one is the whole story.
    """
    for attempt in space.machine.attempts(space.packing.unpack(state), space.agents[agent]):
        if not can_block(node := attempt.path[-1]):
            continue
        slot = space.machine.layout.of(node.target)
        take = space.footprints.accesses(1 << slot, Access.TAKE)
        for other, flow in enumerate(space.flows):
            if isinstance(node.target, Channel):
                owes = flow.agent in node.target.senders
            elif node.op is Op.ACQUIRE_LOCK:
                owes = flow.agent == space.packing.get(state, slot)
            else:
                owes = bool(flow.future[flow.role.first] & take)
            yield from [other] if owes else []


def trap_witness(search: Search) -> Counterexample:
    """The run up to the step after which no end is in reach, then on into the trap, and once round it."""
    space = search.space
    start, path = search.route_to(min(search.trap))
    hopeful = _hopeful(search)
    doomed_at = next(index for index, state in enumerate(path) if state not in hopeful)
    before, after = (
        list(search.moves_along(path[: doomed_at + 1])),
        list(search.moves_along(path[doomed_at:])),
    )
    if before:
        # The last edge may be a whole critical section. The fatal step is the last choice in it.
        section = len(before) - len(search.moves_along(path[doomed_at - 1 : doomed_at + 1]))
        while len(before) - 1 > section and _had_no_choice(space, search.states[path[0]], before):
            after.insert(0, before.pop())
        needed = causes(space, before, 1 << before[-1].agent)
        if len(needed) < len(before) and _is_doomed(space, replayed(space, start, needed)[-1]):
            before, after = needed, _without(before, needed) + after
        before = [*grouped(space, before[:-1]), before[-1]]
    way_in = [*before, *grouped(space, after)]
    states = replayed(space, start, [*way_in, *_once_round(search, search.states[path[-1]])])
    return Counterexample(Code.CANNOT_FINISH, states, doomed_at=len(before), loop_at=len(way_in))


def _without(edges: list[Edge], taken: list[Edge]) -> list[Edge]:
    """`taken` holds the first few steps of each agent."""
    rest = list(edges)
    for edge in taken:
        rest.remove(edge)
    return rest


def _had_no_choice(space: Space, start: Packed, edges: list[Edge]) -> bool:
    reached = follow(space, start, edges[:-1])
    return reached is not None and len(space.turn(reached[0], edges[-1].agent).moves) == 1


def _hopeful(search: Search) -> set[int]:
    hopeful = set(search.exits)
    # The search may have hit its limit. A state that it did not expand is not known to be doomed.
    hopeful.update(range(len(search.edges), len(search.states)))
    edges = [*search.edges, *([()] * (len(search.states) - len(search.edges)))]
    for component in components(search.starts, edges, lambda _: False):
        if any(state in hopeful or not hopeful.isdisjoint(edges[state]) for state in component):
            hopeful.update(component)
    return hopeful


def _is_doomed(space: Space, state: State) -> bool:
    """False also if that would take long to tell."""
    search = _Glance(space)
    try:
        search.run([state])
    except (ErrorSightedError, BudgetError, FieldFullError, UnsupportedError):
        return False
    return not search.exits


class _Glance(Search):
    def _account(self) -> None:
        self.space.check_budget()
        if self.exits or len(self.states) > _MOST_IN_GLANCE or self.space.budget.is_overdue():
            raise BudgetError


def _once_round(search: Search, entry: Packed) -> list[Edge]:
    """A loop through the trap in which each agent that can move there does."""
    space, agents = search.space, search.reduction.agents
    loop: list[Edge] = []
    here = entry

    def moves(state: Packed) -> dict[Packed, Edge]:
        return {state & e.keep | e.put: e for agent in agents for e in space.turn(state, agent).moves}

    def walk_until(is_goal: Callable[[Packed], object]) -> Packed:
        path = shortest_path(here, moves, is_goal)
        loop.extend(moves(state)[following] for state, following in pairwise(path))
        return path[-1]

    for agent in agents:

        def own_moves(state: Packed, agent: int = agent) -> list[Edge]:
            return space.turn(state, agent).moves

        is_due = all(edge.agent != agent for edge in loop)
        if is_due and any(own_moves(search.states[number]) for number in search.trap):
            here = walk_until(own_moves)
            loop.append(edge := own_moves(here)[-1])
            here = here & edge.keep | edge.put
    walk_until(lambda state: state == entry)
    return loop


def replayed(space: Space, start: State, edges: Sequence[Edge]) -> tuple[State, ...]:
    """The states of the real protocol, in which nothing is cleared, remembered or left out."""
    states = [start]
    for edge in edges:
        states.append(space.move(states[-1], edge).after(states[-1]))
    return tuple(states)
