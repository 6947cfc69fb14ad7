"""Records as the steps that contracts see: one for each call, once it has ended."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

from interlock.contracts import Action, Close, Impact
from interlock.protocol.acts import Act
from interlock.runtime.recording.format import END, RUNNING, WAITING, Decision, Record

_HAPPENINGS = frozenset(("tool_reply", "expire", "policy", "leave", "stop", END))
_IN_VAIN = frozenset(("timeout", "error", "none", "busy", "gone", "not_found"))
_OF_OUTCOME = {"ok": "ok", "timeout": "timeout", "no_effect": "timeout"}


class Actions:
    """Give it every record of a run, in order."""

    def __init__(self) -> None:
        self.running: dict[int, Action] = {}
        """The tools that have not replied, by the step of their start, as if they would succeed."""
        self.close = Close.CUT_OFF
        """How the records that were seen come to their end."""
        self._is_stopped = False

    def see(self, record: Record) -> Action | None:
        operation, status = record.operation, record.status
        if operation in _HAPPENINGS and record.decision is not Decision.REJECTED:
            return self._of_happening(record)
        if status == WAITING or record.repeats is not None:
            return None
        if status == RUNNING:
            self.running[record.step] = _action_of(record, status="ok", began=record.step)
            return None
        if self.running and (start := self._start_of(record)):
            if operation == Act.ISSUE:
                return None
            return self._ended(start, record.step, status, record.result.get("value"))
        # What a mediated agent handed in stands, whatever became of its wait for the next task.
        is_void = record.decision is Decision.REJECTED or (status in _IN_VAIN and operation != "next_task")
        status = "ok" if status == "issued" else status
        return _action_of(record, status=status, impact=Impact.NONE if is_void else Impact.DONE)

    def unanswered(self, step: int) -> list[Action]:
        """At the end, which is `step`: the tools that may or may not have taken effect."""
        return [self._ended(start, step, "timeout", None) for start in list(self.running)]

    def close_if(self, *, is_finished: bool) -> Close:
        """If the run ends now, with every agent finished or not."""
        return Close.CUT_OFF if self._is_stopped else Close.FINISHED if is_finished else Close.FAILED

    def _of_happening(self, record: Record) -> Action | None:
        given = record.arguments
        if record.operation == "stop":
            self._is_stopped = True
        elif record.operation == END:
            self.close = self.close_if(is_finished=not record.result.get("unfinished"))
        elif record.operation == "tool_reply" and isinstance(start := given.get("step"), int):
            begun = self.running.get(start)
            if begun and begun.operation == Act.ISSUE:
                status = _OF_OUTCOME.get(str(given.get("outcome")), "error")
                return self._ended(start, record.step, status, given.get("value"))
            if begun and given.get("outcome") != "ok":
                self.running[start] = replace(begun, failed=record.step)
        return None

    def _start_of(self, record: Record) -> int | None:
        """A reply links to its start, unless the run ended first."""
        if not record.derived or record.operation not in (Act.CALL_TOOL, Act.ISSUE):
            return None
        if record.operation == Act.ISSUE:
            begun = self.running.get(record.step - 1)
            is_its_own = begun and (begun.agent, begun.operation) == (record.agent, Act.ISSUE)
            return record.step - 1 if is_its_own and record.status == "issued" else None
        own = record.agent, record.operation
        for step in chain(record.links, self.running):
            if (begun := self.running.get(step)) and (begun.agent, begun.operation) == own:
                return step
        return None

    def _ended(self, start: int, step: int, status: str, value: Any) -> Action:
        is_ok = status == "ok"
        impact = Impact.DONE if is_ok else Impact.UNSURE
        begun = self.running.pop(start)
        return replace(begun, step=step, status=status, result=value if is_ok else None, impact=impact)


def _action_of(record: Record, *, status: str, impact: Impact = Impact.DONE, began: int = 0) -> Action:
    given, reply = record.arguments, record.result
    is_tool = record.operation in (Act.CALL_TOOL, Act.ISSUE)
    arguments = given.get("arguments") if is_tool else given
    return Action(
        record.step,
        record.agent,
        record.operation,
        tool=_text(given, "tool_id") if is_tool else "",
        args=arguments if isinstance(arguments, Mapping) else {},
        result=reply.get("value") if is_tool else reply,
        status=status,
        channel=_text(reply, "channel"),
        label=_text(reply, "label") if "channel" in reply else "",
        resource=_text(reply, "lock") or _text(reply, "store"),
        claims=[{"text": claim.text, "sources": list(claim.sources)} for claim in record.claims],
        untrusted=record.untrusted,
        refusal=record.refusal or "",
        impact=impact,
        began=began,
    )


def _text(fields: Mapping[str, Any], name: str) -> str:
    return value if isinstance(value := fields.get(name), str) else ""
