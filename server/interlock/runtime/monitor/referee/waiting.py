"""The calls that wait, and which of them can never end."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from interlock.runtime.monitor.gate.requests import Request
from interlock.runtime.monitor.order.signs import RECEIVE
from interlock.runtime.monitor.state.waits import Wait
from interlock.runtime.monitor.state.world import World


@dataclass(frozen=True, slots=True)
class Waiting:
    request: Request
    wait: Wait
    step: int
    """The record that says that it waits."""


class WaitingCalls(dict[str, Waiting]):
    """By agent, in the order in which they began to wait, which is the order in which they are served.

    `is_active` says who has neither finished nor left, and `has_effects` whose tools have yet to reply.
    """

    def __init__(
        self, world: World, is_active: Callable[[str], bool], has_effects: Callable[[str], bool]
    ) -> None:
        super().__init__()
        self._world, self._is_active, self._has_effects = world, is_active, has_effects
        self._services = {agent.id for agent in world.protocol.topology.agents if agent.service}
        self._suspects: set[str] = set()
        """The agents whose waits may have become hopeless."""

    def enter(self, waiting: Waiting) -> None:
        self[waiting.request.agent] = waiting
        self._suspects.add(waiting.request.agent)

    def suspect_all(self) -> None:
        """Somebody who could have ended a wait is gone."""
        self._suspects.update(self)

    def is_resting(self, agent: str) -> bool:
        """Whether it is a service that waits for work."""
        waiting, order = self.get(agent), self._world.order
        if not waiting or agent not in self._services or waiting.wait.behind or waiting.wait.is_patient:
            return False
        if waiting.wait.follows_protocol:
            return order.machine.is_resting(order.state, agent)
        return waiting.request.wish.name == RECEIVE

    def deadlocked(self) -> dict[str, Wait]:
        """Those who wait only for one another, or for agents that are gone. Others may still be running."""
        suspects, self._suspects = self._suspects, set()
        if not any(map(self._is_hopeless, suspects)):
            return {}
        hopeless = filter(self._is_hopeless, self._world.protocol.agents)
        return {agent: self[agent].wait for agent in hopeless if not self.is_resting(agent)}

    def _is_hopeless(self, agent: str) -> bool:
        pending, seen = [agent], {agent}
        while pending:
            if (others := self._awaited(pending.pop())) is None:
                return False
            pending += (new := set(others) - seen)
            seen |= new
        return agent in self

    def _awaited(self, agent: str) -> Collection[str] | None:
        """None for an agent that can still act."""
        world, waiting = self._world, self.get(agent)
        if self._has_effects(agent) or (waiting and waiting.wait.is_patient):
            return None
        if waiting:
            return waiting.wait.on(world.floor, world.order)
        return None if agent in world.protocol.role_of and self._is_active(agent) else ()
