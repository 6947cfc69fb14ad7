"""Requests that are asked of both a workspace's files and a workflow."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from interlock.lsp.server import Server
from interlock.lsp.workflows.case import Case

_T = TypeVar("_T")


def by_file(
    otherwise: Callable[[Server, Any], Awaitable[_T]],
    of_workflow: Callable[[Server, Case, Any], Awaitable[_T]],
) -> Callable[[Server, Any], Awaitable[_T]]:
    async def answer(server: Server, params: Any) -> _T:
        uri = getattr(getattr(params, "text_document", params), "uri", None)
        case = server.case_of(uri) if isinstance(uri, str) else None
        return await (of_workflow(server, case, params) if case else otherwise(server, params))

    return answer
