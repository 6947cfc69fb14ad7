"""Places in a file that is too long to keep."""

from dataclasses import dataclass

from interlock.core import Source, Span

LONGEST = 2000


@dataclass(frozen=True)
class Excerpt(Source):
    """A piece of one line, whose positions are those of the whole file."""

    start: tuple[int, int]
    """The line and column at which it begins."""

    def position(self, offset: int) -> tuple[int, int]:
        return self.start[0], self.start[1] + offset

    def offset(self, line: int, column: int = 1) -> int:
        return min(max(column - self.start[1], 0), len(self.text))

    def line(self, number: int) -> Span:
        return self.span(0, len(self.text))


def excerpt(name: str, text: str, line: int, column: int = 1, marked: int | None = None) -> Span:
    """`text` is what the file has from that place on. So many characters are marked, or else all."""
    first_line = text[:LONGEST].replace("\r", "\n").partition("\n")[0].rstrip()
    return Excerpt(name, first_line, (line, column)).span(0, min(marked or LONGEST, len(first_line)))
