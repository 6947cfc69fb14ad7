"""A file's diagnostics from every part of the server, since each message replaces the one before."""

from collections.abc import Sequence
from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path


class Board:
    def __init__(self, server: LanguageServer) -> None:
        self._server = server
        self._posted: dict[Path, dict[object, Sequence[types.Diagnostic]]] = {}

    def post(
        self, author: object, uri: str, diagnostics: Sequence[types.Diagnostic], version: int | None = None
    ) -> None:
        """Replaces what this author has said of the file."""
        file = Path(to_fs_path(uri) or uri)
        by_author = self._posted.pop(file, {}) | {author: diagnostics}
        if standing := {each: said for each, said in by_author.items() if said}:
            self._posted[file] = standing
        merged = [diagnostic for said in standing.values() for diagnostic in said]
        self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, merged, version))
