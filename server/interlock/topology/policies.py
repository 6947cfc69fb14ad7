"""Reads the `policies` of `ir.json`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from interlock.core import Span
from interlock.topology.jsontree import Node

DEFAULT_PATIENCE = 120
MAX_PATIENCE = 7 * 24 * 3600
PATTERN_NAME = "masked"


class Action(StrEnum):
    ALLOW = "allow"
    REWRITE = "rewrite"
    BLOCK = "block"
    ESCALATE = "escalate"


class Approver(StrEnum):
    PERSON = "person"
    VERIFIER = "verifier"


@dataclass(frozen=True, slots=True)
class Mask:
    fields: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        """What its masks begin with, as `[email 12.1]` does with `email`."""
        return *map(str.casefold, self.fields), *self.kinds, *([PATTERN_NAME] if self.patterns else [])


@dataclass(frozen=True, slots=True)
class Policy:
    id: str
    span: Span = field(compare=False)
    action: Action
    tools: tuple[str, ...] = ()
    """With none, it is about every tool."""
    when: str | None = None
    breaks: tuple[str, ...] = ()
    reason: str = ""
    set: Mapping[str, Any] = field(default_factory=dict, hash=False)
    mask: Mask | None = None
    mask_reply: Mask | None = None
    to: Approver = Approver.PERSON
    timeout: int = DEFAULT_PATIENCE

    def is_about(self, tool: str) -> bool:
        return not self.tools or tool in self.tools


def read_policies(root: Node) -> Iterator[Policy]:
    """Those that are enabled."""
    for node in root.entries("policies"):
        given = node.value
        if given.get("enabled", True):
            yield Policy(
                given["id"],
                node["id"].inner,
                Action(given["action"]),
                tools=tuple(given.get("tools", ())),
                when=given.get("when"),
                breaks=tuple(given.get("breaks", ())),
                reason=given.get("reason", ""),
                set=given.get("set", {}),
                mask=_mask(given.get("mask")),
                mask_reply=_mask(given.get("mask_reply")),
                to=Approver(given.get("to", Approver.PERSON)),
                timeout=int(given.get("timeout", DEFAULT_PATIENCE)),
            )


def _mask(given: Mapping[str, list[str]] | None) -> Mask | None:
    return Mask(**{key: tuple(values) for key, values in given.items()}) if given else None
