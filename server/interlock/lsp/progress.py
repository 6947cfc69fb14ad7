"""Work-done progress in the editor."""

from collections.abc import Callable, Collection
from concurrent.futures import Future
from uuid import uuid4

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from interlock.core import Progress
from interlock.lsp.capabilities import client_supports
from interlock.lsp.timer import Timer
from interlock.report import progress_line

DELAY = 1.0


class ProgressBar:
    """Appears if the work lasts, once the client has agreed to show it. The work never waits for that."""

    def __init__(self, server: LanguageServer, title: str, on_cancel: Callable[[], None]) -> None:
        self._server = server
        self._bars = server.work_done_progress
        self._token = str(uuid4())
        self._title = title
        self._on_cancel = on_cancel
        self._latest: dict[str, Progress] = {}
        self._closed = False
        self._delay = Timer(DELAY, self._ask)
        if client_supports(server, "window.work_done_progress"):
            self._delay.start()

    def report(self, progress: Progress) -> None:
        self._latest[progress.engine] = progress
        if self._is_shown():
            self._bars.report(self._token, types.WorkDoneProgressReport(message=self._message()))

    def keep_only(self, engines: Collection[str]) -> None:
        self._latest = {engine: progress for engine, progress in self._latest.items() if engine in engines}

    def close(self) -> None:
        self._closed = True
        self._delay.cancel()
        if self._is_shown():
            self._bars.end(self._token, types.WorkDoneProgressEnd())

    def _ask(self) -> None:
        request = types.WorkDoneProgressCreateParams(self._token)
        self._server.window_work_done_progress_create(request).add_done_callback(self._begin)

    def _begin(self, answer: Future[None]) -> None:
        if answer.cancelled() or answer.exception():
            return
        begin = types.WorkDoneProgressBegin(self._title, cancellable=True, message=self._message())
        self._bars.begin(self._token, begin)
        self._bars.tokens[self._token].add_done_callback(self._cancelled)
        if self._closed:
            self.close()

    def _cancelled(self, _: Future[None]) -> None:
        if not self._closed:
            self._on_cancel()

    def _message(self) -> str:
        return progress_line(self._latest.values())

    def _is_shown(self) -> bool:
        return self._token in self._bars.tokens
