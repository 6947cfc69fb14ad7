"""The standard macros for stores, tools and giving up: what each takes, and what it changes.

Unlike an `Op`, an act means just what its body says. `bookkeeping.py` has the bodies.
"""

from __future__ import annotations

from enum import StrEnum

from interlock.pluscal import tree
from interlock.pluscal.expressions import Expr, Name
from interlock.protocol.standard import Op
from interlock.topology import Channel, Resource, Store, Tool, Topology

Target = Channel | Resource | Store | Tool

HEARD = "_heard"
"""The variable that holds the open writes which have reached each agent in messages."""

_NOUNS = ("store", "tool", "channel", "lock")
_OUTPUTS = ("variable", "ok", "result")


class Act(StrEnum):
    """Each value is its macro's name."""

    parameters: tuple[str, ...]

    def __new__(cls, name: str, *parameters: str) -> Act:
        act = str.__new__(cls, name)
        act._value_, act.parameters = name, parameters
        return act

    READ = "read", "store", "variable"
    COMMIT = "commit", "store", "value"
    VALIDATE = "validate", "ok"
    FORGET = "forget"
    CONFIRM = "confirm", "store"
    RETRACT = "retract", "store"
    AWAIT_FINAL = "await_final", "ok"
    CHOOSE_TOOL = "choose_tool", "tool"
    PIN_TOOL = "pin_tool", "tool"
    CHECK_TOOL = "check_tool", "tool", "ok"
    CALL_TOOL = "call_tool", "tool", "key", "result"
    ISSUE = "issue", "tool", "key"
    AWAIT_EFFECTS = "await_effects"
    CHANGE_TOOL = "change_tool", "tool"
    REMOVE_TOOL = "remove_tool", "tool"
    RECEIVE_OR_TIMEOUT = "receive_or_timeout", "channel", "variable", "ok"
    TRY_LOCK = "try_lock", "lock", "ok"

    @property
    def noun(self) -> str:
        """What the first argument is: a `store`, `tool`, `channel` or `lock`. Empty if it has no target."""
        return next((name for name in self.parameters if name in _NOUNS), "")

    @property
    def needs(self) -> str:
        """What `ir.json` must have for the macro to be a standard one."""
        if self in (Act.CONFIRM, Act.RETRACT, Act.AWAIT_FINAL):
            return "retractable store"
        return self.noun or ("tool" if self is Act.AWAIT_EFFECTS else "store")

    @property
    def attempts(self) -> Op | None:
        """The operation that it does if it can, and otherwise gives up on."""
        return {Act.RECEIVE_OR_TIMEOUT: Op.RECEIVE, Act.TRY_LOCK: Op.ACQUIRE_LOCK}.get(self)

    @property
    def waits(self) -> bool:
        """Whether a running agent may wait here for others."""
        return self in (Act.AWAIT_FINAL, Act.AWAIT_EFFECTS, Act.RECEIVE_OR_TIMEOUT)

    @property
    def only_asks(self) -> bool:
        """Whether it changes nothing that another agent could notice."""
        return self in (Act.VALIDATE, Act.CHECK_TOOL, Act.AWAIT_FINAL)

    def targets(self, topology: Topology) -> tuple[Target, ...]:
        """All that it `needs`, and so could be called on."""
        if self.attempts:
            return self.attempts.targets(topology)
        if self.needs == "tool":
            return topology.tools
        return tuple(store for store in topology.stores if store.retractable or self.needs == "store")

    def given(self, arguments: tuple[Expr, ...]) -> Expr | None:
        """The value or key among a call's arguments."""
        return arguments[1] if {"value", "key"} & set(self.parameters) else None

    def outputs(self, arguments: tuple[Expr, ...]) -> tuple[Expr, ...]:
        return tuple(each for name, each in zip(self.parameters, arguments, strict=False) if name in _OUTPUTS)


ACTS = {act.value: act for act in Act}


def records_of(topology: Topology) -> dict[str, Store | Tool]:
    """Each store and tool by the name of its variable, which is a record."""
    records: tuple[Store | Tool, ...] = (*topology.stores, *topology.tools)
    return {record.variable: record for record in records}


# What follows is for the calls that are left once the user's macros are expanded: those of an `Op` or `Act`.


def operands_of(call: tree.MacroCall) -> tuple[Expr, ...]:
    """Its arguments, less the one that names its target."""
    act = ACTS.get(call.macro.name)
    return call.arguments if act and not act.noun else call.arguments[1:]


def outputs_of(call: tree.MacroCall) -> tuple[Expr, ...]:
    """The arguments that it assigns, other than its target."""
    if act := ACTS.get(call.macro.name):
        return act.outputs(call.arguments)
    return call.arguments[1:] if call.macro.name == Op.RECEIVE else ()


def shared_changes(call: tree.MacroCall, topology: Topology) -> list[str]:
    """The variables that it assigns, other than its outputs."""
    name, carries = call.macro.name, topology.has_retractions and bool(topology.channels)
    heard = [HEARD] if carries else []
    match ACTS.get(name):
        case Act.CONFIRM | Act.RETRACT:
            return [*records_of(topology), *(channel.variable for channel in topology.channels), *heard]
        case Act.FORGET:
            return [*(store.variable for store in topology.stores), *heard]
        case Act.AWAIT_EFFECTS:
            return [tool.variable for tool in topology.tools]
        case Act(only_asks=True):
            return []
    target = [each.name for each in call.arguments[:1] if isinstance(each, Name)]
    return target + heard if name in (Op.RECEIVE, Act.RECEIVE_OR_TIMEOUT) else target


def written(call: tree.MacroCall) -> str:
    """Such as `commit(budget)` or `forget()`."""
    targets = call.arguments[: len(call.arguments) - len(operands_of(call))]
    return f"{call.macro.name}({''.join(each.span.text[:80] for each in targets)})"
