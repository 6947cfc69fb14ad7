"""One open workspace: when it is read and checked, and when the editor is told."""

from collections.abc import Sequence
from pathlib import Path

from pygls.lsp.server import LanguageServer

from interlock.core import Finding, Progress, Result
from interlock.lsp.board import Board
from interlock.lsp.checker import Checker
from interlock.lsp.folder import Folder
from interlock.lsp.inquiry import Inquiry, failure
from interlock.lsp.progress import ProgressBar
from interlock.lsp.publisher import Publisher
from interlock.lsp.status import GONE, LINT_ONLY, UNCHECKED, Status, checking, status_of
from interlock.lsp.timer import Timer
from interlock.protocol import SPEC_FILE, Workspace

TYPING_PAUSE = 0.1
HOLD = 0.4
"""How long the marks on the previous text stay, in the hope of replacing them without a flicker."""


class Session:
    """Every event reads the files again, and a result is sent only for the very text it came from."""

    def __init__(
        self, server: LanguageServer, checker: Checker | None, board: Board, path: Path, uri: str
    ) -> None:
        self._server = server
        self._checker = checker
        self._path = path
        self._uri = uri
        self._publisher = Publisher(server, board, uri)
        self._pause = Timer(TYPING_PAUSE, self._follow_edits)
        self._hold = Timer(HOLD, self._publish)
        self._bar: ProgressBar | None = None
        # With neither of these two, the files belong to some other tool.
        self._inquiry: Inquiry | None = None
        self._failure: Result | None = None
        # Kept so that undoing a stray keystroke brings back a verdict that may have taken minutes.
        self._last_confirmed: Inquiry | None = None

    @property
    def folder(self) -> Folder:
        return Folder(self._server.workspace, self._path, self._uri)

    def edited(self) -> None:
        self._stop()
        self._pause.cancel()
        self._pause.start()

    def saved(self, *, again: bool = False) -> None:
        self._read()
        if self._inquiry:
            self._inquiry.start_thorough(again=again)
        self._publish()

    def changed_on_disk(self) -> None:
        if self._pause.is_running:
            self._follow_edits()
        elif self._read():
            self.saved()

    def current_findings(self) -> Sequence[Finding]:
        """What is known of the present text so far, which just after an edit is nothing."""
        self.changed_on_disk()
        return self._findings()

    def current_inquiry(self) -> Inquiry | None:
        self.changed_on_disk()
        return self._inquiry

    def close(self) -> None:
        self._pause.cancel()
        self._replace(None, None)
        self._publish()

    def _follow_edits(self) -> None:
        self._read()
        if inquiry := self._inquiry:
            # An editor that reloads a file sends an edit, and no save follows.
            if self.folder.has_on_disk(inquiry.workspace):
                inquiry.start_thorough()
            else:
                inquiry.start()
        self._publish()

    def _read(self) -> bool:
        """Catch up with the text, and say whether it has changed."""
        self._pause.cancel()
        try:
            workspace, refusal = self.folder.read(), None
        except Exception as error:
            workspace, refusal = None, self._failed(error)
        changed = (workspace, refusal) != (self._inquiry and self._inquiry.workspace, self._failure)
        if changed:
            self._replace(workspace, refusal)
        return changed

    def _replace(self, workspace: Workspace | None, refusal: Result | None) -> None:
        self._stop()
        if self._inquiry and self._inquiry.is_confirmed:
            self._last_confirmed = self._inquiry
        self._inquiry, self._failure = None, refusal
        if self._last_confirmed and self._last_confirmed.workspace == workspace:
            self._inquiry = self._last_confirmed
        elif workspace:
            self._inquiry = Inquiry(workspace, self._checker, self._answered, self._report)
            self._hold.start()

    def _answered(self) -> None:
        # The text may have moved on unseen: not every client watches files.
        if self._read():
            self.saved()
        else:
            self._publish()

    def _report(self, progress: Progress) -> None:
        if self._bar:
            self._bar.report(progress)

    def _cancel(self) -> None:
        self._stop()
        self._answered()

    def _stop(self) -> None:
        if self._inquiry:
            self._inquiry.stop()
        self._follow_with_bar()

    def _follow_with_bar(self) -> None:
        running = self._inquiry.running if self._inquiry else []
        if running:
            self._bar = self._bar or ProgressBar(self._server, f"Checking {self._path.name}", self._cancel)
            self._bar.keep_only(running)
        elif self._bar:
            self._bar.close()
            self._bar = None

    def _failed(self, error: Exception) -> Result:
        return failure(error, next(iter(self.folder.documents), SPEC_FILE))

    def _findings(self) -> Sequence[Finding]:
        known = self._inquiry or self._failure
        return known.findings if known else ()

    def _status(self) -> Status:
        if not (inquiry := self._inquiry):
            return status_of(self._failure, ()) if self._failure else GONE
        if result := inquiry.result:
            return status_of(result, inquiry.running)
        if inquiry.is_busy:
            return checking(inquiry.running)
        return UNCHECKED if self._checker else LINT_ONLY

    def _publish(self) -> None:
        self._follow_with_bar()
        inquiry = self._inquiry
        if self._hold.is_running and inquiry and inquiry.is_busy and not inquiry.result:
            return
        self._hold.cancel()
        if self._pause.is_running or (inquiry and not inquiry.is_linted):
            self._publisher.show_status(checking(()))
            return
        try:
            self._publisher.show(self._findings(), self._status(), self.folder)
        except BrokenPipeError:
            pass  # The editor has gone, and the end of its input will stop the server.
        except Exception as error:
            self._replace(None, self._failed(error))
            self._publisher.show(self._findings(), self._status(), self.folder)
