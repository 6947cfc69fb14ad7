"""Work-done progress in the editor."""

from collections.abc import Callable
from concurrent.futures import Future
from uuid import uuid4

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from interlock.core import Progress
from interlock.lsp.capabilities import client_supports
from interlock.report import progress_line


class ProgressBar:
    """Appears once the client has agreed to show it. The work never waits for that."""

    def __init__(self, server: LanguageServer, title: str, on_cancel: Callable[[], None]) -> None:
        self._bars = server.work_done_progress
        self._token = str(uuid4())
        self._title = title
        self._on_cancel = on_cancel
        self._closed = False
        if client_supports(server, "window.work_done_progress"):
            request = types.WorkDoneProgressCreateParams(self._token)
            server.window_work_done_progress_create(request).add_done_callback(self._begin)

    def report(self, progress: Progress) -> None:
        if self._is_shown():
            self._bars.report(self._token, types.WorkDoneProgressReport(message=progress_line(progress)))

    def close(self) -> None:
        self._closed = True
        if self._is_shown():
            self._bars.end(self._token, types.WorkDoneProgressEnd())

    def _begin(self, answer: Future[None]) -> None:
        if answer.cancelled() or answer.exception():
            return
        self._bars.begin(self._token, types.WorkDoneProgressBegin(self._title, cancellable=True))
        self._bars.tokens[self._token].add_done_callback(lambda _: self._on_cancel())
        if self._closed:
            self.close()

    def _is_shown(self) -> bool:
        return self._token in self._bars.tokens
