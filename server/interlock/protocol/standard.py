"""The standard macros: the only vocabulary that a protocol needs beyond PlusCal."""

from __future__ import annotations

from enum import StrEnum

from interlock.core import EventKind
from interlock.pluscal import tree
from interlock.pluscal.expressions import shape
from interlock.topology import Channel, Resource, ResourceKind, Store, Tool, Topology

FREE = "FREE"
DONE = "Done"
DEFAULT_BOUND = 3


class Op(StrEnum):
    """Each value is its macro's name."""

    SEND = "send"
    RECEIVE = "receive"
    ACQUIRE_LOCK = "acquire_lock"
    RELEASE_LOCK = "release_lock"
    ACQUIRE_COUNTER = "acquire_counter"
    RELEASE_COUNTER = "release_counter"

    @property
    def event(self) -> EventKind:
        return EventKind(self.partition("_")[0])

    @property
    def can_block(self) -> bool:
        return self in (Op.RECEIVE, Op.ACQUIRE_LOCK, Op.ACQUIRE_COUNTER)

    @property
    def noun(self) -> str:
        """What the first argument is: a `channel`, `lock` or `counter`."""
        return self.partition("_")[2] or "channel"

    @property
    def definition(self) -> str:
        parameters, *body = _MACROS[self]
        return "\n".join([f"macro {self}({parameters}) {{", *(f"  {line};" for line in body), "}"])

    def targets(self, topology: Topology) -> tuple[Channel | Resource, ...]:
        if self.noun == "channel":
            return topology.channels
        return topology.locks if self.noun == "lock" else topology.counters


OPS = {op.value: op for op in Op}

_MACROS = {
    Op.SEND: ("ch, msg", "ch := Append(ch, msg)"),
    Op.RECEIVE: ("ch, var", "await Len(ch) > 0", "var := Head(ch)", "ch := Tail(ch)"),
    Op.ACQUIRE_LOCK: ("lock", f'await lock = "{FREE}"', "lock := self"),
    Op.RELEASE_LOCK: ("lock", f'lock := "{FREE}"'),
    Op.ACQUIRE_COUNTER: ("ctr", "await ctr > 0", "ctr := ctr - 1"),
    Op.RELEASE_COUNTER: ("ctr", "ctr := ctr + 1"),
}


def noun_of(target: Channel | Resource | Store | Tool) -> str:
    """As in `Op.noun`."""
    return target.kind.lower() if isinstance(target, Resource) else type(target).__name__.lower()


def is_same_macro(macro: tree.Macro, other: tree.Macro) -> bool:
    """Layout and parameter names are free."""
    return _shape(macro) == _shape(other)


def _shape(macro: tree.Macro) -> object:
    numbered = {parameter.name: f"#{index}" for index, parameter in enumerate(macro.parameters)}

    def of(statement: tree.Statement) -> object:
        bound = statement.variables if isinstance(statement, tree.With) else ()
        return (
            statement.macro.name if isinstance(statement, tree.MacroCall) else type(statement),
            [(variable.name.name, variable.chosen) for variable in bound],
            [shape(expr, numbered) for expr in tree.expressions(statement)],
            [list(map(of, block)) for block in tree.blocks(statement)],
        )

    return len(numbered), list(map(of, macro.body))


def initial_text(target: Channel | Resource) -> str:
    """The value that the variable of a channel or resource starts with."""
    if isinstance(target, Channel):
        return "<<>>"
    return f'"{FREE}"' if target.kind is ResourceKind.LOCK else str(target.initial)


def quoted(text: str) -> str:
    """A TLA+ string."""
    escapes = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t", "\r": "\\r", "\f": "\\f"}
    return '"' + "".join(escapes.get(character, character) for character in text) + '"'
