"""Tells the editor of one workspace's findings and status."""

from collections.abc import Sequence

from pygls.lsp.server import LanguageServer

from interlock.core import Finding
from interlock.lsp.board import Board
from interlock.lsp.capabilities import client_supports
from interlock.lsp.diagnostics import diagnostics_by_file
from interlock.lsp.folder import Folder
from interlock.lsp.status import GONE, STATUS, Status


class Publisher:
    def __init__(self, server: LanguageServer, board: Board, folder_uri: str) -> None:
        self._server = server
        self._board = board
        self._folder_uri = folder_uri
        self._marked_uris: set[str] = set()
        self._had_findings = False
        self._has_status = False

    def show(self, findings: Sequence[Finding], status: Status, folder: Folder) -> None:
        by_file = diagnostics_by_file(findings, folder)
        stale, self._marked_uris = self._marked_uris, set()
        for name, diagnostics in by_file.items():
            if diagnostics or (status is not GONE and name in folder.documents):
                self._marked_uris.add(folder.uri(name))
                self._board.post(self, folder.uri(name), diagnostics, folder.version(name))
        for uri in stale - self._marked_uris:
            self._board.post(self, uri, [])
        self.show_status(status)
        refreshes = client_supports(self._server, "workspace.code_lens.refresh_support")
        if refreshes and (findings or self._had_findings):
            self._server.workspace_code_lens_refresh(None)
        self._had_findings = bool(findings)

    def show_status(self, status: Status) -> None:
        # Files that were ours a moment ago get one last status, which withdraws their verdict.
        if status is not GONE or self._has_status:
            self._server.protocol.notify(STATUS, status.params(self._folder_uri))
        self._has_status = status is not GONE
