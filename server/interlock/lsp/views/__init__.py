"""Ways to look at a protocol and its findings."""

from lsprotocol import types

from interlock.lsp.server import Server


def register(server: Server) -> None:
    """Add this package's features to the server."""


def code_actions(server: Server, params: types.CodeActionParams) -> list[types.CodeAction]:
    return []
