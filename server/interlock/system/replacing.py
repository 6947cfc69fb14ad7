"""Writes a file in one step."""

import os
import shutil
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_WRITE_BITS = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
# Windows cannot replace a file that is open, and editors and virus scanners open one for a moment.
_PAUSES = (0.01, 0.05, 0.2, 0.5, 1) if sys.platform == "win32" else ()


def is_read_only(path: Path) -> bool:
    # Root may write any file, and is the usual user in a container.
    return not (os.access(path, os.W_OK) and path.stat().st_mode & _WRITE_BITS)


def open_privately(path: str, flags: int) -> int:
    """An `opener` for `open`: a new file is for its owner alone."""
    return os.open(path, flags, 0o600)


def replace_file(path: Path, data: bytes, *, private: bool = False) -> None:
    """A link to it stays, and so do its permissions, unless it is to be for its owner alone.

    Raises OSError, and then the file is as it was.
    """
    path = path.resolve()
    with _drafted(path, data, private) as draft:
        _move(draft, path)


def create_file(path: Path, data: bytes, *, private: bool = False) -> None:
    """It appears whole. Raises FileExistsError rather than take another's place, or another OSError."""
    with _drafted(path, data, private) as draft:
        try:
            path.hardlink_to(draft)
        except OSError:  # The name is taken, or this file system has no links.
            path.touch(exist_ok=False)
            _move(draft, path)


@contextmanager
def _drafted(path: Path, data: bytes, private: bool) -> Iterator[Path]:
    draft = path.with_name(f".{path.name}.{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb", opener=open_privately if private else None) as file:
            if path.exists() and not private:
                shutil.copymode(path, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def _move(draft: Path, path: Path) -> None:
    for pause in _PAUSES:
        try:
            draft.replace(path)
            return
        except PermissionError:
            time.sleep(pause)
    draft.replace(path)
