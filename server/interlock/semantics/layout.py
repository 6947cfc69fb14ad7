"""Where each variable sits in a state."""

from collections.abc import Mapping
from dataclasses import dataclass

from interlock.pluscal.tree import Variable
from interlock.protocol import Protocol
from interlock.protocol.acts import Target
from interlock.semantics.values import Value
from interlock.topology import Channel, Resource

State = tuple[Value, ...]
"""A value for each slot."""

View = State | Mapping[int, Value]
"""A state, or just the slots of one that are going to be read."""


@dataclass(frozen=True, slots=True)
class Slot:
    name: str
    agent: str | None = None
    """None for a global variable."""
    variable: Variable | None = None
    """None for an agent's place in its process."""
    target: Channel | Resource | None = None

    @property
    def title(self) -> str:
        return self.target.id if self.target else f"{self.agent}.{self.name}" if self.agent else self.name


class Layout:
    """Global variables come first, then each agent's place and its own variables."""

    def __init__(self, protocol: Protocol) -> None:
        algorithm = protocol.algorithm
        self.slots = [
            Slot(variable.name.name, None, variable, protocol.shared.get(variable.name.name))
            for variable in algorithm.variables
        ]
        self.globals = {slot.name: index for index, slot in enumerate(self.slots)}
        self.pc: dict[str, int] = {}
        self.visible: dict[str, dict[str, int]] = {}
        """For each agent, the variables that its process names directly."""
        self.by_agent: dict[str, dict[str, int]] = {"pc": self.pc}
        """For `pc` and each process variable, every agent's copy."""
        in_procedures = [
            v for procedure in algorithm.procedures for v in procedure.parameters + procedure.variables
        ]
        for role in protocol.roles:
            for agent in role.agents:
                self.pc[agent] = self._add(Slot("pc", agent))
                own = {
                    variable.name.name: self._add(Slot(variable.name.name, agent, variable))
                    for variable in (*in_procedures, *role.process.variables)
                }
                self.visible[agent] = self.globals | own
                for name, index in own.items():
                    self.by_agent.setdefault(name, {})[agent] = index

    def _add(self, slot: Slot) -> int:
        self.slots.append(slot)
        return len(self.slots) - 1

    def of(self, target: Target) -> int:
        return self.globals[target.variable]
