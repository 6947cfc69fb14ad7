"""The request behind a recording in the trace view."""

import asyncio
from pathlib import Path
from threading import Lock
from typing import Any

from pygls.exceptions import JsonRpcInvalidParams
from pygls.uris import from_fs_path, to_fs_path

from interlock.core import FindingError
from interlock.lsp.audits.home import recorded_folder
from interlock.lsp.folder import Folder
from interlock.lsp.server import Server
from interlock.lsp.views.requests import RefusalError, files_json
from interlock.protocol import Workspace
from interlock.report import trace_json
from interlock.runtime.recording import Header
from interlock.runtime.recording.telling import Telling

RECORDING = "interlock/recording"


class Recordings:
    """Keeps its place in the last recording that was asked for, so that a growing one is read only once."""

    def __init__(self) -> None:
        self._last: Telling | None = None
        self._reading = Lock()

    async def answer(self, server: Server, params: Any) -> dict[str, Any]:
        uri = getattr(params, "uri", None)
        if not (isinstance(uri, str) and (name := to_fs_path(uri))):
            raise JsonRpcInvalidParams("uri must name a file")
        if server.checker is None:
            raise RefusalError("A protocol is only linted here, so its recordings cannot be shown.")
        try:
            header, answer = await asyncio.to_thread(self._read, Path(name), getattr(params, "follow", False))
        except FindingError as error:
            raise RefusalError(f"{error.finding.message}. {_sentence(error.finding.detail)}") from None
        recorded = header.workspace()
        unchanged = _unchanged(server, recorded_folder(Path(name), header.folder), recorded)
        return answer | files_json(recorded.sources) | {"workspace": unchanged}

    def _read(self, path: Path, follow: bool) -> tuple[Header, dict[str, Any]]:
        with self._reading:
            last = self._last
            if not (follow and last and last.reader.path == path and last.reader.has_only_grown()):
                last = self._last = Telling(path)
            last.read_on()
            remarks = list(map(_sentence, last.reader.remarks))
            return last.reader.header, {"trace": trace_json(*last.told()), "remarks": remarks}


def _unchanged(server: Server, folder: Path | None, recorded: Workspace) -> str | None:
    """The URI of the workspace, if it is still there with the text that was run."""
    if not folder or not (uri := from_fs_path(str(folder))):
        return None
    try:
        return uri if Folder(server.workspace, folder, uri).read() == recorded else None
    except (FindingError, OSError):
        return None


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."
