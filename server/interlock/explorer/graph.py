"""Plain graph algorithms, on states that are integers."""

from collections.abc import Callable, Iterable, Iterator, Sequence

Edges = Sequence[Sequence[int]]


def components(roots: Iterable[int], edges: Edges, skipped: Callable[[int], object]) -> Iterator[list[int]]:
    """The strongly connected components below the roots, each after all that it leads to (Tarjan)."""
    lowest: dict[int, int] = {}
    finished = len(edges)
    open_states: list[int] = []
    for root in roots:
        if root in lowest or skipped(root):
            continue
        lowest[root] = len(open_states)
        frames = [(root, len(open_states), iter(edges[root]))]
        open_states.append(root)
        while frames:
            state, height, rest = frames[-1]
            for successor in rest:
                if successor in lowest:
                    lowest[state] = min(lowest[state], lowest[successor])
                elif not skipped(successor):
                    lowest[successor] = len(open_states)
                    frames.append((successor, len(open_states), iter(edges[successor])))
                    open_states.append(successor)
                    break
            else:
                frames.pop()
                if lowest[state] == height:
                    component, open_states[height:] = open_states[height:], []
                    lowest.update(dict.fromkeys(component, finished))
                    yield component
                elif frames:
                    lowest[frames[-1][0]] = min(lowest[frames[-1][0]], lowest[state])


def shortest_path(
    start: int, successors: Callable[[int], Iterable[int]], is_goal: Callable[[int], object]
) -> list[int]:
    """From `start` to a goal, both included. There must be one."""
    parents, queue = {start: start}, [start]
    for state in queue:
        if is_goal(state):
            path = [state]
            while path[-1] != start:
                path.append(parents[path[-1]])
            return path[::-1]
        for successor in successors(state):
            if successor not in parents:
                parents[successor] = state
                queue.append(successor)
    raise LookupError("no goal is in reach")
