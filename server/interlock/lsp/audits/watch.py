"""One open file of runs: when it is audited, and when the editor is told."""

import asyncio
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from pygls.lsp.server import LanguageServer
from pygls.uris import from_fs_path

from interlock.core import FindingError, Source, Verdict
from interlock.lsp.audits.home import home_of
from interlock.lsp.audits.marks import Placed, Places
from interlock.lsp.audits.work import Audited, Mark, audit_file
from interlock.lsp.board import Board
from interlock.lsp.capabilities import client_supports
from interlock.lsp.checker import Checker, Job
from interlock.lsp.folder import Folder
from interlock.lsp.inquiry import failure
from interlock.lsp.progress import ProgressBar
from interlock.lsp.stamp import Stamp, stamp_of
from interlock.protocol import Workspace

TYPING_PAUSE = 0.3
POLL = 0.5


class Watch:
    """Audits the file as it is on disk, by the workspace's rules as they are in the editor."""

    def __init__(self, server: LanguageServer, checker: Checker, board: Board, file: Path, uri: str) -> None:
        self._server, self._checker, self._board = server, checker, board
        self.file, self.uri = file, uri
        self.audited: Audited | None = None
        self.placed: list[Placed] = []
        self._home: Path | None = None
        # What the latest audit began with.
        self._stamp: Stamp = None
        self._rules: Source | None = None
        self._settled = asyncio.Event()
        self._task = asyncio.create_task(self._follow(0))

    @property
    def is_busy(self) -> bool:
        return not self._settled.is_set()

    def folder(self) -> Folder | None:
        uri = self._home and from_fs_path(str(self._home))
        return Folder(self._server.workspace, self._home, uri) if self._home and uri else None

    def workspace(self) -> Workspace | None:
        folder = self.folder()
        with suppress(FindingError):
            return folder.read() if folder else None
        return None

    def refresh(self) -> None:
        """Begins again if the audit was cancelled or is out of date, or a workspace may have appeared."""
        if not self.is_busy and (not self.audited or not self._rules or self._has_changed()):
            self._restart(0)

    async def result(self) -> Audited | None:
        """None if the audit is cancelled."""
        await self._settled.wait()
        return self.audited

    def rules_edited(self, topology: Path) -> None:
        if topology.parent == self._home and self._present_rules() != self._rules:
            self._restart(TYPING_PAUSE)

    def stop(self) -> None:
        self._task.cancel()
        self.audited = None
        self._settled.set()
        self._show([])

    def _restart(self, pause: float) -> None:
        self._task.cancel()
        self.audited = None
        self._settled.clear()
        self._task = asyncio.create_task(self._follow(pause))
        # The marks on the rules may be out of place by now.
        self._show([each for each in self.placed if each.uri == self.uri])

    async def _follow(self, pause: float) -> None:
        """It polls, since an editor watches no file outside its open folders."""
        await asyncio.sleep(pause)
        while True:
            self._settled.clear()
            started = time.monotonic()
            self.audited = await self._audit()
            self._settled.set()
            self._show(list(Places(self.file, self.uri, self.folder(), self.workspace()).marks(self.audited)))
            # A file that keeps growing gets at most half of a core.
            await asyncio.sleep(max(time.monotonic() - started, POLL))
            while not self._has_changed():
                await asyncio.sleep(POLL)

    async def _audit(self) -> Audited:
        self._stamp = stamp_of(self.file)
        bar = ProgressBar(self._server, f"Auditing {self.file.name}", self.stop)
        try:
            self._home = await self._checker.run(Job.AUDIT, partial(home_of, self.file))
            self._rules = self._present_rules()
            return await self._checker.run(Job.AUDIT, partial(audit_file, self.file, self._rules), bar.report)
        except Exception as error:
            findings = failure(error, self.file.name).findings
            return Audited(Verdict.INVALID, Verdict.INVALID.value, tuple(map(Mark, findings)))
        finally:
            bar.close()

    def _has_changed(self) -> bool:
        return (stamp_of(self.file), self._present_rules()) != (self._stamp, self._rules)

    def _present_rules(self) -> Source | None:
        return workspace.topology if (workspace := self.workspace()) else None

    def _show(self, placed: list[Placed]) -> None:
        uris = dict.fromkeys([*(each.uri for each in (*self.placed, *placed)), self.uri])
        self.placed = placed
        # The editor may have gone, and then the end of its input will stop the server.
        with suppress(BrokenPipeError):
            for uri in uris:
                self._board.post(self, uri, [each.diagnostic for each in placed if each.uri == uri])
            if client_supports(self._server, "workspace.code_lens.refresh_support"):
                self._server.workspace_code_lens_refresh(None)
