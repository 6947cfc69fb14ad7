"""The one place that every call passes on its way to a tool.

The rules are not read here. They see data that no record holds, and may ask a person, so the call is held
until their ruling comes as an input.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from typing import Any

from pydantic import TypeAdapter, ValidationError

from interlock.core import Span
from interlock.protocol import Protocol
from interlock.runtime.monitor.calls import Call, Happening, RejectionError
from interlock.runtime.monitor.gate.advice import Option
from interlock.runtime.monitor.gate.requests import violation
from interlock.runtime.monitor.state.journal import Answer
from interlock.runtime.ownership import USES, owners_of
from interlock.runtime.recording import Record, Ruling, as_recorded
from interlock.runtime.taint import Taint
from interlock.topology.policies import Action

BLOCKED = "blocked"

_MOST_BLOCKS = 3
_RULING = TypeAdapter(Ruling)


class HeldError(Exception):
    """The call needs a ruling. It has changed nothing."""

    def __init__(self, site: Span | None) -> None:
        self.site = site


@dataclass(frozen=True, slots=True)
class Review:
    """A call that waits for its ruling."""

    call: Call
    site: Span | None
    step: int

    @property
    def tool(self) -> str:
        return str(self.call.arguments["tool_id"])

    @property
    def arguments(self) -> Mapping[str, Any]:
        return self.call.arguments.get("arguments") or {}

    def ended_by(self, ruling: Ruling, **more: Any) -> Call:
        """The input that brings a ruling."""
        parts = {"step": self.step, **as_recorded(asdict(ruling)), **more}
        given = {name: value for name, value in parts.items() if value not in (None, "", [])}
        return Call(self.call.agent, Happening.POLICY.value, given)


@dataclass(frozen=True, slots=True)
class Clearance:
    ruling: Ruling | None = None
    arguments: Mapping[str, Any] | None = None
    """What the tool gets, if a rule has changed that."""

    def on(self, answer: Answer, call: Call) -> Answer:
        if self.arguments is None:
            return replace(answer, policy=self.ruling) if self.ruling else answer
        given = call.arguments.get("arguments") or {}
        changed = {name: new for name, new in self.arguments.items() if (name, new) not in given.items()}
        reply = {**answer.reply, "rewritten": changed} if changed else answer.reply
        arguments = {**call.arguments, "arguments": self.arguments}
        return replace(answer, reply=reply, policy=self.ruling, arguments=arguments)


class Checkpoint:
    def __init__(self, protocol: Protocol) -> None:
        self._rules, self._owners = protocol.topology.policies, owners_of(protocol.topology, protocol)
        self._declared = {tool.id for tool in protocol.topology.tools}
        self._unruled = Clearance(Ruling(Action.ALLOW) if self._rules else None)
        self._cleared: tuple[Call, Clearance] | None = None
        self._blocks = Counter[str]()
        """By agent: how often it was blocked at a tool of the protocol, since it last got on."""
        self.reviews: dict[str, Review] = {}
        self.taint = Taint(protocol.topology.untrusted_tools)

    def see(self, records: Iterable[Record]) -> None:
        for record in records if self._rules else ():
            self.taint.see(record)

    def may_call(self, agent: str, tool: str) -> bool:
        return agent in self._owners.get(tool, (agent,))

    def clear(self, call: Call, site: Span | None = None) -> Clearance:
        """For a call that nothing else keeps from its tool. Raises `RejectionError` or `HeldError`."""
        tool = call.arguments["tool_id"]
        if not self.may_call(call.agent, tool):
            rejection = violation(f"{tool} is not a tool of {call.agent}")
            rejection.policy = Ruling(Action.BLOCK, reason=str(rejection)) if self._rules else None
            raise rejection
        if self._cleared and self._cleared[0] is call:
            return self._cleared[1]
        if any(rule.is_about(tool) for rule in self._rules):
            raise HeldError(site)
        return self._unruled

    @contextmanager
    def ruled(self, review: Review, given: Mapping[str, Any]) -> Iterator[None]:
        """While the call is made again, it is cleared. Raises `RejectionError` if the ruling stops it."""
        del self.reviews[review.call.agent]
        ruling, arguments = Ruling(Action.BLOCK, reason="its ruling cannot be read"), given.get("arguments")
        with suppress(ValidationError):
            ruling = _RULING.validate_python(given)
        if ruling.stops:
            if review.tool in self._declared and not given.get("interrupted"):
                self._blocks[review.call.agent] += 1
            rejection = RejectionError(
                BLOCKED, f"{review.tool} was not run: {ruling.reason}", tool=review.tool
            )
            rejection.policy, rejection.site = ruling, review.site
            raise rejection
        self._cleared = review.call, Clearance(ruling, arguments if isinstance(arguments, dict) else None)
        try:
            yield
        finally:
            self._cleared = None

    def got_on(self, agent: str) -> None:
        self._blocks.pop(agent, None)

    def is_blocked(self, agent: str) -> bool:
        return self._blocks[agent] > 0

    def is_cornered(self, review: Review, options: Iterable[Option]) -> bool:
        """Whether the agent keeps being blocked at the only call that the protocol leaves it."""
        ways = {each.operation in USES and each.arguments["tool_id"] for each in options if each.is_ready}
        return self._blocks[review.call.agent] >= _MOST_BLOCKS and ways == {review.tool}

    def interruptions(self) -> list[Call]:
        ruling = Ruling(Action.BLOCK, reason="the monitor stopped before there was a ruling")
        return [review.ended_by(ruling, interrupted=True) for review in self.reviews.values()]
