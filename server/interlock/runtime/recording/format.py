"""What a recording holds: a header, then one record a step.

Users keep these files. Within a version a field may be added if it has a default, and none may change.
"""

from __future__ import annotations

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple, Self

from pydantic import TypeAdapter

from interlock.core import MAX_NESTING, Finding, Source, Span
from interlock.protocol import CONFIG_FILE, SPEC_FILE, TOPOLOGY_FILE, Workspace
from interlock.topology.policies import Action

FORMAT = "interlock-recording"
VERSION = 1

END = "end"
"""The operation of a run's last record, whose status says how the run ended."""
WAITING = "waiting"
"""The status of a call that blocks. A later record gives its answer."""
RUNNING = "running"
"""The status of a record that is written before a user's tool starts. A later record gives its reply."""


class Decision(StrEnum):
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    """It changed nothing."""
    OBSERVED = "observed"
    """It went through only because the mode rejects nothing."""


@dataclass(frozen=True, slots=True)
class Place:
    """A span of one of the header's files. Lines and columns start at 1."""

    file: str
    line: int
    column: int
    end_line: int
    end_column: int

    @classmethod
    def of(cls, span: Span) -> Self:
        return cls(span.source.name, *span.source.position(span.start), *span.source.position(span.end))

    def within(self, source: Source) -> Span:
        return source.span(
            source.offset(self.line, self.column), source.offset(self.end_line, self.end_column)
        )


@dataclass(frozen=True, slots=True)
class Claim:
    text: str
    sources: tuple[int | str, ...] = ()
    """Each is the number of a step, or names something outside the run, such as a URL."""


@dataclass(frozen=True, slots=True)
class Stuck:
    """An agent that cannot move, as in a `Wait`."""

    agent: str
    text: str
    span: Place
    on: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Alarm:
    """A finding, less its steps: those are the records before it."""

    code: str
    message: str
    span: Place
    detail: str = ""
    waits: tuple[Stuck, ...] = ()
    cycle: tuple[str, ...] = ()

    @classmethod
    def of(cls, finding: Finding) -> Self:
        waits, cycle = (finding.trace.waits, finding.trace.cycle) if finding.trace else ((), ())
        stuck = tuple(Stuck(wait.agent, wait.text, Place.of(wait.span), wait.on) for wait in waits)
        return cls(finding.code.value, finding.message, Place.of(finding.span), finding.detail, stuck, cycle)


class Site(NamedTuple):
    """Where a fault can strike: the `call`th time, from 1, that an agent calls a tool or reads something."""

    boundary: str
    target: str
    agent: str
    call: int


@dataclass(frozen=True, slots=True)
class Fault:
    """What a stress test injects. The words are those of `topology.live_faults`."""

    kind: str
    cost: int
    boundary: str
    target: str = ""
    """The id of a tool or store."""
    agent: str = ""
    call: int = 0
    took_effect: bool = False
    """For a tool's timeout: whether the tool is run all the same."""
    text: str = ""

    @property
    def site(self) -> Site:
        return Site(self.boundary, self.target, self.agent, self.call)


@dataclass(frozen=True, slots=True)
class Ruling:
    """What the policies made of a call of a tool."""

    action: Action
    rules: tuple[str, ...] = ()
    """The ids of those that applied."""
    reason: str = ""
    approved: bool | None = None
    """None unless it was escalated."""

    @property
    def stops(self) -> bool:
        return self.action is Action.BLOCK or (self.action is Action.ESCALATE and not self.approved)


@dataclass(frozen=True, slots=True)
class Record:
    """One step of a run. Its mappings hold only what `as_recorded` returns."""

    step: int
    """From 1, with no gaps."""
    agent: str
    """Empty for what befalls the run as a whole."""
    operation: str
    arguments: Mapping[str, Any]
    result: Mapping[str, Any]
    """What the agent is told, with a `status`."""
    decision: Decision
    reason: str = ""
    """Why it was rejected, or would have been."""
    span: Place | None = None
    links: tuple[int, ...] = ()
    """The earlier steps that it depends on, such as the send of what it receives."""
    derived: bool = False
    """The monitor did it as a result of earlier steps. A replay expects these, and feeds in the rest."""
    changes: Mapping[str, str] = field(default_factory=dict)
    """As in a `Step`: the new value of each channel, resource, store and tool that it changes."""
    findings: tuple[Alarm, ...] = ()
    call_id: str | None = None
    claims: tuple[Claim, ...] = ()
    untrusted: bool = False
    refusal: str | None = None
    """Why the agent declines its task."""
    repeats: int | None = None
    """For a retry that did nothing: the step whose reply it was given again."""
    fault: Fault | None = None
    """On the start of a tool, or the reply to a read, that it strikes."""
    policy: Ruling | None = None
    verdicts: Mapping[str, str] = field(default_factory=dict)
    """By contract: the `Standing` that is reached here. The last record has each one's over the whole run."""
    time: float = field(default=0.0, compare=False)
    """Seconds since 1970. The writer sets it."""

    @property
    def status(self) -> str:
        return str(self.result.get("status", ""))


@dataclass(frozen=True, slots=True)
class Header:
    mode: str
    files: Mapping[str, str]
    """The workspace's text by file name, so that the recording needs nothing else."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Whatever else it takes to start the same monitor, and the seed of a simulation."""
    folder: str = field(default="", compare=False)
    """Where the workspace was, seen from the recording's own folder. The writer sets it."""
    time: float = field(default_factory=time.time, compare=False)

    @classmethod
    def of(cls, workspace: Workspace, mode: str, settings: Mapping[str, Any] | None = None) -> Self:
        return cls(mode, {source.name: source.text for source in workspace.sources}, settings or {})

    @property
    def is_simulated(self) -> bool:
        return "seed" in self.settings

    @property
    def faults(self) -> tuple[Fault, ...]:
        return faults_in(self.settings)

    def workspace(self) -> Workspace:
        sources = {name: Source(name, text) for name, text in self.files.items()}
        return Workspace(sources[TOPOLOGY_FILE], sources.get(SPEC_FILE), sources.get(CONFIG_FILE))


def faults_in(settings: Mapping[str, Any]) -> tuple[Fault, ...]:
    """A stress test's schedule. Raises `ValidationError`."""
    return TypeAdapter(tuple[Fault, ...]).validate_python(settings["faults"]) if "faults" in settings else ()


def as_recorded(value: object) -> Any:
    """A copy of a value as it will be read back. Raises `ValueError` if JSON cannot hold it."""
    try:
        copy = json.loads(json.dumps(value, allow_nan=False))
    except (TypeError, RecursionError) as error:
        raise ValueError(str(error)) from None
    if is_deeper(copy, MAX_NESTING):
        raise ValueError(f"it is nested more than {MAX_NESTING} deep")
    return copy


def is_deeper(value: object, depth: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    parts = value.values() if isinstance(value, dict) else value
    return depth == 0 or any(is_deeper(part, depth - 1) for part in parts)
