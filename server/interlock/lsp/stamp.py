"""Tells whether a file has changed, without reading it."""

from contextlib import suppress
from pathlib import Path

Stamp = tuple[int, int] | None


def stamp_of(file: Path) -> Stamp:
    with suppress(OSError):
        status = file.stat()
        return status.st_size, status.st_mtime_ns
    return None
