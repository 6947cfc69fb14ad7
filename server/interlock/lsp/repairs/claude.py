"""The requests that call Claude. The key comes from the server's environment, so no message holds it."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from pygls.exceptions import JsonRpcInvalidParams

from interlock.core import Control, FindingError, Fix, Progress
from interlock.lsp.actions import workspace_edit
from interlock.lsp.capabilities import client_supports
from interlock.lsp.checker import Checker, Job
from interlock.lsp.folder import Files, Folder, path_of
from interlock.lsp.repairs.work import Reply, ask_for_design, ask_for_fix
from interlock.lsp.server import Server
from interlock.lsp.views.requests import RefusalError, answering, workspace_of
from interlock.lsp.watched import run_watched
from interlock.protocol import Workspace

REPAIR = "interlock/repair"
DESIGN = "interlock/design"

_CHANGED = "The files changed while Claude was working, so its fix no longer fits. Ask again."

_T = TypeVar("_T")


def register(server: Server) -> None:
    server.feature(DESIGN)(answering(_design))


async def repair(server: Server, params: Any) -> dict[str, Any]:
    checker, workspace = _checker_of(server), workspace_of(server, params)
    work = partial(ask_for_fix, workspace, checker.options)
    reply, fix = await with_progress(server, params, "Repair with Claude", work)
    folder = Folder(server.workspace, path_of(params.uri).parent, params.uri.rpartition("/")[0])
    return proposal(server, reply, fix, folder, fits=_still_holds(folder, workspace))


def proposal(server: Server, reply: Reply, fix: Fix | None, folder: Files, *, fits: bool) -> dict[str, Any]:
    """It `fits` if the text is still the one that Claude was given."""
    answer = reply_json(reply) | {"title": None, "edit": None}
    if fix is None:
        return answer
    if not fits:
        return answer | {"message": _CHANGED, "failure": "changed"}
    versioned = client_supports(server, "workspace.workspace_edit.document_changes")
    return answer | {"title": fix.title, "edit": workspace_edit(fix.edits, folder, versioned=versioned)}


async def _design(server: Server, params: Any) -> dict[str, Any]:
    description, uri = getattr(params, "description", None), getattr(params, "folder", None)
    if not isinstance(description, str) or not description.strip():
        raise JsonRpcInvalidParams("description must be a few sentences on what the agents do")
    if not isinstance(uri, str) or not (folder := path_of(uri)).is_absolute():
        raise JsonRpcInvalidParams("folder must be a file: URI")
    work = partial(ask_for_design, description, folder)
    reply, finished, first = await with_progress(server, params, "Design with Claude", work)
    return reply_json(reply) | {"finished": finished, "uri": first and (folder / first).as_uri()}


def _checker_of(server: Server) -> Checker:
    if server.checker is None:
        raise RefusalError("Files are only linted here, so Claude is not asked.")
    return server.checker


async def with_progress(server: Server, params: Any, title: str, work: Callable[[Control], _T]) -> _T:
    _checker_of(server)
    return await run_watched(server, params, Job.CLAUDE, title, work, _round)


def _round(progress: Progress) -> str | None:
    """The engines' own reports would hide which round this is."""
    return progress.activity if progress.engine == "claude" else None


def _still_holds(folder: Folder, workspace: Workspace) -> bool:
    try:
        return folder.read() == workspace
    except FindingError:
        return False


def reply_json(reply: Reply) -> dict[str, Any]:
    return {
        "message": reply.message,
        "failure": reply.failure,
        "rounds": reply.rounds,
        "tokens": {"input": reply.tokens.input, "output": reply.tokens.output},
    }
