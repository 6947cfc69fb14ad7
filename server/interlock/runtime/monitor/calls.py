"""What goes into the referee, and what a run comes to."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Self

from interlock.core import Finding, Span
from interlock.runtime.recording import Claim, Record, Ruling

Reply = dict[str, Any]
"""What an agent is told: a JSON object with a `status`."""


class Happening(StrEnum):
    """The inputs that are not an agent's own call. Each value is the `operation` of its record."""

    EXPIRE = "expire"
    """The agent's wait ran out of time, or was cancelled."""
    TOOL_REPLY = "tool_reply"
    """With the `step` of the tool's start, a `ToolOutcome` as `outcome`, and a `value` or `message`."""
    POLICY = "policy"
    """With the `step` at which a call was held, the keys of a `Ruling`, and any new `arguments`."""
    LEAVE = "leave"
    """The agent died or gave up, for a `reason`."""
    STOP = "stop"
    """The run was stopped from outside, for a `reason`. It has no agent."""


class ToolOutcome(StrEnum):
    OK = "ok"
    TIMEOUT = "timeout"
    """Nobody knows whether it took effect, so it counts as if it had."""
    NO_EFFECT = "no_effect"
    FAILED = "failed"


@dataclass(frozen=True, slots=True)
class Call:
    agent: str
    operation: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    call_id: str | None = None
    claims: tuple[Claim, ...] = ()
    untrusted: bool = False
    refusal: str | None = None
    misfit: Mapping[str, Any] | None = None
    """If its arguments do not fit a function, which no replay has: the `tool`, and a `message`."""

    @classmethod
    def of(cls, record: Record) -> Self:
        """The input behind a record that is not derived."""
        notes = record.call_id, record.claims, record.untrusted, record.refusal
        reply = record.result
        is_misfit = reply.get("error") == "bad_call" and {"tool", "message"} <= reply.keys()
        return cls(record.agent, record.operation, record.arguments, *notes, reply if is_misfit else None)


class Ending(StrEnum):
    """The status of a run's last record."""

    FINISHED = "finished"
    """Every agent finished, or is a service with no work left, and no finding is an error."""
    VIOLATED = "violated"
    STOPPED = "stopped"
    """It was stopped, or an agent left, with no error found."""


@dataclass(frozen=True, slots=True)
class RunResult:
    """Users get an `Outcome`, which is this with less of each finding."""

    ending: Ending
    findings: tuple[Finding, ...]
    unfinished: Mapping[str, str]
    """The agents that did not finish, each with the reason."""
    accepted: int
    rejected: int
    observed: int
    """How many calls went through only because the mode rejects nothing."""
    contracts: Mapping[str, str]
    """By id: `held`, `violated`, `error`, `pending` or `unused`."""


class RejectionError(Exception):
    """Ends the handling of a call before it has changed anything."""

    def __init__(self, error: str, message: str, *, finding: Finding | None = None, **more: Any) -> None:
        super().__init__(message)
        self.reply: Reply = {"status": "error", "error": error, "message": message, **more}
        self.finding = finding
        self.site: Span | None = finding.span if finding else None
        self.policy: Ruling | None = None
