"""Completion in `ir.json`."""

import json
from collections.abc import Iterator
from dataclasses import replace

from interlock.language.completion.formula import complete_formula
from interlock.language.completion.item import Completion, Gap
from interlock.language.index import Index
from interlock.language.rules import formula_in, section_of
from interlock.language.schema import Schema, choices_of, keys_of, slot_at, value_schema
from interlock.language.symbols import Kind
from interlock.language.text.json import Item, Slot, loose_json

_VALUE_SNIPPETS = {"string": '"$1"', "array": "[$1]", "object": "{$1}"}


def complete_topology(index: Index, offset: int) -> Iterator[Completion]:
    document = loose_json(index.workspace.topology)
    slot = slot_at(document, offset)
    if slot is None or any(each.start < offset <= each.end for each in document.comments):
        return
    if (item := slot.item) and offset <= item.span.end:
        if inside := formula_in(item):
            yield from complete_formula(index.rules, *inside, offset)
            return
        gap = Gap(item.span, bool(item.opener), item.is_closed)
    elif slot.span.text in ("{", "[", ",", ":"):
        gap = Gap(document.source.span(offset))
    else:
        return
    yield from _keys(index, slot, gap) if slot.takes_key else _values(index, slot, gap)


def _keys(index: Index, slot: Slot, gap: Gap) -> Iterator[Completion]:
    container = slot.container
    present = {key.text for key in container.keys if key is not slot.item}
    options = {key: schema for key, schema in keys_of(container).items() if key != "$schema"}
    if container.key and container.key.text == "state_tasks":
        options = {step: {"type": "string"} for steps in index.names.steps.values() for step in steps}
    has_colon = gap.span.source.text[gap.span.end :].lstrip('" \t').startswith(":")
    for key, schema in options.items():
        if key not in present:
            completion = gap.string(_literal(key), Kind.KEY, meaning=schema.get("description", ""))
            yield completion if gap.is_closed or has_colon else _with_value(completion, schema)


def _with_value(key: Completion, schema: Schema) -> Completion:
    value = _VALUE_SNIPPETS.get(str(schema["type"]), '"$1"' if "string" in schema["type"] else "$1")
    return replace(key, text=f"{key.text}: ", snippet=f"{key.text}: {value}")


def _values(index: Index, slot: Slot, gap: Gap) -> Iterator[Completion]:
    schema = value_schema(slot.container, slot.key)
    if "boolean" in schema.get("type", ()) and not gap.is_opened:
        # A fault's cost may be false, but not true.
        words = ("false",) if "not" in schema else ("true",) if "const" in schema else ("true", "false")
        yield from (gap.word(word, Kind.VALUE) for word in words)
    in_list = slot.container.opener == "["
    listed = {item.text for item in slot.container.children if in_list and item is not slot.item}
    for choice, meaning in choices_of(schema).items():
        if choice not in listed:
            yield gap.string(_literal(choice), Kind.VALUE, meaning=meaning)
    key, entry = (slot.container.key, slot.container.parent) if in_list else (slot.key, slot.container)
    if key and entry and schema:
        for text, kind in _known(index, key.text, entry, in_list):
            if text not in listed and text != gap.span.text * (key.text == "labels"):
                yield gap.string(_literal(text), kind, kind)


def _known(index: Index, key: str, entry: Item, in_list: bool) -> list[tuple[str, Kind]]:
    is_rule = section_of(entry) == "policies"
    if in_list and (key in ("guarded_tools", "untrusted_tools") or (is_rule and key == "tools")):
        return [(name, Kind.TOOL) for name in index.rules.named["tool"]]
    if key == "breaks" and in_list:
        return [(contract.name, Kind.CONTRACT) for contract in index.rules.contracts]
    if key in ("from", "to") and not is_rule:
        return [(agent.name, Kind.AGENT) for agent in index.declared.agents]
    if key == "tools" and in_list and entry.parent:
        return [(tool.name, Kind.TOOL) for tool in index.declared.tools]
    if key == "content_labels" and in_list:
        return [(label.text, Kind.MESSAGE) for label in entry.strings("labels")]
    if key == "labels" and in_list:
        return [(label, Kind.MESSAGE) for labels in index.declared.labels.values() for label in labels]
    return []


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
