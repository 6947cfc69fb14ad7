"""An expression inside a JSON string, where the text that is meant and the text that is written differ."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from interlock.core import Span
from interlock.topology.jsontree import Node

_CHARACTER = re.compile(r"\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|\\u\w{4}|\\.|.", re.DOTALL)


@dataclass(frozen=True)
class Formula:
    text: str
    """With JSON's escapes undone."""
    span: Span
    """What stands between the quotes."""

    @classmethod
    def of(cls, node: Node | None) -> Self | None:
        return cls(node.value, node.inner) if node else None

    def part(self, start: int, end: int) -> Span:
        """Where `text[start:end]` is written."""
        first, last = (self._offsets[min(each, len(self._offsets) - 1)] for each in (start, end))
        return self.span.source.span(first, last)

    def index(self, offset: int) -> int:
        """The inverse of `part`, for a place in the file."""
        return max(bisect_right(self._offsets, offset) - 1, 0)

    @cached_property
    def _offsets(self) -> list[int]:
        starts = (self.span.start + each.start() for each in _CHARACTER.finditer(self.span.text))
        return [*starts, self.span.end]
