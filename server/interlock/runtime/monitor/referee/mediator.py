"""Makes an agent's calls for it, and asks it only for work and choices."""

from collections.abc import Mapping
from typing import Any

from interlock.check.story import excerpt
from interlock.protocol.acts import Act
from interlock.protocol.steps import Jump, StepGraph, Write
from interlock.runtime.monitor.calls import Call, Reply
from interlock.runtime.monitor.gate import advice
from interlock.runtime.monitor.gate.checkpoint import BLOCKED
from interlock.runtime.monitor.order.menu import Menu, Trail, Way
from interlock.runtime.monitor.order.rulings import Judge
from interlock.runtime.monitor.order.signs import CHOOSE, DONE, SEND, TAKE_STEP, Sign
from interlock.runtime.monitor.order.stepping import Remainder
from interlock.runtime.monitor.state.floor import Place
from interlock.runtime.monitor.state.waits import ANYTHING, Wait
from interlock.runtime.monitor.state.world import World
from interlock.semantics import State

_MOST_CALLS = 500
"""For one task. A process that needs more is cut short with a `timeout`, and goes on at the next call."""
_INPUTS = (
    Act.READ,
    Act.RECEIVE_OR_TIMEOUT,
    Act.TRY_LOCK,
    Act.AWAIT_FINAL,
    Act.AWAIT_EFFECTS,
    Act.CHOOSE_TOOL,
    Act.PIN_TOOL,
    Act.FORGET,
)
"""A step's work comes after these, as it does after a receive or an acquire."""


