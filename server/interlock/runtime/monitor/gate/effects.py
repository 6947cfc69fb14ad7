"""The uses of declared tools that have begun and are not yet over."""

from collections import defaultdict
from dataclasses import dataclass, replace

from interlock.protocol.acts import Act, Target
from interlock.protocol.standard import Op
from interlock.runtime.monitor.calls import Reply
from interlock.runtime.monitor.gate.requests import Request
from interlock.runtime.monitor.order.touches import Touch
from interlock.runtime.monitor.state.floor import Place
from interlock.runtime.monitor.state.world import World
from interlock.runtime.monitor.values import to_json
from interlock.semantics import Value
from interlock.semantics.records import field
from interlock.semantics.values import TRUE, ordered
from interlock.topology import Tool


@dataclass(frozen=True, slots=True, eq=False)
class Use:
    request: Request
    tool: Tool
    key: Value
    place: Place
    entry: Value | None = None
    """Of an issued effect: what stands for it among the tool's pending ones."""

    @property
    def agent(self) -> str:
        return self.request.agent


class Effects:
    def __init__(self, world: World) -> None:
        self._world = world
        self.calling: dict[str, Use] = {}
        """By agent: the call of a tool that may time out, which takes effect when it replies."""
        self.running: dict[int, Use] = {}
        """The issued effects that have not replied, by the step of their start."""
        self._landed: list[Use] = []
        """Those that have, and are still pending in the state."""
        self._replies: dict[str, list[tuple[Reply, int]]] = defaultdict(list)

    def in_the_way(self, agent: str, macro: Op | Act, target: Target | None) -> tuple[str, ...]:
        """The agents in a call whose guards this operation could make out of date."""
        settles = macro in (Act.CONFIRM, Act.RETRACT)
        return tuple(
            other for other, use in self.calling.items() if other != agent and (settles or use.tool is target)
        )

    def issue(self, use: Use, before: frozenset[Value], *, is_running: bool) -> None:
        """`before` is what was pending until now. A third repeat adds no entry, and shares the second's."""
        step, pending = self._world.journal.next_step, self._world.floor.pending(use.tool)
        own = (each for each in pending if (field(each, "by"), field(each, "key")) == (use.agent, use.key))
        entries = ordered(pending - before or [each for each in own if field(each, "second") is TRUE])
        self.running[step] = replace(use, entry=entries[0])
        if not is_running:
            self.reply(step, {"status": "ok", "tool": use.tool.id, "key": to_json(use.key)}, step)

    def reply(self, start: int, reply: Reply, step: int) -> None:
        use = self.running.pop(start)
        self._landed.append(use)
        self._replies[use.agent].append((reply, step))
        self._world.changed |= 1 << self._world.floor.slot(use.tool)

    def is_running(self, agent: str) -> bool:
        return agent in self.calling or any(use.agent == agent for use in self.running.values())

    def collect(self, agent: str) -> tuple[list[Reply], list[int]]:
        """For `await_effects`, which has completed them all: their replies, and the steps of those."""
        self._landed = [use for use in self._landed if use.agent != agent]
        replies = self._replies.pop(agent, [])
        return [reply for reply, _ in replies], [step for _, step in replies]

    def complete(self) -> None:
        """Puts what has landed into the state, unless a step that is under way depends on the tool."""
        world, order = self._world, self._world.order
        for use in list(self._landed):
            slot = 1 << world.floor.slot(use.tool)
            claims = (claim for agent, claim in order.claims.items() if agent not in world.left)
            if self.in_the_way("", Act.ISSUE, use.tool) or any(map(Touch(slot, slot).clashes_with, claims)):
                continue
            self._landed.remove(use)
            assert use.entry
            others = (*self.running.values(), *self._landed)
            stays = any(each.tool is use.tool and each.entry == use.entry for each in others)
            if move := world.floor.completion(use.agent, use.tool, use.entry, use.place[1], stays=stays):
                world.make(move, impose=True)
                if fault := order.failed_invariant(order.state, slot):
                    world.journal.report(order.history(world.left).explain(fault))
