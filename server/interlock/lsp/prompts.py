"""The request behind Write Prompts. `docs/prompts.md` describes the messages."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from pygls.exceptions import JsonRpcInvalidParams

from interlock.check import Engine, Options
from interlock.core import Control, Finding, FindingError
from interlock.lsp.checker import Job
from interlock.lsp.folder import file_path
from interlock.lsp.server import Server
from interlock.lsp.views.requests import RefusalError, answering, workspace_of
from interlock.lsp.watched import run_watched
from interlock.protocol import Workspace
from interlock.report import full_message, place_json, progress_line
from interlock.runtime.admission import UnverifiedError, admit

PROMPTS = "interlock/prompts"


@dataclass(frozen=True, slots=True)
class _Compiled:
    prompts: dict[str, str] = field(default_factory=dict)
    warnings: tuple[Finding, ...] = ()
    unverified: str | None = None


def register(server: Server) -> None:
    server.feature(PROMPTS)(answering(_prompts))


async def _prompts(server: Server, params: Any) -> dict[str, Any]:
    from interlock.runtime.prompts import prompts_folder, save_prompts  # Start-up should not wait for it.

    force = getattr(params, "force", False)
    if not isinstance(force, bool):
        raise JsonRpcInvalidParams("force must be true or false")
    workspace, file = workspace_of(server, params), file_path(params.uri)
    assert file
    if server.checker is None:
        raise RefusalError("A protocol is only linted here, so its prompts cannot be written.")
    work = partial(_compile, workspace, force, replace(server.checker.options, engine=Engine.EXPLORER))
    compiled = await run_watched(
        server, params, Job.PROMPTS, "Write Prompts", work, lambda progress: progress_line([progress])
    )
    if workspace_of(server, params) != workspace:
        raise RefusalError("The protocol was edited while it was checked, so nothing was written.")
    try:
        files = save_prompts(prompts_folder(file.parent), compiled.prompts)
    except FindingError as error:
        raise RefusalError(full_message(error.finding)) from None
    return {
        "unverified": compiled.unverified,
        "files": [
            {"agent": each.agent, "uri": each.path.as_uri(), "was": each.standing.value} for each in files
        ],
        "warnings": [{"text": each.message, "at": place_json(each.span)} for each in compiled.warnings],
    }


def _compile(workspace: Workspace, force: bool, options: Options, control: Control) -> _Compiled:
    """Runs in a worker."""
    from interlock.runtime.prompts import compile_prompts

    try:
        admission = admit(workspace, force=force, options=options, control=control)
    except UnverifiedError as error:
        if not error.can_force:
            raise FindingError(error.finding) from None
        return _Compiled(unverified=str(error))
    return _Compiled(compile_prompts(admission.protocol), admission.warnings)
