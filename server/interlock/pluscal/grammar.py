"""The tree-sitter grammar of TLA+, and the text that it is given."""

import ctypes
import re
import time
from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate

import tree_sitter_tlaplus
from tree_sitter import Language, LogType, Node, Parser

from interlock.core import Source, Span
from interlock.pluscal.limits import is_safe_to_recover, refuse_oversized

_FOREIGN = re.compile(r"[^\t\n\f -~]")
_PARSER_POSITION = re.compile(r"row:(\d+), col:(\d+)")
_CHUNK = 256
_MOST_RECOVERED = 50_000
_CAPSULE_NAME = b"tree_sitter.Language"


def _load() -> Language:
    # The binding hands over a bare pointer, which tree-sitter now wants in a capsule.
    prototype = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)
    new_capsule = prototype(("PyCapsule_New", ctypes.pythonapi))
    return Language(new_capsule(tree_sitter_tlaplus.language(), _CAPSULE_NAME, None))


_LANGUAGE = _load()


class ParserInput:
    """Plain text as the grammar needs it, and the way back to the source.

    It is ASCII, so bytes are characters. Tabs are expanded as TLC expands them, since the
    columns of bulleted lists carry meaning.
    """

    def __init__(self, source: Source, code: str) -> None:
        """Raises `FindingError` if the code is not safe to parse."""
        self.source = source
        self.code = _FOREIGN.sub("?", code).expandtabs(8)
        self._ends = list(accumulate(_widths(code))) if "\t" in code else None
        refuse_oversized(self.code, self.span)

    def span(self, start: int, end: int) -> Span:
        if self._ends is None:
            return Span(self.source, start, end)
        return Span(self.source, bisect_right(self._ends, start), bisect_right(self._ends, end))

    def span_of(self, node: Node) -> Span:
        """Without the white space that some nodes take in: a bulleted list reaches to the next token."""
        start, end = node.byte_range
        if start < end and (self.code[start].isspace() or self.code[end - 1].isspace()):
            text = self.code[start:end].lstrip()
            start = end - len(text)
            end = start + len(text.rstrip())
        return self.span(start, end)


def _widths(code: str) -> list[int]:
    widths, column = [], 0
    for character in code:
        widths.append(8 - column % 8 if character == "\t" else 1)
        column = 0 if character == "\n" else column + widths[-1]
    return widths


def parse(code: str) -> Node:
    """Where going on after an error is not safe, or could take very long, the tree ends at the error."""
    if is_safe_to_recover(code):
        if len(code) <= _MOST_RECOVERED:
            return Parser(_LANGUAGE).parse(code.encode()).root_node
        if (root := _parse_briefly(code)) and not root.has_error:
            return root
    return Parser(_LANGUAGE).parse(code[: first_error(code)].encode()).root_node


def _parse_briefly(code: str) -> Node | None:
    """None if it takes so long that there is probably an error. Only a short cut: the log would tell too."""
    data, deadline = code.encode(), time.monotonic() + 0.1 + len(code) * 2e-6

    def read(offset: int, _: object) -> bytes:
        return data[offset : offset + 16 * _CHUNK] if time.monotonic() < deadline else b""

    root = Parser(_LANGUAGE).parse(read).root_node
    return root if time.monotonic() < deadline else None


@lru_cache(maxsize=1)
def first_error(code: str) -> int | None:
    """The end of the last token that fits the grammar, or None if they all do.

    A recovered tree does not tell: one slip can turn the whole algorithm into an error node.
    The parser's log does, when it first has to resume. From then on it is given no more text.
    """
    data, end = code.encode(), len(code)
    furthest, error = (0, 0), None
    read_to = 0

    def read(offset: int, _: object) -> bytes:
        nonlocal read_to
        stop = min(offset + _CHUNK, end)
        read_to = max(read_to, stop)
        return data[offset:stop]

    def log(kind: LogType, line: str) -> None:
        nonlocal furthest, error, end
        if kind is LogType.LEX or error:
            return
        if line.startswith("process version") and (place := _PARSER_POSITION.search(line)):
            furthest = max(furthest, (int(place[1]), int(place[2])))
        elif line.startswith(("resume version", "skip_unrecognized")):
            error, end = furthest, read_to

    Parser(_LANGUAGE, logger=log).parse(read)
    if error is None:
        return None
    row, column = error
    return sum(len(line) + 1 for line in code.split("\n", row)[:row]) + column
