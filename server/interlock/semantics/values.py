"""The values of TLA+, as hashable Python values. Two are the same value exactly when they are `==`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import Enum
from typing import Any

from interlock.protocol.standard import quoted


class Bool(Enum):
    """Not Python's `bool`, which equals 0 or 1 and would merge states that differ."""

    FALSE = "FALSE"
    TRUE = "TRUE"


TRUE, FALSE = Bool.TRUE, Bool.FALSE


@dataclass(frozen=True, slots=True)
class ModelValue:
    name: str


UNSET = ModelValue("defaultInitValue")


class Function:
    """A record, or any other function whose domain is not `1..n`. Those are sequences, and are tuples."""

    __slots__ = ("_items", "table")

    def __init__(self, table: Mapping[Value, Value]) -> None:
        self.table = table
        self._items = frozenset(table.items())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Function) and self._items == other._items

    def __hash__(self) -> int:
        return hash(self._items)

    def __repr__(self) -> str:
        return show(self)


Value = int | str | Bool | ModelValue | tuple[Any, ...] | frozenset[Any] | Function

NOT_PLAIN = re.compile(r'[^ -}]|["`\\]')
"""The characters of a string that TLC is given in another form."""

_KINDS = {
    Bool: "a truth value",
    int: "a number",
    str: "a string",
    ModelValue: "a model value",
    tuple: "a sequence",
    Function: "a record",
    frozenset: "a set",
}


def truth(holds: object) -> Bool:
    return TRUE if holds else FALSE


def function(table: Mapping[Value, Value]) -> Value:
    if all(index in table for index in range(1, len(table) + 1)):
        return tuple(table[index] for index in range(1, len(table) + 1))
    return Function(table)


def kind(value: Value) -> str:
    return _KINDS[type(value)]


def is_plain(text: str) -> bool:
    return not NOT_PLAIN.search(text)


def ordered(values: Iterable[Value]) -> list[Value]:
    """In an order that is the same in every run."""
    return sorted(values, key=lambda value: (0, value, "") if isinstance(value, int) else (1, 0, show(value)))


def label_of(message: Value) -> Value | None:
    return message.table.get("label") if isinstance(message, Function) else message


def show(value: Value) -> str:
    """The value as the user would write it."""
    match value:
        case str():
            return quoted(value)
        case Bool() | ModelValue():
            return value.name
        case tuple():
            return f"<<{', '.join(map(show, value))}>>"
        case frozenset():
            return f"{{{', '.join(map(show, ordered(value)))}}}"
        case Function(table=table):
            keys = sorted(ordered(table), key=lambda key: key != "label")
            if all(isinstance(key, str) and key.isidentifier() for key in keys):
                return f"[{', '.join(f'{key} |-> {show(table[key])}' for key in keys)}]"
            return f"({' @@ '.join(f'{show(key)} :> {show(table[key])}' for key in keys)})"
    return str(value)


def brief(value: Value, most: int = 80) -> str:
    text = show(value)
    return text if len(text) <= most else f"{text[: most - 3]}..."
