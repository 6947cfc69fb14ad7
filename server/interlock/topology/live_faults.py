"""Reads what the `faults` keys say of the faults that befall running agents."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from interlock.topology.faults import DEFAULT_COST
from interlock.topology.jsontree import Node


class LiveKind(StrEnum):
    TIMEOUT = "timeout"
    ERROR = "error"
    DELAY = "delay"
    DROPPED_REPLY = "dropped_reply"
    MALFORMED_REPLY = "malformed_reply"
    STALE_DATA = "stale_data"
    REWORDED_TASK = "reworded_task"
    DISTRACTING_TEXT = "distracting_text"
    PLANTED_INSTRUCTION = "planted_instruction"


class Boundary(StrEnum):
    """Where something comes in to an agent."""

    TOOL = "tool"
    STORE = "store"
    CONTENT = "content"
    TASK = "task"


@dataclass(frozen=True, slots=True)
class LiveFaults:
    costs: Mapping[str, int] = field(default_factory=dict)
    """By kind. A fault that is ruled out has 0."""
    own_costs: Mapping[tuple[str, str], Mapping[str, int]] = field(default_factory=dict)
    """By boundary and target. These win."""
    texts: Mapping[str, list[str]] = field(default_factory=dict)

    def cost(self, kind: str, boundary: str, target: str) -> int:
        return self.own_costs.get((boundary, target), {}).get(kind, self.costs.get(kind, DEFAULT_COST))


def read_live_faults(root: Node) -> LiveFaults:
    given = root.value.get("faults", {})
    own = {(Boundary.CONTENT.value, ""): _costs(given.get("content", {}))}
    for boundary in (Boundary.TOOL, Boundary.STORE):
        for entry in root.entries(f"{boundary}s"):
            own[boundary.value, entry["id"].value] = _costs(entry.value.get("faults", {}))
    return LiveFaults(_costs(given), own, given.get("texts", {}))


def _costs(faults: Mapping[str, int]) -> dict[str, int]:
    return {kind.value: int(faults[kind]) for kind in LiveKind if kind in faults}
