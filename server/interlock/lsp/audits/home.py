"""Which files hold runs, and which workspace's rules they are held to."""

import re
from contextlib import suppress
from os.path import normpath
from pathlib import Path

from interlock.core import Control, FindingError
from interlock.protocol import Workspace, read_workspace, workspace_folder
from interlock.runtime.recording import Reader
from interlock.topology import read_topology

_RECORDING = re.compile(r'\ufeff?\s*\{\s*"format"\s*:\s*"interlock-recording"')
_SPANS = re.compile(r'\ufeff?[\s\[]*\{\s*"(resourceSpans|batches)"\s*:')


def holds_runs(text: str) -> bool:
    """Spans that have nothing to do with agents are some other tool's business."""
    return bool(_RECORDING.match(text) or (_SPANS.match(text) and '"gen_ai.' in text))


def home_of(file: Path, _: Control) -> Path | None:
    """The workspace that a recording was made of, or for spans the nearest one at or above the file."""
    try:
        header = Reader(file).header
    except FindingError:
        return next(filter(None, map(workspace_folder, file.parents)), None)
    folder = recorded_folder(file, header.folder)
    return folder if folder and not _is_another_teams(folder, header.workspace()) else None


def recorded_folder(recording: Path, way: str) -> Path | None:
    """Where a header's `folder` leads: through the same links as the editor went, if that gets there."""
    # Somebody else's recording must not send this machine to a network share.
    if not way or Path(way).anchor:
        return None
    with suppress(OSError, ValueError):
        real, spelt = (recording.resolve().parent / way).resolve(), Path(normpath(recording.parent / way))
        return spelt if spelt.resolve() == real else real
    return None


def _is_another_teams(folder: Path, recorded: Workspace) -> bool:
    """A recording that was copied may lead to any workspace."""
    with suppress(FindingError):
        here, there = (read_topology(each.topology)[0] for each in (read_workspace(folder), recorded))
        if here and there:
            return {agent.id for agent in here.agents}.isdisjoint(agent.id for agent in there.agents)
    return False
