"""Edits to `ir.json` that keep the user's layout."""

from interlock.core import Edit
from interlock.topology.jsontree import parse_json
from interlock.topology.model import Resource, Topology


def mark_consumable(topology: Topology, counter: Resource) -> Edit:
    config = parse_json(topology.source).at(["resources", topology.resources.index(counter), "config"])
    if present := config.get("consumable"):
        return Edit(present.span, "true")
    last = config.children[-1].member
    indent = last.source.text[last.source.offset(last.line) : last.start]
    gap = last.source.newline + indent if indent.isspace() else " "
    return Edit(last.after, f',{gap}"consumable": true')
