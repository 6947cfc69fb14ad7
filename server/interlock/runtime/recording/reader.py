"""Reads a recording one record at a time, so that its length does not matter and it may still be growing."""

import codecs
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from pydantic import TypeAdapter, ValidationError

from interlock.core import MAX_NESTING, FindingError
from interlock.protocol import TOPOLOGY_FILE
from interlock.runtime.recording.errors import refusal
from interlock.runtime.recording.format import FORMAT, VERSION, Fault, Header, Record, is_deeper
from interlock.runtime.recording.lines import is_intact, is_unfinished_header

_T = TypeVar("_T", Header, Record)

COMPRESSED = b"\x1f\x8b", b"PK\x03\x04", b"\x28\xb5\x2f\xfd"
"""How gzip, zip and zstd files begin."""

_HEADER, _RECORD = TypeAdapter(Header), TypeAdapter(Record)
_SETTINGS: dict[str, Any] = {"tools": list[str], "initial": dict[str, Any], "faults": list[Fault]}
_DEEPEST = MAX_NESTING + 10  # A value, and the record around it.
_LONGEST_HEADER = 100_000_000
_MAKE_ONE = "`interlock run --record FILE` writes one"
_OTHER_FORMS = {
    COMPRESSED: ("is compressed", "unpack it first"),
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, b"{\0", b"\0"): ("is not UTF-8 text", "a recording is UTF-8"),
}


class Reader:
    """Raises `FindingError` for a file that is not a recording, and at a line that is not the next record."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.steps = 0
        self.size = 0
        """How many bytes the header and the records so far take."""
        self.torn: int | None = None
        """The number of the last line, if it breaks off. Nobody was told of that step."""
        self.edited: int | None = None
        """The number of the first line that is not as it was written."""
        self._line, self._last = 1, b""
        with self._opened() as file:
            self.header = self._header(file)

    def __iter__(self) -> Iterator[Record]:
        """The records that have not been read yet."""
        self.torn = None
        with self._opened() as file:
            for line in file:
                if line.isspace():
                    self._pass(line)
                elif record := self._record(line):
                    yield record
                else:
                    self.torn = self._line
                    return

    @property
    def place(self) -> tuple[int, int]:
        """The number of the line that was just read, and the offset at which it begins."""
        return self._line - self._last.endswith(b"\n"), self.size - len(self._last)

    def has_only_grown(self) -> bool:
        """False if the last line that was read is gone, as when another run has taken the file."""
        with self._opened() as file:
            file.seek(-len(self._last), os.SEEK_CUR)
            return file.read(len(self._last)) == self._last

    @property
    def remarks(self) -> list[str]:
        """What the user should know of the lines that have been read."""
        torn = f"line {self.torn} breaks off and is left out; that step was never acknowledged"
        edited = f"line {self.edited} was edited after it was written, so this may not be what happened"
        return [edited] * bool(self.edited) + [torn] * bool(self.torn)

    def _header(self, file: BinaryIO) -> Header:
        line = file.readline(_LONGEST_HEADER)
        while line.removeprefix(codecs.BOM_UTF8).isspace():
            self._pass(line)
            line = file.readline(_LONGEST_HEADER)
        fields = _parsed(line)
        if not fields or fields.get("format") != FORMAT:
            raise refusal(self.path, *_what_else(line, file.read(100)))
        version = fields.get("version")
        if isinstance(version, int) and version > VERSION:
            problem = f"is a recording of version {version}, and this Interlock reads up to {VERSION}"
            raise refusal(self.path, problem, "upgrade Interlock to open it")
        if version != VERSION:
            raise self._damage("has no version that Interlock ever wrote")
        header = self._built(_HEADER, fields, line)
        if TOPOLOGY_FILE not in header.files:
            raise self._damage(f"has no {TOPOLOGY_FILE} among its files")
        for name, form in _SETTINGS.items():
            try:
                if name in header.settings:
                    TypeAdapter(form).validate_python(header.settings[name])
            except ValidationError:
                raise self._damage(f"has a wrong value for settings.{name}") from None
        self._accept(line)
        return header

    def _record(self, line: bytes) -> Record | None:
        """None for a last line that breaks off."""
        fields = _parsed(line)
        if fields is None:
            if line.endswith(b"\n"):
                raise self._damage("is not a JSON object in UTF-8")
            return None
        if fields.get("format") == FORMAT:
            raise self._damage("begins a second recording", "keep each recording in a file of its own")
        record = self._built(_RECORD, fields, line)
        if record.step != self.steps + 1:
            raise self._damage(f"holds step {record.step} where step {self.steps + 1} should be")
        if record.links and not (min(record.links) > 0 and max(record.links) < record.step):
            raise self._damage("links to a step that is not an earlier one")
        self.steps += 1
        self._accept(line)
        return record

    def _built(self, kind: TypeAdapter[_T], fields: dict[str, Any], line: bytes) -> _T:
        # Counting is far quicker than looking.
        if line.count(b"[") + line.count(b"{") > _DEEPEST and is_deeper(fields, _DEEPEST):
            raise self._damage("is nested more deeply than anything that Interlock records")
        try:
            return kind.validate_python(fields)
        except ValidationError as error:
            first = error.errors()[0]
            name = ".".join(map(str, first["loc"]))
            problem = f"has no {name}" if first["type"] == "missing" else f"has a wrong value for {name}"
            raise self._damage(problem) from None

    def _accept(self, line: bytes) -> None:
        if not (self.edited or is_intact(line.removeprefix(codecs.BOM_UTF8))):
            self.edited = self._line
        self._pass(line)

    def _pass(self, line: bytes) -> None:
        self.size += len(line)
        self._line += line.endswith(b"\n")
        self._last = self._last + line if line.isspace() else line

    def _damage(self, problem: str, advice: str = "") -> FindingError:
        advice = advice or "it was changed after it was written; use an unchanged copy"
        if self.steps:
            advice += f", or keep only the lines before line {self._line}"
        return refusal(self.path, f"is damaged: line {self._line} {problem}", advice)

    @contextmanager
    def _opened(self) -> Iterator[BinaryIO]:
        try:
            if self.path.exists() and not self.path.is_file():
                kind = "a folder" if self.path.is_dir() else "a pipe or device"
                raise refusal(self.path, f"is {kind}, not a recording", _MAKE_ONE)
            with self.path.open("rb") as file:
                file.seek(self.size)
                yield file
        except FileNotFoundError:
            raise refusal(self.path, "does not exist", _MAKE_ONE) from None
        except OSError as error:
            raise refusal(self.path, f"cannot be read: {error.strerror}", "check its permissions") from None


def _parsed(line: bytes) -> dict[str, Any] | None:
    try:
        fields = json.loads(line.removeprefix(codecs.BOM_UTF8).decode())
    except (ValueError, RecursionError):
        return None
    return fields if isinstance(fields, dict) else None


def _what_else(line: bytes, following: bytes) -> tuple[str, str]:
    """What is wrong with a file whose first line is no header, and what to do."""
    if not line:
        return "is empty, not a recording", _MAKE_ONE
    if is_unfinished_header(line):
        return "breaks off in its header", "the run was stopped before its first step"
    if FORMAT.encode() in line[:100] + following:
        advice = "it must begin with its header, in UTF-8 and on one line; use an unchanged copy"
        return "is a recording that was changed after it was written", advice
    other = (words for starts, words in _OTHER_FORMS.items() if line.startswith(starts))
    return next(other, ("is not a recording: it does not begin with the header of one", _MAKE_ONE))
