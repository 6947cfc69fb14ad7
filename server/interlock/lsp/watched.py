"""Long work that a request asks for: it runs in a worker, reports its progress, and can be cancelled."""

from collections.abc import Callable
from typing import Any, TypeVar

from lsprotocol import types

from interlock.core import Control, FindingError, Progress
from interlock.lsp.checker import Job
from interlock.lsp.server import Server
from interlock.lsp.views.requests import RefusalError
from interlock.report import full_message

_T = TypeVar("_T")


async def run_watched(
    server: Server,
    params: Any,
    job: Job,
    title: str,
    work: Callable[[Control], _T],
    worded: Callable[[Progress], str | None],
) -> _T:
    """Progress goes to the request's `workDoneToken`, unless `worded` gives no words for it."""
    token = getattr(params, "workDoneToken", None)
    assert server.checker

    def send(value: object) -> None:
        if isinstance(token, int | str):
            server.progress(types.ProgressParams(token, value))

    def report(progress: Progress) -> None:
        if message := worded(progress):
            send(types.WorkDoneProgressReport(message=message))

    send(types.WorkDoneProgressBegin(title))
    try:
        return await server.checker.run(job, work, report)
    except FindingError as error:
        raise RefusalError(full_message(error.finding)) from None
    finally:
        send(types.WorkDoneProgressEnd())
