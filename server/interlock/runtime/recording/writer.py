"""Writes a recording, so that what `append` has returned from outlives the process."""

import os
import sys
import time
from codecs import BOM_UTF8
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from io import FileIO
from pathlib import Path
from typing import Self

from interlock.core import Code, FindingError
from interlock.runtime.recording.errors import refusal
from interlock.runtime.recording.format import RUNNING, Header, Record
from interlock.runtime.recording.lines import SIGNATURE, header_line, is_unfinished_header, record_line
from interlock.runtime.recording.reader import Reader
from interlock.system.replacing import create_file, open_privately

_ANOTHER = "name another file to record in"


class Writer:
    """The only writer of its file, from when it is made until it is closed. Raises `FindingError`.

    Making one changes nothing in the file: `start` begins it afresh, and `keep` goes on with it.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._failure: FindingError | None = None
        if path.exists() and not path.is_file():
            raise self._refusal("is a folder" if path.is_dir() else "is a pipe or device", _ANOTHER)
        try:
            self._file = FileIO(path, "a+", opener=open_privately)  # It holds every agent's messages.
        except OSError as error:
            raise self._refusal(f"cannot be written: {error.strerror}", _ANOTHER) from None
        try:
            self._claim()
        except FindingError:
            self._file.close()
            raise

    @classmethod
    def create(cls, path: Path, header: Header, folder: Path | None = None) -> Self:
        """Replaces only what can be made again: a simulation, or a run that never took a step."""
        writer = cls(path)
        try:
            if not writer.holds_no_run():
                earlier = Reader(path)
                if not earlier.header.is_simulated and next(iter(earlier), None):
                    raise writer._refusal("holds a run of real agents", f"remove it, or {_ANOTHER}")
            writer.start(header, folder)
        except FindingError:
            writer.close()
            raise
        return writer

    def holds_no_run(self) -> bool:
        with self.path.open("rb") as file:
            line = file.readline()
        return not line or is_unfinished_header(line)

    def start(self, header: Header, folder: Path | None = None) -> None:
        """Replaces an earlier recording. `folder` is where the workspace is."""
        self.keep(0)
        self._write(_first_line(self.path, header, folder))

    def keep(self, size: int) -> None:
        """Goes on after the first `size` bytes, which end with a whole line."""
        self._file.truncate(size)
        self._file.seek(max(size - 1, 0))
        if self._file.read(1) not in (b"", b"\n"):
            self._write(b"\n")

    def append(self, *records: Record) -> None:
        """After one failure every call fails, so that the file never has a gap."""
        # A tool's effect outlives a power cut, so the record of its start must too.
        self._write(_lines(records), to_disk=any(record.status == RUNNING for record in records))

    def close(self) -> None:
        if not self._file.closed:
            with self._file, suppress(OSError):
                os.fsync(self._file.fileno())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _claim(self) -> None:
        try:
            _lock(self._file)
        except (BlockingIOError, PermissionError):
            raise self._refusal("is being written by another run", f"stop that run, or {_ANOTHER}") from None
        except OSError as error:
            raise self._refusal(f"cannot be locked: {error.strerror}", "record on a local disk") from None
        self._file.seek(0)
        start = self._file.read(100)
        if start and not start.removeprefix(BOM_UTF8).startswith(SIGNATURE):
            raise self._refusal("already exists, and is not a recording", f"remove it, or {_ANOTHER}")

    def _write(self, data: bytes, *, to_disk: bool = False) -> None:
        if self._failure:
            raise self._failure
        try:
            while data:
                data = data[self._file.write(data) :]
            if to_disk:
                os.fsync(self._file.fileno())
        except OSError as error:
            advice = "it holds every step that was acknowledged; the run cannot go on unrecorded"
            self._failure = self._refusal(f"cannot be written: {error.strerror}", advice)
            raise self._failure from None

    def _refusal(self, problem: str, advice: str) -> FindingError:
        return refusal(self.path, problem, advice, Code.UNWRITABLE)


def write_whole(path: Path, header: Header, records: Iterable[Record], folder: Path) -> None:
    """For a run that is over: a new file appears with all of it, or not at all. Raises OSError."""
    create_file(path, _first_line(path, header, folder) + _lines(records), private=True)


def _first_line(path: Path, header: Header, folder: Path | None) -> bytes:
    return header_line(replace(header, folder=_way(path, folder) if folder else ""))


def _lines(records: Iterable[Record]) -> bytes:
    now = round(time.time(), 3)
    return b"".join(record_line(replace(record, time=now)) for record in records)


def _way(recording: Path, folder: Path) -> str:
    try:
        return Path(os.path.relpath(folder.resolve(), recording.resolve().parent)).as_posix()
    except ValueError:  # It is on another drive.
        return folder.resolve().as_posix()


def _lock(file: FileIO) -> None:
    """The system drops the lock when its process dies, and it keeps no reader out."""
    if sys.platform == "win32":
        import msvcrt

        file.seek(1 << 40)  # Windows bars readers from a locked byte, so lock one far past the end.
        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
