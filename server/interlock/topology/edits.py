"""Edits to `ir.json` that keep the user's layout."""

import json
import re

from interlock.core import Edit, Source, Span
from interlock.topology.jsontree import Node, parse_json
from interlock.topology.model import Channel, Resource, Topology

_REST_OF_LINE = re.compile(r"\s*(,?)\s*(?://.*|/\*.*\*/\s*)?")


def mark_consumable(topology: Topology, counter: Resource) -> Edit:
    config = parse_json(topology.source).at(["resources", topology.resources.index(counter), "config"])
    if present := config.get("consumable"):
        return Edit(present.span, "true")
    return _appended(config, '"consumable": true')


def add_label(topology: Topology, channel: Channel, label: str) -> Edit:
    labels = parse_json(topology.source).at(["channels", topology.channels.index(channel), "labels"])
    return _appended(labels, json.dumps(label, ensure_ascii=False))


def add_entry(source: Source, section: str, entry: dict[str, object]) -> Edit:
    """Adds an entry to a list such as `agents`, written like its neighbours. The file must fit the schema."""
    root = parse_json(source)
    if section not in root.value:
        return _appended(root, f'"{section}": [{{ {json.dumps(entry, ensure_ascii=False)[1:-1]} }}]')
    model = (root.entries(section) or root.entries("agents"))[-1]
    if model.span.line == model.span.after.line:
        text = json.dumps(entry, ensure_ascii=False)
        return _appended(root[section], f"{{ {text[1:-1]} }}" if model.inner.text.startswith(" ") else text)
    step = _indent(model.children[-1].member).removeprefix(_indent(model.span)) or "  "
    text = json.dumps(entry, ensure_ascii=False, indent=step)
    if not root[section].children:
        text = f"\n{text}".replace("\n", f"\n{step}") + "\n"
    return _appended(root[section], text)


def _appended(container: Node, text: str) -> Edit:
    source = container.span.source
    last = container.children[-1].member if container.children else container.inner.before
    newline = source.newline + _indent(last)
    text = text.replace("\n", newline)
    if not container.children:
        return Edit(last, text)
    if last.column - 1 > len(_indent(last)):
        return Edit(last.after, f", {text}")
    # A comment beside the last item stays beside it.
    rest = source.span(last.end, source.line(last.after.line).end)
    if not (found := _REST_OF_LINE.fullmatch(rest.text)):
        return Edit(last.after, f",{newline}{text}")
    return Edit(rest, f"{'' if found[1] else ','}{rest.text}{newline}{text}{found[1]}")


def _indent(span: Span) -> str:
    line = span.source.line(span.line).text
    return line[: len(line) - len(line.lstrip(" \t"))]
