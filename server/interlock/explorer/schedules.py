"""Makes a run short and readable: drops the steps that play no part, and keeps an agent's steps together."""

from collections.abc import Callable, Sequence

from interlock.explorer.footprints import CHANGES, Access, members
from interlock.explorer.packing import Packed
from interlock.explorer.space import Edge, Space

_MOST_REPLAYED = 100_000


def follow(space: Space, state: Packed, edges: Sequence[Edge]) -> tuple[Packed, list[Edge]] | None:
    """Takes the same ways from a state. None if one of them is not open."""
    taken = []
    for wanted in edges:
        edge = space.edge_like(state, wanted)
        if edge is None:
            return None
        taken.append(edge)
        state = state & edge.keep | edge.put
    return state, taken


def trimmed(
    space: Space, start: Packed, edges: Sequence[Edge], pinned: int, shows: Callable[[Packed], object]
) -> list[Edge]:
    """Stops each agent that is not pinned as early as possible, while the end still `shows` the finding."""
    # Most often everything that the pinned agents do not depend on can go at once.
    result = follow(space, start, causes(space, edges, pinned))
    kept = result[1] if result and shows(result[0]) else list(edges)
    allowance, progress = _MOST_REPLAYED, True
    while progress:
        progress = False
        for agent in dict.fromkeys(edge.agent for edge in reversed(kept) if not pinned >> edge.agent & 1):
            for stop in [index for index, edge in enumerate(kept) if edge.agent == agent]:
                allowance -= len(kept)
                if allowance < 0 or space.budget.is_overdue():
                    return kept
                result = follow(space, start, kept[:stop] + [e for e in kept[stop:] if e.agent != agent])
                if result and shows(result[0]):
                    kept, progress = result[1], True
                    break
    return kept


def causes(space: Space, edges: Sequence[Edge], agents: int) -> list[Edge]:
    """The steps of some agents, and every step that has to come before one of those."""
    earlier = _prerequisites(space, edges)
    needed = {index for index, edge in enumerate(edges) if agents >> edge.agent & 1}
    for index in reversed(range(len(edges))):
        if index in needed:
            needed |= earlier[index]
    return [edges[index] for index in sorted(needed)]


def grouped(space: Space, edges: Sequence[Edge]) -> list[Edge]:
    """An equivalent order in which an agent goes on for as long as it can."""
    earlier = _prerequisites(space, edges)
    queues: dict[int, list[int]] = {}
    for index in reversed(range(len(edges))):
        queues.setdefault(edges[index].agent, []).append(index)
    placed: dict[int, Edge] = {}
    while len(placed) < len(edges):
        queue = min((each for each in queues.values() if each), key=lambda each: each[-1])
        while queue and earlier[queue[-1]] <= placed.keys():
            index = queue.pop()
            placed[index] = edges[index]
    return list(placed.values())


def _prerequisites(space: Space, edges: Sequence[Edge]) -> list[set[int]]:
    """For each step, the latest earlier ones that it cannot be swapped with."""
    footprints = space.footprints
    writer: dict[int, int] = {}
    readers: dict[int, list[int]] = {}
    found = []
    for index, edge in enumerate(edges):
        changed = footprints.slots(edge.accesses, *CHANGES)
        touched = list(members(changed | footprints.slots(edge.accesses, Access.READ)))
        before = {writer[slot] for slot in touched if slot in writer}
        for slot in touched:
            if changed >> slot & 1:
                before.update(readers.pop(slot, ()))
                writer[slot] = index
            else:
                readers.setdefault(slot, []).append(index)
        found.append(before)
    return found
