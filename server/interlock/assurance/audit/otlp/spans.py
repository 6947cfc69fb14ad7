"""One span of OTLP JSON, with its attributes as plain values."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from interlock.runtime.recording import as_recorded

_T = TypeVar("_T")

_WANTED = ("gen_ai.", "interlock.", "error.type", "service.name", "tool_arguments", "tool_response")
_HEX = re.compile(r"[0-9A-Fa-f]*")
_REMOTE_PARENT = 0x200
_ERROR = (2, "2", "STATUS_CODE_ERROR")


class ShapeError(ValueError):
    """Its text ends a sentence about the span."""


@dataclass(frozen=True, slots=True, eq=False)
class Place:
    offset: int
    line: int
    column: int


@dataclass(frozen=True, slots=True, eq=False)
class OtlpSpan:
    trace: str
    id: str
    parent: str
    has_local_parent: bool
    """False if it has none, or says that its parent is another process's."""
    name: str
    start: int
    end: int
    """In nanoseconds."""
    attributes: Mapping[str, Any]
    """Only those that an audit may read."""
    resource: Mapping[str, Any]
    links: tuple[str, ...]
    """The spans of the same trace that it links to."""
    error: str | None
    """What it failed with, if it did."""
    place: Place

    def text(self, *names: str) -> str:
        """The first of these attributes that it has."""
        return next((str(value) for name in names if (value := self.attributes.get(name))), "")

    def content(self, *names: str) -> Any:
        """The same, for a value that may have been written as JSON text. None if it has none."""
        value = next((self.attributes[name] for name in names if name in self.attributes), None)
        return parsed(value)


def parsed(value: Any) -> Any:
    if isinstance(value, str):
        try:
            return as_recorded(json.loads(value))
        except (ValueError, RecursionError):
            return value
    return value


def span_of(fields: object, resource: Mapping[str, Any], place: Place) -> OtlpSpan:
    """Raises `ShapeError`."""
    if not isinstance(fields, dict):
        raise ShapeError("is not an object")
    for name in ("traceId", "spanId", "startTimeUnixNano", "endTimeUnixNano"):
        if fields.get(name) in (None, "", 0, "0"):
            raise ShapeError(f"has no {name}")
    trace, start = _id(fields, "traceId"), _time(fields, "startTimeUnixNano")
    attributes, status = _in_events(fields) | attributes_of(fields), _field(fields, "status", dict)
    links = (each for each in _objects(fields, "links") if _id(each, "traceId") == trace)
    parent, flags = _id(fields, "parentSpanId"), fields.get("flags")
    has_failed = status.get("code") in _ERROR or "error.type" in attributes
    error = ": ".join(str(each) for each in (attributes.get("error.type"), status.get("message")) if each)
    return OtlpSpan(
        trace,
        _id(fields, "spanId"),
        parent,
        bool(parent) and not (flags and _number(int, fields, "flags") & _REMOTE_PARENT),
        _field(fields, "name", str),
        start,
        max(start, _time(fields, "endTimeUnixNano")),
        attributes,
        resource,
        tuple(_id(link, "spanId") for link in links),
        error if has_failed else None,
        place,
    )


def attributes_of(fields: Mapping[str, Any], wanted: tuple[str, ...] = _WANTED) -> dict[str, Any]:
    pairs = ((_field(each, "key", str), each) for each in _objects(fields, "attributes"))
    return {key: _value(_field(each, "value", dict)) for key, each in pairs if key.startswith(wanted)}


def _in_events(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Content may be in a span's events. The last message of each older kind goes under the event's name."""
    found: dict[str, Any] = {}
    for event in _objects(fields, "events"):
        if (name := _field(event, "name", str)).startswith("gen_ai."):
            found |= attributes_of(event)
            message = attributes_of(event, ("content", "message"))
            found[name] = message.get("content", message.get("message"))
    return found


def _value(held: Mapping[str, Any]) -> Any:
    """Of an `AnyValue`."""
    match held:
        case {"stringValue": str(value)} | {"boolValue": bool(value)} | {"bytesValue": str(value)}:
            return value
        case {"intValue": _}:
            return _number(int, held, "intValue")
        case {"doubleValue": given}:
            # JSON, and so a contract, has no infinity.
            return number if math.isfinite(number := _number(float, held, "doubleValue")) else str(given)
        case {"arrayValue": dict(array)}:
            return [_value(each) for each in _objects(array, "values")]
        case {"kvlistValue": dict(pairs)}:
            entries = _objects(pairs, "values")
            return {_field(each, "key", str): _value(_field(each, "value", dict)) for each in entries}
    if any(value is not None for value in held.values()):
        raise ShapeError(f"has a wrong value for {next(iter(held))}")
    return None


def _id(fields: Mapping[str, Any], name: str) -> str:
    """Hexadecimal in either case. Protobuf's own JSON has base64, which serves as well."""
    given = _field(fields, name, str)
    if _HEX.fullmatch(given):
        return given.lower() if given.strip("0") else ""
    return given


def _time(fields: Mapping[str, Any], name: str) -> int:
    return int(_number(int, fields, name))


def _number(kind: type[int] | type[float], fields: Mapping[str, Any], name: str) -> Any:
    """A number of 64 bits is written as text."""
    try:
        return kind(fields[name])
    except (TypeError, ValueError, OverflowError):
        raise ShapeError(f"has a wrong value for {name}") from None


def _objects(fields: Mapping[str, Any], name: str) -> list[dict[str, Any]]:
    entries = _field(fields, name, list)
    if not all(isinstance(each, dict) for each in entries):
        raise ShapeError(f"has a wrong value for {name}")
    return entries


def _field(fields: Mapping[str, Any], name: str, kind: type[_T]) -> _T:
    """One that is left out, or null, is empty."""
    value = fields.get(name)
    if value is None:
        return kind()
    if not isinstance(value, kind):
        raise ShapeError(f"has a wrong value for {name}")
    return value
