"""The one table of what an agent can ask of the monitor. Tools for MCP and for Claude are made from it."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from interlock.core import listed
from interlock.protocol import Protocol, steps
from interlock.protocol.acts import Act
from interlock.protocol.standard import Op


class Mode(StrEnum):
    TOPOLOGY = "topology"
    ORDER = "order"
    MEDIATED = "mediated"
    OBSERVE = "observe"


_JSON_TYPES = {"string": str, "integer": int, "boolean": bool, "array": list, "object": dict}


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    description: str
    type: str = "string"
    """A JSON type, or empty for any. An array holds one string or more."""
    required: bool = True

    @property
    def schema(self) -> dict[str, Any]:
        items = {"items": {"type": "string"}, "minItems": 1} if self.type == "array" else {}
        return {**({"type": self.type} if self.type else {}), **items, "description": self.description}

    def problem(self, value: object) -> str:
        if value is None:
            return f"{self.name} is missing" * self.required
        if self.type == "array":
            fits = isinstance(value, list) and bool(value) and all(isinstance(each, str) for each in value)
            return "" if fits else f"{self.name} must be a list of one id or more"
        fits = isinstance(value, _JSON_TYPES.get(self.type, object))
        return "" if fits else f"{self.name} must be a JSON {self.type}"


@dataclass(frozen=True, slots=True)
class Operation:
    name: str
    description: str
    parameters: tuple[Parameter, ...] = ()
    macros: tuple[Op | Act, ...] = ()
    """What it stands for in a protocol. Then its first parameter, if any, names the target or targets."""

    @property
    def schema(self) -> dict[str, Any]:
        return {
            "type": "object",
            "properties": {each.name: each.schema for each in self.parameters},
            "required": [each.name for each in self.parameters if each.required],
        }

    def problem(self, arguments: Mapping[str, object]) -> str:
        """What is wrong with the form of some arguments, if anything. A null counts as left out."""
        names = [each.name for each in self.parameters]
        if unknown := [name[:80] for name in arguments if name not in names]:
            return f"{self.name} takes {listed(names) or 'no arguments'}, not {unknown[0]}"
        problems = (each.problem(arguments.get(each.name)) for each in self.parameters)
        return next(filter(None, problems), "")


def _operation(name: str, description: str, *parts: Parameter | Op | Act) -> tuple[str, Operation]:
    parameters = tuple(part for part in parts if isinstance(part, Parameter))
    macros = tuple(part for part in parts if not isinstance(part, Parameter))
    return name, Operation(name, description, parameters, macros)


def _act(act: Act, description: str, *parameters: Parameter) -> tuple[str, Operation]:
    target = (Parameter(f"{act.noun}_id", f"The id of a {act.noun}."),) if act.noun else ()
    return _operation(act.value, description, *target, *parameters, act)


_LOCK = Parameter("lock_id", "The id of a lock or counter.")
_CHANNEL = Parameter("channel_id", "The id of a channel.")
_CHANNELS = Parameter("channel_ids", "Ids of channels. The first that has a message is read.", "array")
_REF = Parameter("ref", "What post_content returned for the content that goes with it.", required=False)
_KEY = Parameter("key", "Names the effect. Leave it out to use the protocol's key.", "", required=False)
_ARGUMENTS = Parameter("arguments", "The tool's own arguments.", "object", required=False)
_STEP = Parameter("step", "The label of a step of yours.")
_ACQUIRES = Op.ACQUIRE_LOCK, Op.ACQUIRE_COUNTER
_AGAIN = "If the status is timeout, call it again."

OPERATIONS: Mapping[str, Operation] = dict(
    [
        _operation("acquire_lock", f"Wait for a lock, or a unit of a counter. {_AGAIN}", _LOCK, *_ACQUIRES),
        _operation(
            "acquire_any",
            f"Wait for whichever of several locks or counters is free first, and take that one. {_AGAIN}",
            Parameter("lock_ids", "Ids of locks or counters. The first that is free is taken.", "array"),
            *_ACQUIRES,
        ),
        _operation(
            "release_lock",
            "Give back a lock that you hold, or a unit of a counter.",
            _LOCK,
            Op.RELEASE_LOCK,
            Op.RELEASE_COUNTER,
        ),
        _operation(
            "send_message",
            "Send a label on a channel. A label that carries content needs a ref, and no other takes one.",
            _CHANNEL,
            Parameter("label", "One of the channel's labels."),
            _REF,
            Op.SEND,
        ),
        _operation(
            "receive_message", f"Wait for the next message on a channel. {_AGAIN}", _CHANNEL, Op.RECEIVE
        ),
        _operation(
            "receive_any", f"Wait for a message on any of several channels. {_AGAIN}", _CHANNELS, Op.RECEIVE
        ),
        _operation(
            "poll_channels", "Receive a message if one is there. It never waits.", _CHANNELS, Op.RECEIVE
        ),
        _operation("signal_done", "Say that you have finished. This is your last call."),
        _operation(
            "report_progress",
            "Say what you are doing. It changes nothing.",
            Parameter("label", "A few words."),
        ),
        _operation(
            "post_content",
            "Keep some content, and get a ref to send or commit.",
            Parameter("content", "The content."),
            Parameter("content_type", 'Its kind; by default, "text".', required=False),
        ),
        _operation(
            "get_content", "Get the content behind a ref that has reached you.", Parameter("ref", "The ref.")
        ),
        _act(Act.TRY_LOCK, "Take a lock if it is free. The status is busy if it is not."),
        _act(Act.RECEIVE_OR_TIMEOUT, "Wait for a message, and give up if the status is timeout."),
        _act(Act.READ, "Read a store. What you commit later counts as generated from this value."),
        _act(
            Act.COMMIT,
            "Write to a store. It is refused if another agent has changed what you read.",
            Parameter(
                "value", "The new value. Leave it out to use the protocol's value.", "", required=False
            ),
            _REF,
        ),
        _act(Act.VALIDATE, "Ask whether all that you have read is still current."),
        _act(Act.FORGET, "Drop all that you have read, as when you take up a new task."),
        _act(Act.CONFIRM, "Make your open write to a store final."),
        _act(Act.RETRACT, "Withdraw your open write to a store."),
        _act(
            Act.AWAIT_FINAL,
            f"Wait until the writes you rely on are final, or one is retracted. {_AGAIN}",
        ),
        _act(Act.CHOOSE_TOOL, "Say that you plan with a tool as it is now."),
        _act(Act.PIN_TOOL, "Choose a tool, and keep this version of it until you choose again."),
        _act(Act.CHECK_TOOL, "Ask whether a tool is still the one that you chose."),
        _act(
            Act.CALL_TOOL,
            "Call a tool and wait for it. After a timeout it may have taken effect.",
            _KEY,
            _ARGUMENTS,
        ),
        _act(Act.ISSUE, "Start a tool's effect, and go on without waiting for it.", _KEY, _ARGUMENTS),
        _act(Act.AWAIT_EFFECTS, f"Wait until every effect that you issued has completed. {_AGAIN}"),
        _act(Act.CHANGE_TOOL, "Give a tool a new signature, and list it again if it was removed."),
        _act(Act.REMOVE_TOOL, "Take a tool off the list."),
        _operation(
            "choose",
            "Make a choice that your next call would not reveal.",
            _STEP,
            Parameter("option", 'The number of a branch, from "1", or the value that you pick.'),
        ),
        _operation(
            "take_step",
            f"Take a step that needs no other call, or wait until a step can be taken. {_AGAIN}",
            _STEP,
        ),
        _operation("legal_actions", "Ask what the protocol lets you do next. It changes nothing."),
        _operation(
            "next_task",
            f"Hand in your last task, and wait for the next: some work, or a choice. {_AGAIN}",
            Parameter("option", "What you chose, if you were asked to choose.", required=False),
            Parameter("content", "The result of your work, to go with your next messages.", required=False),
            Parameter(
                "arguments", "The arguments for the tool that the task named.", "object", required=False
            ),
        ),
    ]
)

NOTES_SCHEMA: Mapping[str, Any] = {
    "call_id": {"type": "string", "description": "Any id. A retry with the same id takes effect only once."},
    "claims": {
        "type": "array",
        "description": "What you assert here, each with the steps or outside sources that support it.",
        "items": {
            "type": "object",
            "properties": {
                "text": {"type": "string"},
                "sources": {"type": "array", "items": {"type": ["integer", "string"]}},
            },
            "required": ["text"],
        },
    },
    "untrusted": {"type": "boolean", "description": "Whether this carries input from outside the team."},
    "refusal": {"type": "string", "description": "Why you decline your task, if you do."},
}
"""The optional arguments that every operation takes. They go into its record."""

_REFERENCE = {
    "acquire_lock": ("acquire", {"lock_id": "resource"}),
    "release_lock": ("release", {"lock_id": "resource"}),
    "send_message": ("send", {"channel_id": "channel"}),
    "receive_message": ("receive", {"channel_id": "channel"}),
    "signal_done": ("done", {}),
}
"""How the reference runtime writes a legal action."""


def operation_of(macro: Op | Act) -> Operation:
    """The plainest call that stands for a macro."""
    return next(each for each in OPERATIONS.values() if macro in each.macros)


def operations_for(protocol: Protocol, mode: Mode) -> list[Operation]:
    """Those that are of use in a run. `call_tool` also runs tools that the protocol does not mention."""
    if mode is Mode.MEDIATED:
        return [OPERATIONS[name] for name in ("next_task", "report_progress", "call_tool")]
    nodes = (node for role in protocol.roles for step in role.steps.values() for node in step.nodes)
    used = {node.act for node in nodes if isinstance(node, steps.Action)} | {Act.CALL_TOOL}
    offered = (each for each in OPERATIONS.values() if each.name != "next_task")
    return [each for each in offered if used.issuperset(m for m in each.macros if isinstance(m, Act))]


def as_action(name: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """A call as an entry of `legal_actions`."""
    op, keys = _REFERENCE.get(name, (name, {}))
    return {"op": op, **{keys.get(key, key): value for key, value in arguments.items()}}
