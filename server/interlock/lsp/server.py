"""What every feature shares: the connection, and what is known of each open workspace and run."""

from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from interlock import __version__
from interlock.lsp.audits.watch import Watch
from interlock.lsp.board import Board
from interlock.lsp.checker import Checker
from interlock.lsp.folder import file_path
from interlock.lsp.session import Session


class Server(LanguageServer):
    def __init__(self) -> None:
        # The files are small, and pygls misplaces incremental edits after a form feed or U+2028.
        super().__init__("interlock", __version__, types.TextDocumentSyncKind.Full)
        self.checker: Checker | None = None
        """None under `lintOnly`, when nothing may be run."""
        self.sessions: dict[Path, Session] = {}
        self.audits: dict[Path, Watch] = {}
        self.board = Board(self)

    def session_of(self, uri: str) -> Session | None:
        file = file_path(uri)
        return self.sessions.get(file.parent) if file else None

    def shutdown(self) -> None:
        """However the connection ended. The event loop has cancelled every job by now."""
        if self.checker:
            self.checker.close()
        super().shutdown()  # type: ignore[no-untyped-call]
