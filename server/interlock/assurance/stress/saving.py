"""Keeps each failure as an ordinary recording, and never in place of a file that is there."""

import os
import re
from itertools import count
from pathlib import Path

from interlock.assurance.stress.trial import Trial
from interlock.core import Code, FindingError
from interlock.runtime.recording import Reader, write_whole
from interlock.runtime.recording.errors import refusal

_LONGEST_NAME = 100
_ANOTHER = "name another folder with --record"


def require_folder(folder: Path) -> None:
    """So that no run is spent before a slip in the name shows. Raises FindingError."""
    nearest = next(
        each for each in (folder, *folder.absolute().parents) if each.exists() or each.is_symlink()
    )
    if not nearest.is_dir():
        raise refusal(nearest, "is not a folder", _ANOTHER, Code.UNWRITABLE)


def save(trial: Trial, folder: Path, workspace: Path) -> Path:
    """A file that holds this very run already is left as it is, and named. Raises FindingError."""
    words = (f"{fault.kind}-{fault.target or fault.boundary}" for fault in trial.faults)
    stem = re.sub(r"[^\w+-]", "_", "+".join(words) or "no-fault", flags=re.ASCII)[:_LONGEST_NAME]
    for number in count(1):
        path = folder / (f"{stem}.jsonl" if number == 1 else f"{stem}.{number}.jsonl")
        if _is_written(path, trial, workspace) or _holds(path, trial):
            break
    return path


def _is_written(path: Path, trial: Trial, workspace: Path) -> bool:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, trial.header, trial.records, workspace)
    except OSError as error:
        if os.path.lexists(path):
            return False
        raise refusal(path, f"cannot be written: {error.strerror}", _ANOTHER, Code.UNWRITABLE) from None
    return True


def _holds(path: Path, trial: Trial) -> bool:
    try:
        reader = Reader(path)
        return reader.header == trial.header and list(reader) == list(trial.records)
    except FindingError:
        return False
