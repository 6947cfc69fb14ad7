"""The part of `ir.json`'s schema that applies at a place."""

import json
from bisect import bisect_left
from functools import cache
from importlib.resources import files
from typing import Any

from interlock.language.text.json import Item, LooseJson, Slot
from interlock.language.vocabulary import EFFECTS
from interlock.topology.model import ANOMALIES

Schema = dict[str, Any]

_MEANINGS: dict[str, str] = {effect.value: meaning for effect, meaning in EFFECTS.items()}
_MEANINGS |= {code.value: f"{code.summary}." for code in ANOMALIES}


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


def choices_of(schema: Schema) -> dict[str, str]:
    """The strings that a value must be one of, with what they mean where their key does not say."""
    return {choice: _MEANINGS.get(choice, "") for choice in schema.get("enum", ())}


def _schema_of(item: Item) -> Schema:
    return value_schema(item.parent, item.key) if item.parent else _root()


@cache
def _root() -> Schema:
    return dict(json.loads(files("interlock.topology").joinpath("ir.schema.json").read_bytes()))
