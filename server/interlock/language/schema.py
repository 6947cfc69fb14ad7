"""The part of `ir.json`'s schema that applies at a place."""

import json
from bisect import bisect_left
from functools import cache
from importlib.resources import files
from typing import Any

from interlock.language.text.json import Item, LooseJson, Slot

Schema = dict[str, Any]


def slot_at(document: LooseJson, offset: int) -> Slot | None:
    """The slot of the last token that starts before the offset."""
    index = bisect_left(document.slots, offset, key=lambda slot: slot.span.start)
    return document.slots[index - 1] if index else None


def keys_of(container: Item) -> dict[str, Schema]:
    return dict(_schema_of(container).get("properties", {}))


def value_schema(container: Item, key: Item | None) -> Schema:
    if container.opener == "[":
        return dict(_schema_of(container).get("items", {}))
    return keys_of(container).get(key.text, {}) if key else {}


def _schema_of(item: Item) -> Schema:
    return value_schema(item.parent, item.key) if item.parent else _root()


@cache
def _root() -> Schema:
    return dict(json.loads(files("interlock.topology").joinpath("ir.schema.json").read_bytes()))
