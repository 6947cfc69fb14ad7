"""Plain JSON values, and paths into them."""

import json
from collections.abc import Iterator
from enum import StrEnum
from typing import Any, NamedTuple

FieldPath = tuple[str | int, ...]
"""Keys and list indices, from the top of an item. Empty for the whole item."""

EVERY = -1
"""In a path: each element of a list."""

_MAX_FIELDS = 2_000
_MAX_SHOWN = 60


class ValueType(StrEnum):
    STRING = "string"
    NUMBER = "number"
    BOOLEAN = "boolean"
    ARRAY = "array"
    OBJECT = "object"

    @property
    def words(self) -> str:
        return {"string": "text", "array": "a list", "object": "an object"}.get(self, f"a {self}")


_TYPES = {
    str: ValueType.STRING,
    int: ValueType.NUMBER,
    float: ValueType.NUMBER,
    bool: ValueType.BOOLEAN,
    list: ValueType.ARRAY,
    dict: ValueType.OBJECT,
}


class Reach(NamedTuple):
    """How far a path leads into a value."""

    path: FieldPath
    """The steps that exist."""
    value: Any
    is_whole: bool


def follow(value: Any, path: FieldPath, taken: FieldPath = ()) -> Iterator[Reach]:
    """One reach, or one for each element where the path has EVERY."""
    if not path:
        yield Reach(taken, value, is_whole=True)
    elif path[0] == EVERY and isinstance(value, list):
        for index, each in enumerate(value):
            yield from follow(each, path[1:], (*taken, index))
    elif _has(value, path[0]):
        yield from follow(value[path[0]], path[1:], (*taken, path[0]))
    else:
        yield Reach(taken, value, is_whole=False)


def has_path(value: Any, path: FieldPath) -> bool:
    return all(reach.is_whole for reach in follow(value, path))


def fields_of(value: Any) -> Iterator[tuple[FieldPath, Any]]:
    """The value itself and what is in it, the shallowest first, up to a limit."""
    pending: list[tuple[FieldPath, Any]] = [((), value)]
    for path, each in pending:
        yield path, each
        if isinstance(each, dict | list):
            members = each.items() if isinstance(each, dict) else enumerate(each)
            room = range(_MAX_FIELDS - len(pending))
            pending += (((*path, key), member) for _, (key, member) in zip(room, members, strict=False))


def type_of(value: Any) -> ValueType | None:
    """None for null."""
    return _TYPES.get(type(value))


def is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, str | list | dict) and not value)


def is_void(value: Any) -> bool:
    """It holds nothing but empty lists and texts, even as JSON text."""
    leaves = (
        each for _, each in fields_of(value) if not is_empty(each) and not isinstance(each, dict | list)
    )
    return all(isinstance(parsed := as_json(each), dict | list) and is_void(parsed) for each in leaves)


def as_json(text: Any) -> Any:
    """What a string holds as JSON, or None."""
    try:
        return json.loads(text) if isinstance(text, str) else None
    except (ValueError, RecursionError):
        return None


def spelt(path: FieldPath) -> str:
    """Such as `lines[0].sku`."""
    steps = (f"[{'' if step == EVERY else step}]" if isinstance(step, int) else f".{step}" for step in path)
    return "".join(steps).removeprefix(".") or "the item"


def shown(value: Any) -> str:
    """On one line, and short."""
    text = json.dumps(value[: _MAX_SHOWN + 1] if isinstance(value, str | list) else value, ensure_ascii=False)
    return text if len(text) <= _MAX_SHOWN else f"{text[: _MAX_SHOWN - 3]}..."


def _has(value: Any, step: str | int) -> bool:
    if isinstance(step, str):
        return isinstance(value, dict) and step in value
    return isinstance(value, list | str) and 0 <= step < len(value)
