"""What every feature shares: the connection, and what is known of each open workspace, run and workflow."""

from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.workspace import TextDocument

from interlock import __version__
from interlock.lsp.audits.watch import Watch
from interlock.lsp.board import Board
from interlock.lsp.checker import Checker
from interlock.lsp.connection import Connection
from interlock.lsp.folder import file_path, path_of
from interlock.lsp.session import Session
from interlock.lsp.workflows.case import Case


class Server(LanguageServer):
    def __init__(self) -> None:
        # The files are small, and pygls misplaces incremental edits after a form feed or U+2028.
        super().__init__("interlock", __version__, types.TextDocumentSyncKind.Full, protocol_cls=Connection)
        self.checker: Checker | None = None
        """None under `lintOnly`, when nothing may be run."""
        self.sessions: dict[Path, Session] = {}
        self.audits: dict[Path, Watch] = {}
        self.cases: dict[Path, Case] = {}
        self.board = Board(self)

    def session_of(self, uri: str) -> Session | None:
        file = file_path(uri)
        return self.sessions.get(file.parent) if file else None

    def case_of(self, uri: str) -> Case | None:
        return self.cases.get(path_of(uri))

    def open_document(self, uri: str) -> TextDocument | None:
        file = path_of(uri)
        documents = self.workspace.text_documents.values() if file.is_absolute() else ()
        return next((each for each in documents if path_of(each.uri) == file), None)

    def shutdown(self) -> None:
        """However the connection ended. The event loop has cancelled every job by now."""
        if self.checker:
            self.checker.close()
        super().shutdown()  # type: ignore[no-untyped-call]
