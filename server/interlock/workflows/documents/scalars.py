"""Where each character of a string is written, behind the escapes and folded lines of JSON and YAML."""

import re
from functools import lru_cache

from interlock.core import Span
from interlock.workflows.documents.tree import Tree

_SURROGATE_PAIR = r"\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w"
_DOUBLE_QUOTED = re.compile(
    rf"(?P<fold>\\(?:\r\n?|\n)[ \t]*)|{_SURROGATE_PAIR}|\\(?:x\w{{2}}|u\w{{4}}|U\w{{8}}|.)|.", re.DOTALL
)
_SINGLE_QUOTED = re.compile(r"''|.", re.DOTALL)
_CHARACTER = re.compile(r".", re.DOTALL)
_BLOCK_HEADER = re.compile(r"[|>][^\r\n]*")
_BLANK = " \t\r\n"


def content(scalar: Tree) -> Span:
    """A scalar without its quotes, or the header of its block."""
    span = scalar.span
    if span.text.startswith(("'", '"')):
        return scalar.inner
    header = _BLOCK_HEADER.match(span.text)
    return span.source.span(span.start + header.end(), span.end) if header else span


def locate(string: Tree, start: int, end: int) -> Span:
    """Where `string.value[start:end]` is written."""
    body, places = _layout(string.span, string.value)
    if places is not None:
        first = places[start][0] if start < len(places) else places[-1][1] if places else 0
        start, end = first, places[end - 1][1] if end > start else first
    return body.source.span(body.start + start, body.start + end)


@lru_cache(maxsize=8)
def _layout(span: Span, value: str) -> tuple[Span, list[tuple[int, int]] | None]:
    """The content, and the place of each character in it, unless it is written just as it reads."""
    body = content(Tree(span, value))
    return body, None if body.text == value else _places(body.text, span.text[0], value)


def _places(written: str, style: str, value: str) -> list[tuple[int, int]]:
    """Only white space is ever added or dropped, so the other characters pair up in order."""
    unit = {'"': _DOUBLE_QUOTED, "'": _SINGLE_QUOTED}.get(style, _CHARACTER)
    if style == '"' and "\n" not in written and "\r" not in written:
        return [each.span() for each in unit.finditer(written)]
    units = [each for each in unit.finditer(written) if not each.lastgroup]
    places: list[tuple[int, int]] = []
    at = 0
    for character in value:
        # Indentation is passed over, but not the line break that a space stands for.
        while at < len(units) and units[at][0] in _BLANK and not _stands_for(units[at][0], character):
            at += 1
        if at < len(units) and (character not in _BLANK or units[at][0][0] in f"{_BLANK}\\"):
            places.append(units[at].span())
            at += 1
        else:
            end = places[-1][1] if places else 0
            places.append((end, end))
    return places


def _stands_for(written: str, character: str) -> bool:
    return written == character or (written == "\n" and character == " ")
