"""The document that a request is about, as it stood when the request came."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import accumulate
from typing import TypeVar

from lsprotocol import types
from pygls.workspace import PositionCodec

from interlock.core import FindingError
from interlock.lsp.folder import Folder, file_path
from interlock.lsp.server import Server
from interlock.protocol import Workspace

_T = TypeVar("_T")

# Off the event loop, so that a huge file holds up no diagnostics. One thread, since requests share an index.
_THREAD = ThreadPoolExecutor(1, thread_name_prefix="language")


@dataclass(frozen=True)
class Document:
    folder: Folder
    workspace: Workspace
    name: str
    codec: PositionCodec

    async def ask(self, question: Callable[..., _T], *arguments: object) -> _T:
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(_THREAD, question, self.workspace, self.name, *arguments)

    def offset(self, position: types.Position) -> int:
        workspace = self.workspace
        sources = (workspace.topology, workspace.spec, workspace.config)
        line = next(each for each in sources if each and each.name == self.name).line(position.line + 1)
        # The first column is not 0 after a byte order mark.
        first = self.folder.range(line).start.character
        ends = accumulate(map(self.codec.client_num_units, line.text))
        return line.start + sum(first + end <= position.character for end in ends)


def document_of(server: Server, identifier: types.TextDocumentIdentifier) -> Document | None:
    """None for a file that is not open, not ours, or beside one that cannot be read."""
    file, session = file_path(identifier.uri), server.session_of(identifier.uri)
    if not file or not session or file.name not in (folder := session.folder).documents:
        return None
    try:
        workspace = folder.read()
    except FindingError:
        return None
    return Document(folder, workspace, file.name, server.workspace.position_codec) if workspace else None
