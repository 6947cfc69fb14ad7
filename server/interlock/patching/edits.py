"""Edits as a model writes them: a line number, and the text that it expects there."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from interlock.core import Edit, Source, Span, listed

_MAX_QUOTED = 160
_NOT_TEXT = re.compile(r"[\x00-\x08\x0e-\x1f\ud800-\udfff]")

Line = Annotated[int, Field(description="The number, from 1, of the line on which `expect` begins.")]
Expected = Annotated[
    str, Field(description="The text that is there now, without line numbers: part of a line, or several.")
]


class Place(BaseModel, extra="forbid"):
    line: Line
    expect: Expected


class TextEdit(BaseModel, extra="forbid"):
    """One change. Line numbers are those of the unchanged file, and no two edits may overlap."""

    file: str = Field(description="The file's name, without a folder.")
    op: Literal["insert", "append", "replace", "remove", "swap"] = Field(
        description="insert puts `text` on new lines above the expected text, and append below it. "
        "replace puts `text` in its place, remove deletes it, and swap exchanges it with `other`. "
        "The rest of the line, such as a comment, stays."
    )
    line: Line
    expect: Expected
    text: str = Field(
        "",
        description="For insert, append and replace. Text that is not indented is indented like `line`.",
    )
    other: Place | None = Field(None, description="For swap: the second place, in the same file.")


class EditError(Exception):
    """Its text tells the edit's author what to put right."""


def numbered(source: Source) -> str:
    """The text with the line numbers that edits go by."""
    count = source.position(len(source.text.rstrip()))[0]
    return "\n".join(f"{number:>4}| {source.line(number).text}" for number in range(1, count + 1))


def located(edits: Iterable[TextEdit], sources: Collection[Source]) -> tuple[Edit, ...]:
    """The same changes as spans of `sources`, with each file's own line endings. Raises EditError."""
    by_name = {source.name: source for source in sources}
    found: list[Edit] = []
    for number, edit in enumerate(edits, 1):
        try:
            if edit.file not in by_name:
                raise EditError(f"only {listed(by_name)} can be edited, not {_shown(edit.file)}")
            found += _changes(edit, by_name[edit.file])
        except EditError as error:
            raise EditError(f"edit {number} does not apply: {error}") from None
    spans = sorted((edit.span for edit in found), key=lambda span: (span.source.name, span.start, span.end))
    for first, second in pairwise(spans):
        if first.source.name == second.source.name and second.start < first.end:
            raise EditError(f"two edits overlap at line {second.line} of {second.source.name}")
    return tuple(found)


def _changes(edit: TextEdit, source: Source) -> Iterator[Edit]:
    span = _find(edit, source)
    first, last = source.line(span.line), source.line(span.after.line)
    lead = source.text[first.start : span.start]
    if edit.op == "swap":
        if edit.other is None:
            raise EditError("a swap needs `other`")
        other = _find(edit.other, source)
        yield from (Edit(span, other.text), Edit(other, span.text))
    elif edit.op == "remove":
        yield Edit(_with_its_space(span, first, last), "")
    elif not edit.text.strip():
        raise EditError(f"{edit.op} needs `text`")
    elif stray := _NOT_TEXT.search(edit.text):
        raise EditError(f"`text` holds U+{ord(stray[0]):04X}, which has no place in a text file")
    elif edit.op == "insert":
        yield Edit(first.before, _indented(edit.text, first) + source.newline)
    elif edit.op == "append" and last.end == len(source.text):
        yield Edit(last.after, source.newline + _indented(edit.text, first))
    elif edit.op == "append":
        # At the start of the next line, so that removing this one is no overlap.
        yield Edit(source.line(last.line + 1).before, _indented(edit.text, first) + source.newline)
    elif lead.strip():
        yield Edit(span, _indented(edit.text, first).lstrip())
    else:
        yield Edit(first.to(span), _indented(edit.text, first))


def _find(place: Place | TextEdit, source: Source) -> Span:
    """Spacing may differ, since a model does not copy it reliably."""
    wanted = place.expect.strip()
    if not wanted:
        raise EditError("`expect` is empty; address a line that has text")
    pattern = r"\s+".join(map(re.escape, wanted.split()))
    pattern = r"\b" * _is_word(wanted[0]) + pattern + r"\b" * _is_word(wanted[-1])
    spans = [source.span(*match.span(1)) for match in re.finditer(f"(?=({pattern}))", source.text)]
    here = [span for span in spans if span.line == place.line]
    if len(here) == 1:
        return here[0]
    where = f"line {place.line} of {source.name}"
    if here:
        raise EditError(f"{_shown(wanted)} is on {where} more than once; quote more of the line")
    line = source.line(place.line)
    actual = f"reads {_shown(line.text.strip())}" if line.line == place.line else "does not exist"
    nearest = min((span.line for span in spans), key=lambda number: abs(number - place.line), default=None)
    hint = f"begins on line {nearest}" if nearest else "is nowhere in the file"
    raise EditError(f"{where} {actual}, and {_shown(wanted)} {hint}")


def _is_word(character: str) -> bool:
    return character.isalnum() or character == "_"


def _with_its_space(span: Span, first: Span, last: Span) -> Span:
    """Removing this leaves no empty line and no stray spaces."""
    source = span.source
    lead, rest = source.text[first.start : span.start], source.text[span.end : last.end]
    if rest.strip():
        return source.span(span.start, last.end - len(rest.lstrip()))
    if lead.strip():
        return source.span(first.start + len(lead.rstrip()), last.end)
    return source.span(first.start, max(source.line(last.line + 1).start, last.end))


def _indented(text: str, like: Span) -> str:
    """Lines that bring their own indentation keep it; a block that is flush left moves in as a whole."""
    indent = like.text[: len(like.text) - len(like.text.lstrip())]
    head, *rest = re.split(r"\r\n|\r|\n", text.rstrip().lstrip("\r\n"))
    if not head[0].isspace():
        head = indent + head
        if any(line[:1].strip() for line in rest):
            rest = [line and indent + line for line in rest]
    return like.source.newline.join([head, *rest])


def _shown(text: str) -> str:
    line = " ".join(text.split())
    return f"`{line[:_MAX_QUOTED]}...`" if len(line) > _MAX_QUOTED else f"`{line}`"
