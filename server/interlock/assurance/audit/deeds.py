"""A record, with what only the records before it can tell: whether it starts a tool, and an effect."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from interlock.contracts import Action
from interlock.runtime.ownership import USES
from interlock.runtime.recording import END, RUNNING, WAITING, Decision, Record
from interlock.runtime.recording.actions import Actions
from interlock.topology import Effect, Tool

_UNDER_WAY = (WAITING, RUNNING)


@dataclass(slots=True)
class Deed:
    record: Record
    actor: str
    """The agent, or in spans one invocation of it: several may run at once, each with its own context."""
    status: str
    is_rejected: bool
    is_done: bool
    """It is the answer to a call that went through, and is no repeat."""
    action: Action | None
    """The call that it ends, as contracts see it."""
    tool: str = ""
    """The tool that it starts, or tries to."""
    acts: bool = False
    """It starts an effect."""
    ends: int | None = None
    """For a tool's reply: the step at which the tool started."""
    is_void: bool = False
    """For a tool's reply: the effect did not take place after all."""
    is_sequel: bool = False
    """It is the answer to a call whose tool an earlier record started."""

    @property
    def began(self) -> int:
        """The step at which its call's tool started, or else its own."""
        return self.ends or (self.action and self.action.began) or self.record.step


class Deeds:
    """Takes every record of a run, in order."""

    def __init__(self, tools: Iterable[Tool]) -> None:
        self._tools = {tool.id: tool for tool in tools}
        self.actions = Actions()
        self._unanswered: set[int] = set()
        self._ran: set[str] = set()
        self._in_doubt: dict[int, str] = {}
        """The effects that may yet prove not to have taken place, by the step of their start."""

    def of(self, record: Record, actor: str) -> Deed:
        status, is_rejected = record.status, record.decision is Decision.REJECTED
        is_done = not (is_rejected or record.repeats or status in _UNDER_WAY)
        deed = Deed(record, actor, status, is_rejected, is_done, self.actions.see(record))
        if record.operation in USES and status != WAITING and not record.repeats:
            self._use(deed)
        elif record.operation == "tool_reply" and isinstance(start := record.arguments.get("step"), int):
            deed.ends, effect = start, self._in_doubt.pop(start, None)
            if effect and record.arguments.get("outcome") == "no_effect":
                deed.is_void = True
                self._ran.discard(effect)
        return deed

    def _use(self, deed: Deed) -> None:
        record = deed.record
        if answered := self._unanswered.intersection(record.links):
            self._unanswered -= answered
            deed.is_sequel = True
            return
        if not (deed.is_rejected or "tool" in record.result) or deed.status == "timeout":
            return  # It gave up waiting, or was sent away.
        deed.tool = str(record.arguments.get("tool_id", ""))
        if deed.status == RUNNING:
            self._unanswered.add(record.step)
        tool = self._tools.get(deed.tool)
        if deed.is_rejected or deed.status == "gone" or not tool or tool.effect is Effect.NONE:
            return
        effect = json.dumps([tool.id, record.result.get("key", record.step)], sort_keys=True)
        deed.acts = effect not in self._ran
        if tool.effect is Effect.IDEMPOTENT:
            self._ran.add(effect)
        if deed.acts and tool.may_time_out and record.operation != "issue":
            self._in_doubt[record.step] = effect


def is_the_end(record: Record) -> bool:
    return record.operation == END and not record.agent


def has_terminated(record: Record) -> bool:
    """It is the end of a run in which every agent finished."""
    return is_the_end(record) and not record.result.get("unfinished")
