"""Which slots of the state each piece of a protocol touches, and how.

A set of slots is an integer with one bit a slot. A set of accesses is four of those side by side.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from interlock.pluscal.expressions import Apply, Binder, Expr, Let, Literal, Name, children
from interlock.protocol import steps
from interlock.protocol.constants import unfold
from interlock.protocol.model import Invariant
from interlock.protocol.steps import Node
from interlock.semantics import Machine


class Access(IntEnum):
    READ = 0
    WRITE = 1
    PUT = 2
    """A send, or a release."""
    TAKE = 3
    """A receive, or an acquire."""


CHANGES = (Access.WRITE, Access.PUT, Access.TAKE)


def members(slots: int) -> Iterator[int]:
    while slots:
        lowest = slots & -slots
        yield lowest.bit_length() - 1
        slots ^= lowest


@dataclass(frozen=True, slots=True)
class Watch:
    """An invariant or a constraint, which must be looked at whenever one of its slots changes."""

    formula: Expr
    slots: int
    invariant: Invariant | None


class Footprints:
    def __init__(self, machine: Machine) -> None:
        self.protocol, self.layout = machine.protocol, machine.layout
        self.width = len(self.layout.slots)
        self.exposed = 0
        """The agents' own slots that something reads other than their process, as far as seen yet."""
        nodes = (node for role in self.protocol.roles for step in role.steps.values() for node in step.nodes)
        self.temporaries = frozenset(n.variable.name.name for n in nodes if isinstance(n, steps.Bind))
        """The names that a `with` binds. A definition further down may have one of them too."""
        self._definitions: dict[str, int] = {}
        self._visiting: list[str] | None = None
        properties = self.protocol.properties
        self.watches = [Watch(each, self.reads(each, None), None) for each in properties.constraints]
        for invariant in properties.invariants:
            # An effect may still complete once all are done, so the first such state need not be the last.
            at_end = None if self.protocol.completing else invariant.when_done
            slots = self.reads(at_end or invariant.formula, None)
            if not at_end:
                self.watches.append(Watch(invariant.formula, slots, invariant))

    def accesses(self, slots: int, *kinds: Access) -> int:
        return sum(slots << kind * self.width for kind in kinds)

    def slots(self, accesses: int, *kinds: Access) -> int:
        found = 0
        for kind in kinds:
            found |= accesses >> kind * self.width
        return found & ((1 << self.width) - 1)

    def of(self, node: Node, agent: str) -> int:
        """To change a watched slot counts as reading all that is watched with it."""
        visible = self.layout.visible[agent]
        reads = writes = operation = 0
        if isinstance(node, steps.Jump):
            writes = 1 << self.layout.pc[agent]
        for name in steps.changed_by(node):
            writes |= 1 << visible[name]
        changed = writes
        if isinstance(node, steps.Operation):
            target = 1 << self.layout.of(node.target)
            operation = self.accesses(target, Access.TAKE if node.op.can_block else Access.PUT)
            writes &= ~target
        for expr in _evaluated(node):
            reads |= self.reads(expr, agent)
        for watch in self.watches:
            if watch.slots & changed:
                reads |= watch.slots
        return reads | writes << self.width | operation

    def reads(self, expr: Expr, agent: str | None, bound: frozenset[str] = frozenset()) -> int:
        """`agent` is None outside a process."""
        match expr:
            case Literal():
                return 0
            case Name(name=name):
                return 0 if name in bound else self._named(name, agent)
            case Apply(form="index", arguments=(Name(name=name), key)) if name not in bound:
                varies = isinstance(key, Name) and (key.name in bound or key.name in self.temporaries)
                if not varies and (slot := self._one_agents(name, key, agent)) is not None:
                    self.exposed |= 1 << slot
                    return 1 << slot
            case Binder():
                bound |= {name.name for each in expr.bounds for name in each.names}
            case Let():
                bound |= {name.name for each in expr.definitions for name in (each.name, *each.parameters)}
        found = 0
        for part in children(expr):
            found |= self.reads(part, agent, bound)
        return found

    def _named(self, name: str, agent: str | None) -> int:
        visible = self.layout.visible[agent] if agent else self.layout.globals
        if name in visible:
            return 1 << visible[name]
        if name in self.protocol.definitions:
            return self._defined(name)
        slots = sum(1 << slot for slot in self.layout.by_agent.get(name, {}).values())
        self.exposed |= slots
        return slots

    def _defined(self, name: str) -> int:
        """Definitions may call one another in a circle, so all that this one leads to are read in one go."""
        if self._visiting is not None:
            self._visiting += [] if name in self._visiting else [name]
            return 0
        if name not in self._definitions:
            self._visiting, found = [name], 0
            for visited in self._visiting:
                definition = self.protocol.definitions[visited]
                parameters = frozenset(parameter.name for parameter in definition.parameters)
                found |= self.reads(definition.body, None, parameters)
            self._visiting, self._definitions[name] = None, found
        return self._definitions[name]

    def _one_agents(self, name: str, key: Expr, agent: str | None) -> int | None:
        """The slot of `pc[Writer]`, or of the like for a process's variable."""
        if agent and name in self.layout.visible[agent]:
            return None
        match unfold(key, self.protocol.definitions):
            case Literal(value=str(owner)):
                return self.layout.by_agent.get(name, {}).get(owner)
            case Name(name="self") if agent:
                return self.layout.by_agent.get(name, {}).get(agent)
        return None


def _evaluated(node: Node) -> list[Expr]:
    """A macro puts one and the same argument in several places, so only its place makes it a target."""
    expressions = list(steps.expressions(node))
    for target in whole_targets(node):
        expressions.remove(target)
    return expressions


def whole_targets(node: Node) -> list[Name]:
    """The variables whose old value a node discards."""
    if isinstance(node, steps.Write):
        targets = node.targets
    else:
        targets = steps.expressions(node) if steps.can_block(node) else ()
    return [target for target in targets if isinstance(target, Name)]
