"""n8n's ways to reach data from JavaScript, such as `$json`, `$input.first()` and `$('Name').item`."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import Enum, auto

from interlock.workflows.model import EVERY, FieldPath, Pick, Usage, ValueType

Range = tuple[int, int]

_PICKS = {"first": Pick.FIRST, "last": Pick.LAST, "all": Pick.ALL, "itemMatching": Pick.ALL}


class Level(Enum):
    NODES = auto()
    """`$node`."""
    NODE = auto()
    ITEMS = auto()
    ITEM = auto()
    DATA = auto()
    """An item's `json`, or something in it."""


@dataclass(frozen=True, slots=True)
class Handle:
    """What an expression stands for."""

    level: Level
    node: str | None = None
    node_range: Range | None = None
    pick: Pick = Pick.PAIRED
    path: FieldPath = ()
    steps: tuple[Range, ...] = ()
    parsed: FieldPath | None = None
    parsed_range: Range | None = None
    """The text that is parsed."""
    range: Range = (0, 0)
    is_tested: bool = False
    is_unsure: bool = False
    """The code that reads it may not run, or not for every item."""
    is_bound: bool = False
    """It is only given a name here."""
    is_reordered: bool = False
    """It is a list whose indices are no longer those of the data."""
    expects: ValueType | None = None
    usage: Usage | None = None

    @property
    def identity(self) -> tuple[str | None, FieldPath]:
        return self.node, self.path if self.parsed is None else (*self.path, "", *self.parsed)

    def is_within(self, other: Handle) -> bool:
        (node, path), (other_node, prefix) = self.identity, other.identity
        is_part = other.level is Level.NODE or bool(prefix)
        return is_part and node == other_node and path[: len(prefix)] == prefix

    def member(self, step: str | int, at: Range) -> Handle | None:
        match self.level, step:
            case Level.NODES, str():
                return Handle(Level.ITEM, step, at, Pick.PARALLEL)
            case Level.NODE, "item":
                return replace(self, level=Level.ITEM, pick=self.pick if self.node is None else Pick.PAIRED)
            case Level.ITEMS, int() if step or self.is_reordered:
                return replace(self, level=Level.ITEM, is_unsure=True)
            case Level.ITEMS, 0:
                return replace(self, level=Level.ITEM, pick=Pick.FIRST)
            case Level.ITEM, "json":
                return replace(self, level=Level.DATA)
            case Level.DATA, _ if self.parsed is not None:
                return replace(self, parsed=(*self.parsed, step))
            case Level.DATA, _:
                return replace(self, path=(*self.path, step), steps=(*self.steps, at), is_reordered=False)
        return None

    def element(self) -> Handle | None:
        """What a loop over it holds in each round."""
        if self.level is Level.ITEMS:
            return replace(self, level=Level.ITEM)
        return self.member(EVERY, (self.range[1], self.range[1])) if self.level is Level.DATA else None

    def picked(self, method: str) -> Handle | None:
        if method not in _PICKS:
            return None
        level = Level.ITEMS if method == "all" else Level.ITEM
        return replace(self, level=level, pick=_PICKS[method], is_unsure=method == "itemMatching")


def roots(*, has_item: bool) -> dict[str, Handle]:
    """Code that runs once for all items finds the first of them in `$json`."""
    pick = Pick.PAIRED if has_item else Pick.FIRST
    return {
        "$json": Handle(Level.DATA, pick=pick),
        "$input": Handle(Level.NODE, pick=pick),
        "$node": Handle(Level.NODES),
        "item" if has_item else "items": Handle(Level.ITEM)
        if has_item
        else Handle(Level.ITEMS, pick=Pick.ALL),
    }