class Mediator:
    def __init__(self, world: World, agent: str, tools: frozenset[str]) -> None:
        self._world, self._agent, self._tools = world, agent, tools
        self._inbox: list[Reply] = []
        self._due: StepGraph | None = None
        """The step whose work the agent has not been asked for yet."""
        self._visit: Trail | None = None
        self._question: Reply | None = None
        self._option: str | None = None
        self._content: str | None = None
        self._ref: str | None = None
        self._arguments: Mapping[str, Any] | None = None
        self._ending: Reply | None = None
        self._laps: dict[State, int] = {}
        self._asleep: State | None = None
        self._calls = 0
        self.is_held_back = self._may_overflow = False

    @property
    def wanted_tool(self) -> str | None:
        """The tool whose arguments the agent has been asked for."""
        return self._question.get("tool") if self._question else None

    def hand_in(self, arguments: Mapping[str, Any]) -> None:
        """What `next_task` brings. After a timeout it need bring nothing."""
        question, self._question = self._question or {}, None
        # A call that is repeated after a timeout must not answer the next choice too.
        self._option = arguments.get("option") if question else None
        self._calls, self._laps, self._asleep = 0, {}, None
        self._may_overflow, self.is_held_back = self.is_held_back, False
        if arguments.get("content") is not None or question.get("status") == "work":
            self._content, self._ref = arguments.get("content") or "", None
        if "tool" in question:
            self._arguments = arguments.get("arguments") or {}

    def hear(self, call: Call, reply: Reply) -> None:
        """The reply to the call that `proceed` gave last."""
        status, name = reply["status"], call.operation
        is_outcome = name in (Act.CALL_TOOL, Act.RECEIVE_OR_TIMEOUT)
        is_ruled = "rewritten" in reply or reply.get("error") == BLOCKED
        if name == "post_content":
            self._ref = reply["ref"]
        elif status == "done":
            self._ending = {**reply, "inbox": self._inbox}
        elif status == "timeout" and not is_outcome:
            self._ending = {"status": "timeout"}
        elif status == "error" and reply["error"] not in ("not_ready", "tool_failed", BLOCKED):
            self._ending = reply
        elif status == "received" or is_outcome or name == Act.READ or reply.get("effects") or is_ruled:
            content = self._world.payloads.get(self._agent, reply.get("ref", ""))
            self._inbox.append(
                {**reply, **{key: content[key] for key in ("sender", "content") if key in content}}
            )

    def proceed(self) -> Call | Reply | Wait:
        """The next call to make for the agent, or what to tell it."""
        ending, self._ending = self._ending, None
        self._calls += 1
        if ending or self._calls > _MOST_CALLS:
            return ending or {"status": "timeout"}
        judge = self._world.order.judge(self._agent)
        ways = [way for way in judge.menu.ways if not way.passed]
        ready = list(filter(judge.is_ready, ways))
        way = (ready or ways)[0]
        if way.sign.name == TAKE_STEP:
            return self._begin_step(judge, way, is_ready=bool(ready))
        if way.sign.name == CHOOSE:
            return self._choose(judge, [each for each in ready or ways if each.sign.name == CHOOSE])
        return self._operate(judge, way)

    def _begin_step(self, judge: Judge, way: Way, *, is_ready: bool) -> Call | Reply | Wait:
        step, trail = way.sign.step, way.stop.position.trail
        assert step
        if trail is not self._visit and not isinstance(step, Remainder):
            if self._due:
                return self._work(judge, self._due)
            if self._is_too_fast(judge) or self._is_going_round():
                return self._pause(judge.menu, (step.label, step.span))
            self._visit, self._due = trail, step if step.work else None
            if self._due and is_ready and all(sign.is_optional for sign in way.signs):
                return self._work(judge, step)
        return self._call(way.sign)

    def _pause(self, menu: Menu, place: Place) -> Wait:
        """A loop that only tests variables is a wait for their writers, and can be part of a deadlock."""
        only_tests = all(way.sign.name == TAKE_STEP for way in menu.ways) and not menu.touch.changes
        if only_tests and not (menu.ends or menu.is_cut):
            return Wait(place, menu.touch.reads, menu.touch.takes)
        return Wait(place, ANYTHING, is_patient=True)

    def _is_too_fast(self, judge: Judge) -> bool:
        """A step that would fill a queue past its bound waits for room, but only until a timeout."""
        ways = [way for way in judge.menu.ways if not way.passed and judge.is_ready(way)]
        sends = ([sign.target for sign in way.signs if sign.name == SEND] for way in ways)
        overflows = bool(ways) and all(any(map(self._world.is_full, each)) for each in sends)
        self.is_held_back = overflows and not self._may_overflow
        self._may_overflow &= not overflows
        self._calls -= self.is_held_back
        return self.is_held_back

    def _is_going_round(self) -> bool:
        """A loop that asks nothing of the agent waits for a change, where it holds the fewest locks."""
        state, laps = self._world.order.state, self._laps
        if self._asleep not in (None, state):
            laps.clear()
        held = len(self._world.floor.held_by(self._agent))
        is_idle = state in laps and held == min([*laps.values()][[*laps].index(state) :])
        laps[state], self._asleep = held, state if is_idle else None
        self._calls -= is_idle
        return is_idle

    def _choose(self, judge: Judge, ways: list[Way]) -> Call | Reply:
        options = {str(way.sign.value): way for way in reversed(ways)}
        chosen, self._option = options.get(self._option or ""), None
        if chosen or len(options) == 1:
            return self._call((chosen or ways[0]).sign)
        leads = {sign for way in options.values() for sign in _rest(way)[:1] if sign.takes}
        if len(leads) == len(options):  # Whichever message or lock is there decides.
            return self._call(ways[0].sign)
        if self._due:
            return self._work(judge, self._due)
        told = [{"option": option, "then": self._sequel(way)} for option, way in reversed(options.items())]
        return self._ask(judge, {"status": "choose", "step": ways[0].sign.target, "options": told})

    def _sequel(self, way: Way) -> str:
        parts = [*_assignments(way), *(advice.in_words([sign]) for sign in _rest(way))]
        end = way.attempt.path[-1] if way.attempt else None
        own = self._world.protocol.role_of[self._agent].steps
        pc = self._world.order.machine.layout.pc[self._agent]
        if following := own.get(end.label if isinstance(end, Jump) else str(way.stop.state[pc])):
            return ", then ".join(
                [*parts, f"step {following.label}{following.work and f': {following.work}'}"]
            )
        return ", then ".join([*parts, "finish"])

    def _operate(self, judge: Judge, way: Way) -> Call | Reply:
        sign = way.sign
        uses = [each for each in way.signs[way.index :] if each.name in (Act.CALL_TOOL, Act.ISSUE)]
        tool = next((each.target for each in uses if each.target in self._tools), None)
        if self._due and not (sign.takes or sign.name in _INPUTS):
            return self._work(judge, self._due, tool=tool)
        if sign.name == DONE or not sign.step:
            return self._call(sign)
        if uses[:1] == [sign] and sign.target == tool:
            if self._arguments is None:
                return self._work(judge, sign.step, f"give the arguments for {tool}", tool)
            arguments, self._arguments = self._arguments, None
            return self._call(sign, arguments=arguments)
        channels = self._world.protocol.topology.channels
        label = sign.arguments.get("label")
        carries = sign.name == SEND and any(
            e.id == sign.target and label in e.content_labels for e in channels
        )
        if carries and self._content is None:
            return self._work(judge, sign.step, f"write the content of {label} on {sign.target}")
        if not (carries or (sign.name == Act.COMMIT and self._content)):
            return self._call(sign)
        if self._ref is None:
            return Call(self._agent, "post_content", {"content": self._content})
        return self._call(sign, ref=self._ref)

    def _call(self, sign: Sign, **more: Any) -> Call:
        return Call(self._agent, sign.name, {**sign.arguments, **more})

    def _work(self, judge: Judge, step: StepGraph, task: str = "", tool: str | None = None) -> Reply:
        self._due = None
        question = {"status": "work", "step": step.label, "task": task or step.work}
        return self._ask(judge, question | ({"tool": tool} if tool else {}))

    def _ask(self, judge: Judge, question: Reply) -> Reply:
        here = [way.stop for way in judge.menu.ways[:1]]
        self._question = {**question, "inbox": self._inbox, "variables": advice.variables(judge, here)}
        self._inbox = []
        return self._question


def _assignments(way: Way) -> list[str]:
    """Those that follow a choice. Its branches may differ in nothing else."""
    if not way.attempt:
        return []
    nodes = (node for node in way.attempt.path if node not in way.attempt.step.bookkeeping)
    writes = (node.site for node in nodes if isinstance(node, Write))
    return [excerpt(site).rstrip(";") for site in writes if site.start > way.sign.site.start]


def _rest(way: Way) -> list[Sign]:
    return [sign for sign in way.signs[way.index :] if not sign.is_optional]
