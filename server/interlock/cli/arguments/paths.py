"""Paths from the command line."""

import os
import shlex
import subprocess
from pathlib import Path

from interlock.core import Code, Finding, FindingError, Source
from interlock.protocol import TOPOLOGY_FILE, find_workspaces, workspace_folder


def require_workspace(path: Path) -> Path:
    """The folder that holds the files of the workspace at `path`. Raises FindingError if there is none."""
    if folder := workspace_folder(path):
        return folder
    message = f"there is no workspace at {path}" if os.path.lexists(path) else f"{path} does not exist"
    detail = f"a workspace is a folder with {TOPOLOGY_FILE} in it; `interlock new FOLDER` makes one"
    if below := find_workspaces(path):
        detail = f"name one of the workspaces under it, such as {shell_word(below[0])}"
    raise FindingError(Finding(Code.UNREADABLE, message, Source("", "").span(), detail))


def shell_word(path: Path) -> str:
    """For a command that the user can paste."""
    word = os.path.join(os.curdir, path) if str(path).startswith("-") else str(path)  # noqa: PTH118
    return subprocess.list2cmdline([word]) if os.name == "nt" else shlex.quote(word)
