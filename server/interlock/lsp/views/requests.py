"""What the views' requests have in common."""

from collections.abc import Awaitable, Callable, Sequence
from hashlib import sha256
from typing import Any

from pygls.exceptions import JsonRpcInvalidParams

from interlock.core import FindingError, Source
from interlock.lsp.folder import Folder, file_path
from interlock.lsp.server import Server
from interlock.protocol import WORKSPACE_FILES, Workspace

Handler = Callable[[Server, Any], Awaitable[dict[str, Any]]]


class RefusalError(Exception):
    """The files do not allow an answer. The text says why, to the user."""


def answering(handler: Handler) -> Handler:
    """A refusal is an answer: as an error it would be logged with a traceback, at every keystroke."""

    async def answer(server: Server, params: Any) -> dict[str, Any]:
        try:
            return await handler(server, params)
        except RefusalError as error:
            return {"problem": str(error)}

    return answer


def workspace_of(server: Server, params: Any) -> Workspace:
    """The present text. It needs no session, since a view may outlast the last open file."""
    uri = getattr(params, "uri", None)
    file = file_path(uri) if isinstance(uri, str) else None
    if not uri or not file:
        raise JsonRpcInvalidParams(f"uri must name one of a workspace's files: {', '.join(WORKSPACE_FILES)}")
    try:
        workspace = Folder(server.workspace, file.parent, uri.rpartition("/")[0]).read()
    except FindingError as error:
        raise RefusalError(f"{error.finding.message}.") from None
    if workspace is None:
        raise RefusalError(f"There is no Interlock workspace in {file.parent.name}.")
    return workspace


def finding_of(params: Any) -> int:
    index = getattr(params, "finding", 0)
    if not isinstance(index, int) or index < 0:
        raise JsonRpcInvalidParams("finding must be a whole number from 0")
    return index


def revision_of(workspace: Workspace) -> str:
    """Names the text of all three files."""
    return digest((workspace.topology, workspace.spec, workspace.config))


def files_json(sources: Sequence[Source]) -> dict[str, Any]:
    """Texts that a trace points into, for when they are not those of any workspace."""
    files = [{"name": source.name, "text": source.text} for source in sources]
    return {"revision": digest(sources), "files": files}


def digest(sources: Sequence[Source | None]) -> str:
    texts = [source and source.text for source in sources]
    return sha256(ascii(texts).encode()).hexdigest()[:16]
