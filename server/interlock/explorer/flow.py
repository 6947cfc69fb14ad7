"""One agent's code as a graph, and what can be foreseen from each of its labels."""

from collections.abc import Callable
from functools import cached_property

from interlock.explorer.footprints import Access, Footprints, whole_targets
from interlock.pluscal.expressions import Name, walk
from interlock.protocol import steps
from interlock.protocol.standard import DONE
from interlock.protocol.steps import Node
from interlock.semantics import ExpressionError, Machine

UNLIMITED = 2**40


class Flow:
    def __init__(self, machine: Machine, footprints: Footprints, agent: str) -> None:
        self.machine, self.footprints, self.agent = machine, footprints, agent
        self.role = machine.protocol.role_of[agent]
        nodes = [node for step in self.role.steps.values() for node in step.nodes]
        self.accesses = {node: footprints.of(node, agent) for node in nodes}
        self.successors = {node: self._successors(node) for node in reversed(nodes)}
        """Across labels too. Later nodes come first, which is the quick order for `_solve`."""
        graphs = (graph for each in self.role.completions.values() for graph in each)
        completions = {node: footprints.of(node, agent) for graph in graphs for node in graph.nodes}
        self.accesses |= completions
        self.anytime = _union(list(completions.values()))
        """The accesses of its effects that complete by themselves, even once it has finished."""

    def _successors(self, node: Node) -> tuple[Node, ...]:
        if isinstance(node, steps.Jump):
            step = self.role.steps.get(node.label)
            return (step.start,) if step else ()
        if isinstance(node, steps.Branch) and len(self.role.agents) > 1 and self._is_constant(node):
            # In a shared process, `if (self = Writer)` is how each agent gets its own channels.
            evaluator = self.machine.evaluator
            try:
                holds = evaluator.holds(node.condition, evaluator.scope((), self.agent))
            except ExpressionError:
                return steps.successors(node)
            return (node.then if holds else node.otherwise,)
        return steps.successors(node)

    def _is_constant(self, branch: steps.Branch) -> bool:
        names = (part.name for part in walk(branch.condition) if isinstance(part, Name))
        return not self.accesses[branch] and self.footprints.temporaries.isdisjoint(names)

    def _solve(self, transfer: Callable[[Node, list[int]], int]) -> dict[str, int]:
        """The least solution of a backward analysis, at each label."""
        values = dict.fromkeys(self.successors, 0)
        changed = True
        while changed:
            changed = False
            for node, following in self.successors.items():
                value = transfer(node, [values[each] for each in following])
                if value != values[node]:
                    values[node], changed = value, True
        return {label: values[step.start] for label, step in self.role.steps.items()}

    @cached_property
    def future(self) -> dict[str, int]:
        """Every access that the agent may yet make."""
        coded = self._solve(lambda node, later: _union(later) | self.accesses[node])
        return {label: accesses | self.anytime for label, accesses in (coded | {DONE: 0}).items()}

    @cached_property
    def live(self) -> dict[str, int]:
        """The slots that it may read before it next assigns them."""
        visible, footprints = self.machine.layout.visible[self.agent], self.footprints
        read = {node: footprints.slots(accesses, Access.READ) for node, accesses in self.accesses.items()}
        lost = {node: _union([1 << visible[name.name] for name in whole_targets(node)]) for node in read}
        return self._solve(lambda node, later: _union(later) & ~lost[node] | read[node])

    def demand(self, counter: int) -> dict[str, int]:
        """How far it may yet lower a counter, at most."""
        take, put = (self.footprints.accesses(1 << counter, kind) for kind in (Access.TAKE, Access.PUT))
        acquires = sum(bool(accesses & take) for accesses in self.accesses.values())

        def transfer(node: Node, later: list[int]) -> int:
            accesses = self.accesses[node]
            most = max(later, default=0) + bool(accesses & take) - bool(accesses & put)
            # More than there are acquires in the text means that a loop gains some each round.
            return UNLIMITED if most > acquires else max(most, 0)

        return self._solve(transfer)


def _union(sets: list[int]) -> int:
    found = 0
    for each in sets:
        found |= each
    return found
