"""From the text of `ir.json` to a typed model with spans."""

from interlock.topology.edits import mark_consumable
from interlock.topology.model import Agent, Channel, Resource, ResourceKind, Topology, tla_name
from interlock.topology.reader import looks_like_topology, read_topology

__all__ = [
    "Agent",
    "Channel",
    "Resource",
    "ResourceKind",
    "Topology",
    "looks_like_topology",
    "mark_consumable",
    "read_topology",
    "tla_name",
]
