"""How a new value is written, in JSON or in YAML."""

import json
import re
from collections.abc import Iterator
from typing import Any

from interlock.workflows.documents import yamlscalars

# JSON lets these stand bare. YAML refuses them or takes them for line breaks, and UTF-8 has no surrogates.
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")
_PLAIN = re.compile(r"[A-Za-z_](?:[\w ./-]*[\w./-])?")
_BREAKS = re.compile(r"\n+")


def as_json(value: object, indent: str | None = None, separators: tuple[str, str] | None = None) -> str:
    """It is also YAML's flow style."""
    text = json.dumps(value, ensure_ascii=False, indent=indent, separators=separators)
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def as_yaml(value: object) -> str:
    """On one line."""
    if not isinstance(value, str) or not value.isprintable():
        return as_json(value)
    if _PLAIN.fullmatch(value) and yamlscalars.plain(value) == value:
        return value
    return "'" + value.replace("'", "''") + "'"


def block_lines(container: dict[str, Any] | list[Any]) -> Iterator[str]:
    """YAML's block style, flush left."""
    if isinstance(container, list):
        for item in container:
            first, *rest = block_lines(item) if _has_parts(item) else [as_yaml(item)]
            yield from (f"- {first}", *(f"  {line}" for line in rest))
        return
    for key, value in container.items():
        if _has_parts(value):
            yield f"{as_yaml(key)}:"
            yield from (line if isinstance(value, list) else f"  {line}" for line in block_lines(value))
        else:
            yield f"{as_yaml(key)}: {as_yaml(value)}"


def within(style: str, text: str, newline: str, indent: str) -> str:
    """`text` as a part of a scalar that begins with the character `style`. Not every style can hold it."""
    if style == '"':
        return as_json(text)[1:-1]
    folded = style != "|"
    text = text.replace("'", "''") if style == "'" else text
    return _BREAKS.sub(lambda breaks: newline * (len(breaks[0]) + folded) + indent, text)


def _has_parts(value: object) -> bool:
    return isinstance(value, dict | list) and bool(value)
