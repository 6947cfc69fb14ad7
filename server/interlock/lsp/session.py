"""One open workspace: when it is read and checked, and what the editor is told."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from interlock.check import static_verdict
from interlock.core import Finding, FindingError, Result, Verdict
from interlock.lsp.capabilities import client_supports
from interlock.lsp.checker import Checker
from interlock.lsp.diagnostics import diagnostics_by_file
from interlock.lsp.folder import Folder
from interlock.lsp.progress import ProgressBar
from interlock.lsp.status import CHECKING, GONE, LINT_ONLY, STATUS, UNCHECKED, Status, status_of
from interlock.protocol import SPEC_FILE, Workspace, analyse
from interlock.report import failed

TYPING_PAUSE = 0.1

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Reading:
    """What is known of the files without an engine."""

    workspace: Workspace | None = None
    findings: tuple[Finding, ...] = ()

    @property
    def is_ours(self) -> bool:
        return bool(self.workspace or self.findings)


@dataclass(frozen=True)
class _Run:
    task: asyncio.Task[None]
    progress: ProgressBar


class Session:
    """Every event reads the files again, and a result is shown only beside the very text it came from."""

    def __init__(self, server: LanguageServer, checker: Checker | None, path: Path, uri: str) -> None:
        self._server = server
        self._checker = checker
        self._path = path
        self._uri = uri
        self._reading = _Reading()
        self._checked: tuple[Workspace, Result] | None = None
        self._run: _Run | None = None
        self._pause: asyncio.TimerHandle | None = None
        self._marked_uris: set[str] = set()
        self._shown: Sequence[Finding] = ()

    @property
    def folder(self) -> Folder:
        return Folder(self._server.workspace, self._path, self._uri)

    def edited(self) -> None:
        self._end_pause()
        self._pause = asyncio.get_running_loop().call_later(TYPING_PAUSE, self._follow_edits)

    def saved(self) -> None:
        self._read()
        result = self._result()
        if not result or result.verdict not in (Verdict.VERIFIED, Verdict.VIOLATED):
            self._start()
        self._publish()

    def changed_on_disk(self) -> None:
        if self._read():
            self.saved()

    def check_now(self) -> None:
        self._checked = None
        self.saved()

    def current_findings(self) -> Sequence[Finding]:
        if self._pause:
            self._follow_edits()
        else:
            self.changed_on_disk()
        return self._findings()

    def close(self) -> None:
        self._end_pause()
        self._stop()
        self._reading = _Reading()
        self._publish()

    def _follow_edits(self) -> None:
        changed, workspace = self._read(), self._reading.workspace
        # An editor that reloads a file sends an edit, and no save follows.
        if changed and workspace and self.folder.has_on_disk(workspace):
            self.saved()
        else:
            self._publish()

    def _end_pause(self) -> None:
        if self._pause:
            self._pause.cancel()
            self._pause = None

    def _read(self) -> bool:
        """Catch up with the text, and say whether it has changed."""
        self._end_pause()
        before = self._reading
        try:
            workspace = self.folder.read()
            if workspace is None:
                self._reading = _Reading()
            elif workspace != before.workspace:
                self._reading = _Reading(workspace, tuple(analyse(workspace).findings))
        except Exception as error:
            self._reading = _Reading(None, self._failure(error).findings)
        changed = self._reading != before
        if changed:
            self._stop()
        return changed

    def _start(self) -> None:
        workspace = self._reading.workspace
        if self._checker and workspace and not self._run and not static_verdict(self._reading.findings):
            progress = ProgressBar(self._server, f"Checking {self._path.name}", self._cancel)
            self._checked = None
            self._run = _Run(asyncio.create_task(self._check(self._checker, workspace, progress)), progress)

    async def _check(self, checker: Checker, workspace: Workspace, progress: ProgressBar) -> None:
        try:
            result = await checker.check(workspace, progress.report)
        except Exception as error:
            result = self._failure(error)
        self._run, self._checked = None, (workspace, result)
        progress.close()
        # Read once more, since the text may have moved on unseen: not every client watches files.
        if self._pause:
            self._follow_edits()
        elif self._read():
            self.saved()
        else:
            self._publish()

    def _cancel(self) -> None:
        self._stop()
        self._follow_edits()

    def _stop(self) -> None:
        if run := self._run:
            self._run = None
            run.task.cancel()
            run.progress.close()

    def _failure(self, error: Exception) -> Result:
        if not isinstance(error, FindingError):
            logger.error("Failed on %s", self._path, exc_info=error)
        return failed(error, next(iter(self.folder.documents), SPEC_FILE))

    def _result(self) -> Result | None:
        """The verdict on the present text, if there is one."""
        if self._checked and self._checked[0] == self._reading.workspace:
            return self._checked[1]
        verdict = static_verdict(self._reading.findings)
        return Result(verdict, self._reading.findings) if verdict else None

    def _findings(self) -> Sequence[Finding]:
        return (self._result() or self._reading).findings

    def _status(self) -> Status:
        if not self._reading.is_ours:
            return GONE
        if self._run:
            return CHECKING
        if result := self._result():
            return status_of(result)
        return UNCHECKED if self._checker else LINT_ONLY

    def _publish(self) -> None:
        try:
            self._send_all()
        except Exception as error:
            self._stop()
            self._reading = _Reading(None, self._failure(error).findings)
            self._send_all()

    def _send_all(self) -> None:
        folder, ours = self.folder, self._reading.is_ours
        by_file = diagnostics_by_file(self._findings(), folder)
        stale, self._marked_uris = self._marked_uris, set()
        for name, diagnostics in by_file.items():
            if diagnostics or (ours and name in folder.documents):
                self._marked_uris.add(folder.uri(name))
                self._send(folder.uri(name), diagnostics, folder.version(name))
        for uri in stale - self._marked_uris:
            self._send(uri, [], None)
        # Files that were ours a moment ago get one last status, which withdraws their verdict.
        if ours or stale:
            self._server.protocol.notify(STATUS, self._status().params(self._uri))
        self._refresh_lenses()

    def _refresh_lenses(self) -> None:
        before, self._shown = self._shown, self._findings()
        if before != self._shown and client_supports(self._server, "workspace.code_lens.refresh_support"):
            self._server.workspace_code_lens_refresh(None)

    def _send(self, uri: str, diagnostics: list[types.Diagnostic], version: int | None) -> None:
        params = types.PublishDiagnosticsParams(uri, diagnostics, version)
        self._server.text_document_publish_diagnostics(params)
