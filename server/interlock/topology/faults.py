"""Reads the `faults` keys: what each fault costs a stress test, and which cannot happen."""

from collections.abc import Iterator

from interlock.core import FaultKind, Injection
from interlock.topology.jsontree import Node

DEFAULT_COST = 1
MAX_COST = 1000

_BEFALLS = {
    "channels": (FaultKind.DROP, FaultKind.DUPLICATE, FaultKind.OVERTAKE),
    "agents": (FaultKind.CRASH,),
    "tools": (FaultKind.TIMEOUT,),
}


def read_faults(root: Node) -> Iterator[Injection]:
    """Each fault that is not ruled out. An entry's own `faults` wins over the topology's."""
    for section, kinds in _BEFALLS.items():
        for entry in root.entries(section):
            costs = root.value.get("faults", {}) | entry.value.get("faults", {})
            # A timeout that is declared is a part of the protocol, and no fault.
            for kind in () if entry.value.get("may_time_out") else kinds:
                if cost := costs.get(kind, DEFAULT_COST):
                    yield Injection(kind, entry["id"].value, int(cost))
