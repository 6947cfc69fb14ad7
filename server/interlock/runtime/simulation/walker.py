"""One simulated agent."""

from collections import Counter
from random import Random
from typing import Any

from interlock.protocol import steps
from interlock.protocol.standard import Op
from interlock.runtime.monitor import Referee, Reply
from interlock.runtime.monitor.gate.advice import Option
from interlock.runtime.monitor.order.signs import ACQUIRE, DONE, RECEIVE, SEND
from interlock.runtime.monitor.order.stepping import Visible
from interlock.runtime.operations import Mode, operation_of
from interlock.topology import Channel

Intent = tuple[str, dict[str, Any]]
"""An operation and its arguments."""

_ANY = {RECEIVE: ("receive_any", "channel_id"), ACQUIRE: ("acquire_any", "lock_id")}
_EXPLICIT = 0.4
"""How often it thinks of a `choose` or `take_step` that it could leave out."""


class Walker:
    """It asks the referee what the protocol allows, as a model would read its prompt. It acts only by calls.

    With the probability `error_rate`, a call is a blunder instead. It never gives up.
    """

    def __init__(self, referee: Referee, agent: str, seed: int, error_rate: float = 0) -> None:
        self._referee, self._agent, self._error_rate = referee, agent, error_rate
        self._random = Random(f"{seed} {agent}")
        self._channels = {channel.id: channel for channel in referee.protocol.topology.channels}
        self._made: Counter[str] = Counter()
        self._question: Reply = {}
        self._ref: str | None = None
        self._postponed: Intent | None = None

    def intent(self) -> Intent | None:
        """None where the monitor cannot follow the protocol."""
        intent, self._postponed = self._postponed, None
        if not intent and self._random.random() < self._error_rate:
            intent = self._blunder()
        if not (intent := intent or self._proper()):
            return None
        name, arguments = intent
        channel = self._channels.get(arguments["channel_id"]) if name == SEND else None
        if not (channel and arguments["label"] in channel.content_labels):
            return intent
        if self._ref:
            return name, {**arguments, "ref": self._ref}
        self._postponed = intent
        return "post_content", {"content": f"simulated work by {self._agent}"}

    def hear(self, reply: Reply) -> None:
        self._ref = reply["ref"] if self._postponed and "ref" in reply else None
        if reply["status"] in ("work", "choose"):
            self._question = reply

    def _proper(self) -> Intent | None:
        if self._referee.mode is Mode.MEDIATED:
            return "next_task", self._answer()
        options = self._referee.options(self._agent, optional=self._random.random() < _EXPLICIT)
        if ready := [option for option in options if option.is_ready]:
            chosen = ready[self._pick([repr(option) for option in ready])]
            return chosen.operation, chosen.arguments
        waits = [option for option in options if option.may_wait] or options
        return _waiting_for_any(self._random.choice(waits), waits) if waits else None

    def _answer(self) -> dict[str, Any]:
        question, self._question = self._question, {}
        if options := question.get("options"):
            names = [f"{question['step']} {each['option']}" for each in options]
            return {"option": options[self._pick(names)]["option"]}
        return {"content": f"simulated work by {self._agent}"} if question else {}

    def _pick(self, names: list[str]) -> int:
        """What it has done often grows less likely, so that it leaves a retry loop in the end."""
        (index,) = self._random.choices(range(len(names)), [1 / (1 + self._made[name]) for name in names])
        self._made[names[index]] += 1
        return index

    def _blunder(self) -> Intent:
        """Mostly a call from elsewhere in its process; sometimes an unknown name, or an early end."""
        random, own = self._random, self._referee.protocol.role_of[self._agent].steps.values()
        calls = [
            node
            for step in own
            for node in step.nodes
            if isinstance(node, Visible) and node not in step.bookkeeping
        ]
        if not calls or random.random() < 0.1:
            return DONE, {}
        node = random.choice(calls)
        operation = operation_of(node.op if isinstance(node, steps.Operation) else node.act)
        arguments = {operation.parameters[0].name: node.target.id} if node.target else {}
        if isinstance(node.target, Channel) and Op.SEND in operation.macros:
            arguments["label"] = random.choice(node.target.labels)
        if arguments and random.random() < 0.2:
            arguments[random.choice([*arguments])] += "_typo"
        return operation.name, arguments


def _waiting_for_any(first: Option, waits: list[Option]) -> Intent:
    alike = [option for option in waits if option.operation == first.operation]
    if first.operation not in _ANY or len(alike) == 1:
        return first.operation, first.arguments
    name, parameter = _ANY[first.operation]
    return name, {f"{parameter}s": [option.arguments[parameter] for option in alike]}
