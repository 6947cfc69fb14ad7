"""The protocol's values as an agent sees them, which is as JSON."""

import json
from typing import Any

from interlock.semantics import Value
from interlock.semantics.values import TRUE, Bool, Function, ModelValue, ordered, truth


def to_json(value: Value) -> Any:
    match value:
        case Bool():
            return value is TRUE
        case ModelValue(name=name):
            return name
        case tuple():
            return list(map(to_json, value))
        case frozenset():
            return list(map(to_json, ordered(value)))
        case Function(table=table):
            return {as_option(key): to_json(table[key]) for key in ordered(table)}
    return value


def from_json(data: Any) -> Value:
    """Raises `ValueError` for a null or a fraction, which TLA+ does not have."""
    match data:
        case bool():
            return truth(data)
        case int():
            return data
        case str():
            return str(data)  # A mask must leave its real value behind.
        case list():
            return tuple(map(from_json, data))
        case dict():
            return Function({key: from_json(each) for key, each in data.items()}) if data else ()
    raise ValueError("it may hold strings, whole numbers, booleans, lists and objects")


def as_option(value: Value) -> str:
    return value if isinstance(value, str) else json.dumps(to_json(value), ensure_ascii=False)
