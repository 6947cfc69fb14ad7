"""Writes a new version of a workspace: every file, or none."""

import os
from contextlib import suppress
from pathlib import Path
from threading import Lock

from interlock.core import Code, Finding, FindingError, Source
from interlock.protocol import (
    WORKSPACE_FILES,
    Workspace,
    read_workspace,
    workspace_folder,
    write_source,
)

# Two fixes that are each verified need not be so when their files are mixed.
_SAVING = Lock()


def save(folder: Path, old: Workspace, new: Workspace) -> list[str]:
    """Gives the names of the files that changed. Raises FindingError if `folder` no longer holds `old`."""
    with _SAVING:
        if read_workspace(folder) != old:
            raise _refusal("the files were edited meanwhile", "try again")
        return _write(folder, sources_of(old), sources_of(new))


def save_new(folder: Path, workspace: Workspace) -> list[str]:
    """Like `save`, for a folder that need not exist yet."""
    require_room(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _refusal(f"the folder {folder} cannot be made: {error.strerror}", "choose another") from error
    return _write(folder, {}, sources_of(workspace))


def require_room(folder: Path) -> None:
    """Raises FindingError unless a new workspace can go in `folder` with nothing overwritten."""
    if folder.name in WORKSPACE_FILES:
        raise _refusal(f"{folder} names a file", "give the folder that should hold it")
    for name in WORKSPACE_FILES:
        if os.path.lexists(file := (workspace_folder(folder) or folder) / name):
            raise _refusal(f"{file} already exists", "nothing was written; choose another folder")
    nearest = next((each for each in (folder, *folder.parents) if os.path.lexists(each)), folder)
    if not (os.access(nearest, os.W_OK) and nearest.is_dir()):
        raise _refusal(f"{nearest} is not a folder that can be written", "choose another")


def sources_of(workspace: Workspace) -> dict[str, Source]:
    """The files that exist, by name."""
    return {each.name: each for each in (workspace.topology, workspace.spec, workspace.config) if each}


def _write(folder: Path, old: dict[str, Source], new: dict[str, Source]) -> list[str]:
    changed = [name for name, source in new.items() if source != old.get(name)]
    try:
        for name in changed:
            write_source(folder, new[name])
    except BaseException:  # Ctrl-C too.
        for name in changed:
            with suppress(FindingError, OSError):
                if name in old:
                    write_source(folder, old[name])
                else:
                    (folder / name).unlink()
        raise
    return changed


def _refusal(message: str, detail: str) -> FindingError:
    return FindingError(Finding(Code.UNWRITABLE, message, Source("", "").span(), detail))
