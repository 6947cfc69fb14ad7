"""What a call waits for, and who could end the wait."""

from collections.abc import Collection
from dataclasses import dataclass

from interlock.explorer.footprints import members
from interlock.protocol.standard import FREE
from interlock.runtime.monitor.order.order import Order
from interlock.runtime.monitor.state.floor import Floor, Place
from interlock.topology import Channel, ResourceKind

ANYTHING = -1
"""As a set of slots."""


@dataclass(frozen=True, slots=True)
class Wait:
    place: Place
    reads: int = 0
    """A change to one of these slots may end it."""
    takes: int = 0
    """So may a message or a free unit in one of these."""
    behind: tuple[str, ...] = ()
    """The agents whose steps must end first."""
    follows_protocol: bool = True
    """Only an agent whose process changes those slots can end it."""
    is_patient: bool = False
    """It ends by itself, with a timeout or a tool's reply."""
    objection: str = ""

    def may_be_over(self, changed: int, floor: Floor) -> bool:
        if self.behind or self.reads & changed:
            return True
        if not (taken := self.takes & changed):
            return False
        targets = (floor.machine.layout.slots[slot].target for slot in members(taken))
        return any(target and floor.is_available(target) for target in targets)

    def on(self, floor: Floor, order: Order) -> Collection[str]:
        """The agents that could end it."""
        protocol = floor.machine.protocol

        def changers(slots: int) -> Collection[str]:
            return order.touches.changers(slots) if self.follows_protocol else protocol.agents

        found = set(self.behind or (changers(self.reads) if self.reads else ()))
        for slot in () if self.behind else members(self.takes):
            target = floor.machine.layout.slots[slot].target
            assert target
            if floor.is_available(target) or target.variable in protocol.assigned_directly:
                found.update(changers(1 << slot))
            elif isinstance(target, Channel):
                found.update(set(changers(1 << slot)).intersection(target.senders))
            elif target.kind is ResourceKind.LOCK and (holder := floor.value(target)) != FREE:
                found.add(str(holder))
            else:
                found.update(changers(1 << slot))
        return found
