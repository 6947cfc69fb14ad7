"""Finds the spans in a file of OTLP JSON, which is one object or several in a row, and where each stands."""

import codecs
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from interlock.assurance.audit.excerpts import LONGEST, excerpt
from interlock.assurance.audit.otlp.spans import OtlpSpan, Place, ShapeError, attributes_of, span_of
from interlock.core import Span
from interlock.runtime.recording.errors import refusal

_LEVELS = (("resourceSpans", "batches"), ("scopeSpans", "instrumentationLibrarySpans"), ("spans",))
"""The keys that lead down to the spans, with their older names."""
_BLANK = re.compile(r"\s*")
_NAME = re.compile(r'"name"\s*:\s*("(?:[^"\\]|\\.)*")')
_DECODER = json.JSONDecoder()
_LONGEST_WORD = len(r"\ud83d\ude0")
"""Text that breaks off within a word or an escape fails where that begins."""


class SpanFile:
    """Raises `FindingError` for text that is not OTLP JSON, unless it only breaks off."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.torn: Place | None = None
        """Where the text breaks off."""
        try:
            data = path.read_bytes()
            # Not as the last piece, since the file may end within a character.
            self._text = codecs.getincrementaldecoder(json.detect_encoding(data))().decode(data)
        except UnicodeError:
            raise refusal(path, "is not UTF-8 text", "OTLP JSON is UTF-8") from None
        except OSError as error:
            raise refusal(path, f"cannot be read: {error.strerror}", "check its permissions") from None
        self._at, self._place = 0, Place(0, 1, 1)

    def __iter__(self) -> Iterator[OtlpSpan]:
        try:
            while following := self._peek():
                for _ in self._items() if following == "[" else range(1):
                    yield from self._level(0, {})
        except json.JSONDecodeError as error:
            rest = len(self._text.rstrip()) - error.pos
            if rest > _LONGEST_WORD and not error.msg.startswith("Unterminated"):
                problem = f"is damaged: line {error.lineno}, column {error.colno} is not OTLP JSON"
                raise refusal(self.path, problem, error.msg.removesuffix(" at").lower()) from None
            self.torn = self._place_of(max(min(error.pos, error.pos + rest - 1), self._place.offset))
        except (RecursionError, ValueError) as error:
            what = error if isinstance(error, ShapeError) else "is nested too deep, or has too long a number"
            place = self._place
            problem = f"is damaged: the object at line {place.line}, column {place.column} {what}"
            raise refusal(self.path, problem, "export the spans again, as OTLP JSON") from None

    def name_of(self, span: OtlpSpan) -> Span:
        """Its name, which says more than its brace does."""
        offset = span.place.offset
        names = _NAME.finditer(self._text, offset, _DECODER.raw_decode(self._text, offset)[1])
        name = next((each for each in names if json.loads(each[1]) == span.name), None)
        return (
            self.span_at(_moved(span.place, self._text, name.start()), len(name[0]))
            if name
            else self.span_at(span.place)
        )

    def span_at(self, place: Place, marked: int = 1) -> Span:
        text = self._text[place.offset : place.offset + LONGEST]
        return excerpt(self.path.name, text, place.line, place.column, marked)

    def _level(self, depth: int, resource: dict[str, Any]) -> Iterator[OtlpSpan]:
        if depth == len(_LEVELS):
            self._peek()
            place = self._place_of(self._at)
            yield span_of(self._value(), resource, place)
            return
        for key in self._keys():
            if key in _LEVELS[depth] and self._peek() == "[":
                for _ in self._items():
                    yield from self._level(depth + 1, resource if depth else {})
                continue
            self._place_of(self._at)
            value = self._value()
            if key == "resource" and isinstance(value, dict):
                resource.update(attributes_of(value))  # In place, since it may follow its spans.
            elif key in _LEVELS[depth] and value is not None:
                raise ShapeError(f"has a wrong value for {key}")

    def _keys(self) -> Iterator[Any]:
        """The caller reads the value of each."""
        for _ in self._items("{}"):
            key = self._value()
            self._take(":")
            yield key

    def _items(self, brackets: str = "[]") -> Iterator[None]:
        """The caller reads an item each time."""
        self._take(brackets[0])
        if self._peek() != brackets[1]:
            yield
        while self._peek() != brackets[1]:
            self._take(",")
            yield
        self._at += 1

    def _value(self) -> Any:
        self._peek()
        value, self._at = _DECODER.raw_decode(self._text, self._at)
        return value

    def _take(self, sign: str) -> None:
        if self._peek() != sign:
            raise json.JSONDecodeError(f"Expecting '{sign}'", self._text, self._at)
        self._at += 1

    def _peek(self) -> str:
        blank = _BLANK.match(self._text, self._at)
        assert blank
        self._at = blank.end()
        return self._text[self._at : self._at + 1]

    def _place_of(self, offset: int) -> Place:
        self._place = _moved(self._place, self._text, offset)
        return self._place


def _moved(place: Place, text: str, offset: int) -> Place:
    """Counts on from a place to a later offset."""
    breaks = text.count("\n", place.offset, offset)
    line_start = text.rindex("\n", place.offset, offset) if breaks else place.offset - place.column
    return Place(offset, place.line + breaks, offset - line_start)
