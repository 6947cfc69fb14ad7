"""Which shared slots a piece of a step touches. A set of slots is an integer with one bit a slot."""

from collections.abc import Iterable
from typing import NamedTuple

from interlock.explorer.footprints import Footprints, members
from interlock.protocol import steps
from interlock.protocol.standard import Op
from interlock.protocol.steps import Node
from interlock.semantics import Machine


class Touch(NamedTuple):
    reads: int = 0
    """In an expression, or as the target of an assignment."""
    changes: int = 0
    takes: int = 0
    """By a receive or an acquire."""
    sends: int = 0

    def clashes_with(self, other: "Touch") -> bool:
        """Whether it could matter which of two enabled steps comes first."""
        looks = self.reads & other.changes | self.changes & other.reads
        return bool(looks | self.takes & other.takes | self.sends & other.sends)


def joined(touches: Iterable[Touch]) -> Touch:
    reads = changes = takes = sends = 0
    for each in touches:
        reads, changes = reads | each.reads, changes | each.changes
        takes, sends = takes | each.takes, sends | each.sends
    return Touch(reads, changes, takes, sends)


def mask_of(slots: Iterable[int]) -> int:
    return sum(1 << slot for slot in set(slots))


class Touches:
    """A slot is shared if it is global, or if another agent's process reads it, as in `pc[Writer]`."""

    def __init__(self, machine: Machine) -> None:
        protocol, layout = machine.protocol, machine.layout
        self._layout, self._footprints = layout, Footprints(machine)
        self.watches = self._footprints.watches
        owned = {
            agent: mask_of(index for index, slot in enumerate(layout.slots) if slot.agent == agent)
            for agent in protocol.agents
        }
        self._of: dict[str, dict[Node, Touch]] = {}
        self.shared = mask_of(layout.globals.values())
        for agent in protocol.agents:
            role = protocol.role_of[agent]
            nodes = [node for step in role.steps.values() for node in step.nodes]
            self._of[agent] = {node: self._touch(node, agent) for node in nodes}
            self.shared |= joined(self._of[agent].values()).reads & ~owned[agent]
        self.private = {agent: tuple(members(slots & ~self.shared)) for agent, slots in owned.items()}
        self.contested = mask_of(layout.of(each) for each in protocol.topology.channels if each.senders[1:])
        """The channels that have several senders."""
        self._changers: dict[int, set[str]] = {}
        for agent, own in self._of.items():
            self._of[agent] = {
                node: Touch(*(slots & self.shared for slots in touch)) for node, touch in own.items()
            }
            for slot in members(joined(self._of[agent].values()).changes):
                self._changers.setdefault(slot, set()).add(agent)

    def of(self, nodes: Iterable[Node], agent: str) -> Touch:
        own = self._of[agent]
        return joined(own[node] for node in nodes if node in own)

    def changers(self, slots: int) -> set[str]:
        """The agents that change one of the slots anywhere in their process."""
        return set().union(*(self._changers.get(slot, ()) for slot in members(slots)))

    def _touch(self, node: Node, agent: str) -> Touch:
        layout, reads = self._layout, 0
        if isinstance(node, steps.Jump):
            return Touch(changes=1 << layout.pc[agent])
        for expr in steps.expressions(node):
            reads |= self._footprints.reads(expr, agent)
        changes = mask_of(layout.visible[agent][name] for name in steps.changed_by(node))
        if not isinstance(node, steps.Operation):
            return Touch(reads, changes)
        target = 1 << layout.of(node.target)
        return Touch(reads, changes, target * node.op.can_block, target * (node.op is Op.SEND))
