"""The requests behind the trace view."""

import asyncio
from collections.abc import Sequence
from threading import Event
from typing import Any

from pygls.exceptions import JsonRpcInvalidParams

from interlock.check import walk as walks
from interlock.core import Control, Finding
from interlock.lsp.server import Server
from interlock.lsp.views.requests import RefusalError, finding_of, revision_of, workspace_of
from interlock.protocol import Workspace, analyse
from interlock.report import Caption, Tone, caption_of, place_json, trace_json
from interlock.semantics import Machine

TRACE = "interlock/trace"
WALK = "interlock/walk"


def traced_findings(server: Server, uri: str) -> list[Finding]:
    """The gravest first."""
    session = server.session_of(uri)
    return [finding for finding in session.current_findings() if finding.trace] if session else []


async def trace(server: Server, params: Any) -> dict[str, Any]:
    index, revision = finding_of(params), revision_of(workspace_of(server, params))
    for finding in traced_findings(server, params.uri)[index:]:
        assert finding.trace
        shown = trace_json(finding.trace, caption_of(finding))
        return {"revision": revision, "trace": shown, "choices": walks.choices_of(finding.trace)}
    return {"revision": revision, "trace": None, "choices": []}


async def walk(server: Server, params: Any) -> dict[str, Any]:
    choices = getattr(params, "choices", [])
    if not isinstance(choices, list) or not all(isinstance(choice, str) for choice in choices):
        raise JsonRpcInvalidParams("choices must be a list of strings")
    workspace = workspace_of(server, params)
    if server.checker is None:
        raise RefusalError("A protocol is only linted here, so it cannot be walked.")
    if getattr(params, "revision", None) not in (None, revision_of(workspace)):
        raise RefusalError("The files have changed since this run was made, so it cannot go on.")
    abandoned = Event()
    try:
        return await asyncio.to_thread(_walk, workspace, choices, Control(cancelled=abandoned.is_set))
    except walks.WalkError as error:
        raise RefusalError(str(error)) from None
    finally:
        abandoned.set()


def _walk(workspace: Workspace, choices: Sequence[str], control: Control) -> dict[str, Any]:
    analysis = analyse(workspace)
    if analysis.protocol is None:
        first = analysis.findings[0]
        place = f"{first.span.source.name}, line {first.span.line}"
        raise RefusalError(f"Mend the error in {place} first: {first.message}")
    walked = walks.walk(Machine(analysis.protocol), choices, control)
    return {
        "revision": revision_of(workspace),
        "trace": trace_json(walked.trace, _caption(walked)),
        "choices": walked.choices,
        "options": [
            {"choice": each.choice, "agent": each.agent, "text": each.text, "at": place_json(each.span)}
            for each in walked.options
        ],
        "more": walked.has_more,
    }


def _caption(walked: walks.Walk) -> Caption:
    if walked.finding:
        return caption_of(walked.finding)
    if not walked.options:
        return Caption(
            Tone.SUCCESS, "finished", "This run ends well: no lock is held and no message is unread"
        )
    question = "Choose what happens next" if walked.choices else "Choose how the run starts"
    return Caption(Tone.OPEN, "what if", question)
