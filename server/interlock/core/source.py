"""A file's text, and places in it."""

from __future__ import annotations

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, pairwise

MAX_BYTES = 5_000_000
MAX_NESTING = 100

# As in LSP. `str.splitlines` also breaks at form feeds and U+2028.
_LINE_BREAK = re.compile(r"\r\n|\r|\n")


@dataclass(frozen=True)
class Source:
    """Decoded text with its line endings as the user wrote them. Offsets index `text`."""

    name: str
    text: str = field(repr=False)

    def span(self, start: int = 0, end: int | None = None) -> Span:
        return Span(self, start, start if end is None else end)

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column of an offset, both from 1."""
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1

    def offset(self, line: int, column: int = 1) -> int:
        """The inverse of `position`; a place outside the text moves to the nearest one inside."""
        whole = self.line(line)
        return min(whole.start + max(column, 1) - 1, whole.end)

    def line(self, number: int) -> Span:
        """A whole line, without its ending."""
        starts = self._line_starts
        number = min(max(number, 1), len(starts))
        start = starts[number - 1]
        end = starts[number] if number < len(starts) else len(self.text)
        return Span(self, start, start + len(self.text[start:end].rstrip("\r\n")))

    @property
    def lines(self) -> list[str]:
        """With their endings."""
        return [self.text[a:b] for a, b in pairwise([*self._line_starts, len(self.text)]) if a < b]

    @cached_property
    def newline(self) -> str:
        """The line ending that inserted text should use."""
        first = _LINE_BREAK.search(self.text)
        return first.group() if first else "\n"

    @cached_property
    def utf8(self) -> bytes:
        """What a tree-sitter parser reads: the same offsets as `text`, but in bytes."""
        return re.sub(r"\r(?!\n)", "\n", self.text).encode("utf-8", "replace")

    def byte_span(self, start: int, end: int) -> Span:
        """The span of a range of `utf8`."""
        if self.text.isascii():
            return Span(self, start, end)
        return Span(self, bisect_right(self._byte_ends, start), bisect_right(self._byte_ends, end))

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(ending.end() for ending in _LINE_BREAK.finditer(self.text))]

    @cached_property
    def _byte_ends(self) -> list[int]:
        return list(accumulate(len(character.encode("utf-8", "replace")) for character in self.text))


@dataclass(frozen=True, slots=True)
class Span:
    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def line(self) -> int:
        return self.source.position(self.start)[0]

    @property
    def column(self) -> int:
        return self.source.position(self.start)[1]

    @property
    def before(self) -> Span:
        return Span(self.source, self.start, self.start)

    @property
    def after(self) -> Span:
        return Span(self.source, self.end, self.end)

    def to(self, other: Span) -> Span:
        return Span(self.source, self.start, other.end)

    def contains(self, other: Span) -> bool:
        return self.source.name == other.source.name and self.start <= other.start and other.end <= self.end
