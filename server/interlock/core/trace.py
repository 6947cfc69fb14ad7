"""A run, told in the user's terms."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from interlock.core.source import Span


class EventKind(StrEnum):
    SEND = "send"
    RECEIVE = "receive"
    ACQUIRE = "acquire"
    RELEASE = "release"
    ASSIGN = "assign"
    GIVE_UP = "give_up"
    """A receive times out, or a lock that is tried is held."""
    COMPLETE = "complete"
    """An effect that was issued in an earlier step takes place."""
    # The rest are named after their macros.
    READ = "read"
    COMMIT = "commit"
    VALIDATE = "validate"
    FORGET = "forget"
    CONFIRM = "confirm"
    RETRACT = "retract"
    AWAIT_FINAL = "await_final"
    CHOOSE_TOOL = "choose_tool"
    PIN_TOOL = "pin_tool"
    CHECK_TOOL = "check_tool"
    CALL_TOOL = "call_tool"
    ISSUE = "issue"
    AWAIT_EFFECTS = "await_effects"
    CHANGE_TOOL = "change_tool"
    REMOVE_TOOL = "remove_tool"


class EntryKind(StrEnum):
    CHANNEL = "channel"
    LOCK = "lock"
    COUNTER = "counter"
    STORE = "store"
    TOOL = "tool"
    VARIABLE = "variable"


class FaultKind(StrEnum):
    DROP = "drop"
    DUPLICATE = "duplicate"
    OVERTAKE = "overtake"
    CRASH = "crash"
    TIMEOUT = "timeout"


class Mark(StrEnum):
    """What sets a step of a recorded run apart."""

    REJECTED = "rejected"
    OBSERVED = "observed"
    """It went through only because the mode rejects nothing."""
    LEFT = "left"
    """The agent died or gave up."""
    CONTRACT = "contract"
    """A contract is violated at it, or cannot be evaluated."""


@dataclass(frozen=True, slots=True)
class Injection:
    """A fault that the protocol does not model, and that a stress test makes happen."""

    kind: FaultKind
    target: str
    """The id of a channel, agent or tool."""
    cost: int


@dataclass(frozen=True, slots=True)
class Event:
    kind: EventKind
    target: str
    """The id of a channel, resource, store or tool, or the name of a variable. Empty if it has none."""
    value: str
    """The message, key, or value read or written, as the user would write it; otherwise empty."""
    span: Span
    queue: tuple[str, ...] | None = None
    """For an assignment to a channel: the messages that it leaves there."""
    result: str = ""
    """What the agent is told, as the user would write it, such as `FALSE` or `"timeout"`."""
    takes_effect: bool = False
    """For a tool: the effect takes place in this step, whatever the agent is told."""


@dataclass(frozen=True, slots=True)
class Step:
    """What one agent does between two labels, with no other agent moving meanwhile."""

    agent: str
    label: str
    span: Span
    text: str
    """What the agent does, such as `acquires page`."""
    events: tuple[Event, ...] = ()
    changes: Mapping[str, str] = field(default_factory=dict)
    """The new value of each entry of `Trace.initial` that the step changes."""
    then: Span | None = None
    """Where the agent stands afterwards, if that is known."""
    finishes: bool = False
    fault: Injection | None = None
    """The step is not the agent's doing, but this fault, which befalls it."""
    behind: int = 0
    """For a fault in a message: how many messages were behind that one in its queue."""
    mark: Mark | None = None

    @property
    def is_completion(self) -> bool:
        """An issued effect completes by itself. The agent stays put, and `label` is the issue's."""
        return [event.kind for event in self.events] == [EventKind.COMPLETE]


@dataclass(frozen=True, slots=True)
class Wait:
    """An agent that cannot move where the trace ends."""

    agent: str
    span: Span
    text: str
    """What it waits for and why that never comes, such as `waits for page, which writer took at line 29`."""
    on: tuple[str, ...] = ()
    """The agents that could have ended the wait."""


@dataclass(frozen=True, slots=True)
class Trace:
    agents: tuple[str, ...]
    steps: tuple[Step, ...]
    waits: tuple[Wait, ...] = ()
    initial: Mapping[str, str] = field(default_factory=dict)
    """The value of each channel, resource and variable at the start; `writer.msg` is writer's own `msg`."""
    kinds: Mapping[str, EntryKind] = field(default_factory=dict)
    """What each entry of `initial` is; a variable, unless it is named here."""
    receivers: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Who may read each channel."""
    starts: Mapping[str, Span] = field(default_factory=dict)
    """Where each agent stands before its first step."""
    cycle: tuple[str, ...] = ()
    """Agents of `waits` that each wait for the next, and the last for the first."""
    fatal: int | None = None
    """The number, from 1, of the step that is the fault or makes it certain."""
    loop: int | None = None
    """The number of the step from which the rest repeat for ever."""
    skipped: int = 0
    """How many steps of a long run come before `initial`. Only the numbers that a person sees count them."""
