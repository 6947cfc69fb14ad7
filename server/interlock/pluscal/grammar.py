"""The tree-sitter grammar of TLA+, and the text that it is given."""

import ctypes
import re
from bisect import bisect_right
from itertools import accumulate

import tree_sitter_tlaplus
from tree_sitter import Language, LogType, Node, Parser

from interlock.core import Source, Span
from interlock.pluscal.plain import blank, without_strings

# What the PlusCal translator accepts and the grammar does not. Each means nothing.
_TOLERATED = re.compile(
    r";(?=\s*(?:else|or)\b)|\bdefine\s*\{\s*\}\s*;?|\bvariables?(?=\s*(?:\{|(?:define|macro|procedure|fair|process)\b))"
)
_PARSER_POSITION = re.compile(r"row:(\d+), col:(\d+)")
_MOST_LOGGED = 200_000


def _load() -> Language:
    # The binding hands over a bare pointer, which tree-sitter now wants in a capsule.
    prototype = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)
    new_capsule = prototype(("PyCapsule_New", ctypes.pythonapi))
    return Language(new_capsule(tree_sitter_tlaplus.language(), _CAPSULE_NAME, None))


_CAPSULE_NAME = b"tree_sitter.Language"
_LANGUAGE = _load()


class ParserInput:
    """Plain text as the grammar needs it, and the way back to the source.

    It is ASCII, so bytes are characters. Tabs are expanded as TLC expands them, since the
    columns of bulleted lists carry meaning.
    """

    def __init__(self, source: Source, plain: str) -> None:
        self.source = source
        code = _TOLERATED.sub(lambda found: blank(found.group()), without_strings(plain))
        self.code = code.encode("ascii", "replace").decode().replace("\0", "?").expandtabs(8)
        self._ends = list(accumulate(_widths(code))) if "\t" in code else None

    def span(self, start: int, end: int) -> Span:
        if self._ends is None:
            return Span(self.source, start, end)
        return Span(self.source, bisect_right(self._ends, start), bisect_right(self._ends, end))

    def span_of(self, node: Node) -> Span:
        return self.span(*node.byte_range)


def _widths(code: str) -> list[int]:
    widths, column = [], 0
    for character in code:
        widths.append(8 - column % 8 if character == "\t" else 1)
        column = 0 if character == "\n" else column + widths[-1]
    return widths


def parse(code: str) -> Node:
    return Parser(_LANGUAGE).parse(code.encode()).root_node


def first_error(code: str) -> int | None:
    """The end of the last token that fits the grammar, or None if they all do.

    A recovered tree does not tell: one slip can turn the whole algorithm into an error node.
    The parser's log does, when it first has to resume.
    """
    root = parse(code)
    if not root.has_error:
        return None
    log: list[str] = []
    if len(code) <= _MOST_LOGGED:
        parser = Parser(_LANGUAGE)
        parser.logger = lambda kind, line: log.append(line) if kind is LogType.PARSE else None
        parser.parse(code.encode())
    furthest = (0, 0)
    for line in log:
        if line.startswith("process version") and (place := _PARSER_POSITION.search(line)):
            furthest = max(furthest, (int(place[1]), int(place[2])))
        elif line.startswith(("resume version", "skip_unrecognized")):
            row, column = furthest
            return sum(len(text) + 1 for text in code.split("\n")[:row]) + column
    while inner := next((child for child in root.children if child.has_error), None):
        root = inner
    return root.start_byte
