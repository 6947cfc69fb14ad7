"""Paths from the command line."""

import os
from pathlib import Path

from interlock.core import Code, Finding, FindingError, Source
from interlock.protocol import TOPOLOGY_FILE, workspace_folder


def require_workspace(path: Path) -> Path:
    """The folder that holds the files of the workspace at `path`. Raises FindingError if there is none."""
    if folder := workspace_folder(path):
        return folder
    message = f"there is no workspace at {path}" if os.path.lexists(path) else f"{path} does not exist"
    detail = f"a workspace is a folder with {TOPOLOGY_FILE} in it; `interlock new FOLDER` makes one"
    raise FindingError(Finding(Code.UNREADABLE, message, Source("", "").span(), detail))
