"""Applies the JSON Schema, and says in plain English what does not fit it."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from interlock.core import Code, Edit, Finding, Fix, listed, unknown_name
from interlock.topology.jsonsyntax import quoted
from interlock.topology.jsontree import Node

if TYPE_CHECKING:
    from jsonschema.protocols import Validator

_Schema = dict[str, Any]
_Path = Sequence[str | int]

_TYPES = {"object": "an object", "array": "a list", "string": "a string", "boolean": "true or false"}
_ITEMS = {
    "agents": "agent",
    "resources": "resource",
    "channels": "channel",
    "stores": "store",
    "tools": "tool",
    "contracts": "contract",
    "policies": "rule",
}
_NEEDED = {
    "agents": "agent",
    "from": "agent",
    "to": "agent",
    "labels": "label",
    "tools": "tool",
    "breaks": "contract",
}
# Keys that people write for ours, and that are spelled too differently to be a near miss.
_SYNONYMS = {
    "name": "id",
    "kind": "type",
    "sender": "from",
    "source": "from",
    "receiver": "to",
    "target": "to",
    "loss": "drop",
    "lose": "drop",
    "reorder": "overtake",
    "value": "initial",
    "default": "initial",
    "memory": "stores",
    "anomalies": "must_exclude",
    "idempotent": "effect",
    "at_most_once": "effect",
    "if": "when",
    "assert": "require",
    "after": "preceded_by",
    "eventually": "followed_by",
    "per": "key",
}
_KINDS = {"mutex": "Lock", "semaphore": "Counter", "pool": "Counter"}


def shape_findings(root: Node) -> Iterator[Finding]:
    explained = set()
    for error in _validator().iter_errors(root.value):
        path = tuple(error.absolute_path)
        # One mistake can break several keywords, so each value is explained once, as a whole.
        if path not in explained and isinstance(error.schema, dict):
            explained.add(path)
            node = root.at(path)
            if isinstance(node.value, dict) and "properties" in error.schema:
                yield from _wrong_keys(node, error.schema, path)
            else:
                yield _wrong_value(node, error.schema, path, too_short=error.validator != "type")


@cache
def _validator() -> Validator:
    from jsonschema import Draft7Validator  # Slow to import, and most importers want only the model.

    return Draft7Validator(json.loads(Path(__file__).with_name("ir.schema.json").read_bytes()))


def _wrong_keys(node: Node, schema: _Schema, path: _Path) -> Iterator[Finding]:
    absent = [key for key in schema["properties"] if key not in node.value]
    for child in node.children:
        key = child.key
        if key is None or key.value in schema["properties"]:
            continue
        if key.value in ("initial", "initial_value") and node.value.get("type") == "Counter":
            message = 'a Counter\'s initial value belongs in "config"'
            detail = 'write "config": {"initial": ...}'
            yield Finding(Code.SCHEMA, message, key.inner, detail, fixes=_move_into_config(node, child))
            continue
        finding = unknown_name(
            Code.SCHEMA,
            f"{_subject(path)} cannot have the key {quoted(key.value)}",
            key.inner,
            absent,
            name=_SYNONYMS.get(key.value, key.value),
            detail=f"its keys are {listed(map(quoted, schema['properties']))}",
        )
        # A misspelled key is not also a missing one.
        absent = [each for each in absent if not finding.fixes or each != finding.fixes[0].edits[0].text]
        yield finding
    for missing in absent:
        if missing in schema.get("required", ()):
            brace = node.span.before.to(node.inner.before)
            detail = schema["properties"][missing]["description"]
            yield Finding(Code.SCHEMA, f"{_subject(path)} needs the key {quoted(missing)}", brace, detail)


def _move_into_config(counter: Node, initial: Node) -> tuple[Fix, ...]:
    member = f'"initial": {initial.span.text}'
    config = counter.get("config")
    if config is None:
        edits = [Edit(initial.member, f'"config": {{ {member} }}')]
    elif config.value == {}:
        edits = [Edit(config.inner.before, member), *counter.removal(initial)]
    else:
        return ()
    return (Fix('Move it into "config"', tuple(edits)),)


def _wrong_value(node: Node, schema: _Schema, path: _Path, *, too_short: bool) -> Finding:
    subject = _subject(path)
    if "enum" in schema:
        message = f"{subject} must be {listed(map(quoted, schema['enum']), 'or')}, not {_described(node)}"
        if not isinstance(node.value, str):
            return Finding(Code.SCHEMA, message, node.span)
        # "once" is part of "at-most-once", though it is spelt more like "none", which means the opposite.
        meant = [each for each in schema["enum"] if node.value in each.split("-")] or schema["enum"]
        return unknown_name(
            Code.SCHEMA, message, node.inner, meant, name=_KINDS.get(node.value.lower(), node.value)
        )
    if "const" in schema:
        wanted = json.dumps(schema["const"])
    elif "integer" in schema["type"] and "string" not in schema["type"]:
        wanted = f"a whole number from {schema['minimum']} to {schema['maximum']:,}"
        wanted += " or false" if "boolean" in schema["type"] else ""
    elif "integer" in schema["type"]:
        wanted = f"a string, a whole number within {schema['maximum']:,}, true, false or a list of strings"
    elif too_short:
        need = f"needs at least one {_NEEDED[str(path[-1])]}" if node.value == [] else "cannot be empty"
        return Finding(Code.SCHEMA, f"{subject} {need}", node.span)
    else:
        types = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
        wanted = listed((_TYPES[each] for each in types), "or")
    message = f"{subject} must be {wanted}, not {_described(node)}"
    return Finding(Code.SCHEMA, message, node.span, fixes=_retyped(node, schema))


def _retyped(node: Node, schema: _Schema) -> tuple[Fix, ...]:
    """A fix for a string that says the right thing in the wrong form."""
    if not isinstance(node.value, str):
        return ()
    if schema["type"] == "array" and schema["items"]["type"] == "string":
        title, text = "Put it in a list", f"[{node.span.text}]"
    elif schema.get("required") == ["id"]:
        title, text = "Make it the id of an object", f'{{ "id": {node.span.text} }}'
    elif "integer" in schema["type"] and node.value.isdecimal() and len(node.value) < 10:
        title, text = "Remove the quotes", str(int(node.value))
    else:
        return ()
    return (Fix(title, (Edit(node.span, text),)),)


def _subject(path: _Path) -> str:
    match path:
        case [str(key), int()] if key in _ITEMS:
            return f"this {_ITEMS[key]}"
        case [*_, str(key), int()]:
            return f"each entry of {quoted(key)}"
        case [*_, str(key)]:
            return quoted(key)
        case _:
            return "the topology"


def _described(node: Node) -> str:
    match node.value:
        case dict():
            return "an object"
        case list():
            return "a list"
        case str(text):
            return quoted(text)
        case _:
            return node.span.text if len(node.span.text) <= 30 else "such a long number"
