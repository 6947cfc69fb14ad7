"""What the views' requests have in common."""

from hashlib import sha256
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams

from interlock.core import FindingError
from interlock.lsp.folder import FILES, Folder, file_path
from interlock.lsp.server import Server
from interlock.protocol import Workspace


def refusal(reason: str) -> JsonRpcException:
    """An answer that the client should show to the user."""
    return JsonRpcException(reason, types.LSPErrorCodes.RequestFailed.value)


def workspace_of(server: Server, params: Any) -> Workspace:
    """The present text. It needs no session, since a view may outlast the last open file."""
    uri = getattr(params, "uri", None)
    file = file_path(uri) if isinstance(uri, str) else None
    if not uri or not file:
        raise JsonRpcInvalidParams(f"uri must name one of a workspace's files: {', '.join(FILES)}")
    try:
        workspace = Folder(server.workspace, file.parent, uri.rpartition("/")[0]).read()
    except FindingError as error:
        raise refusal(f"{error.finding.message}.") from None
    if workspace is None:
        raise refusal(f"There is no Interlock workspace in {file.parent.name}.")
    return workspace


def revision_of(workspace: Workspace) -> str:
    """Names the text of all three files."""
    texts = [source and source.text for source in (workspace.topology, workspace.spec, workspace.config)]
    return sha256(ascii(texts).encode()).hexdigest()[:16]
