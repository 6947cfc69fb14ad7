"""From the text of `ir.json` to a typed model with spans."""

from interlock.topology.contracts import Contract, ContractKind
from interlock.topology.edits import add_entry, add_label, mark_consumable
from interlock.topology.formula import Formula
from interlock.topology.model import (
    Agent,
    Channel,
    Effect,
    Resource,
    ResourceKind,
    Store,
    Tool,
    Topology,
    tla_name,
)
from interlock.topology.reader import looks_like_topology, read_topology

__all__ = [
    "Agent",
    "Channel",
    "Contract",
    "ContractKind",
    "Effect",
    "Formula",
    "Resource",
    "ResourceKind",
    "Store",
    "Tool",
    "Topology",
    "add_entry",
    "add_label",
    "looks_like_topology",
    "mark_consumable",
    "read_topology",
    "tla_name",
]
