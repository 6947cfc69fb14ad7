"""The requests about a workflow: to diagnose a run, for its trace, and for Claude's fix."""

from dataclasses import replace
from functools import partial
from typing import Any

from pygls.exceptions import JsonRpcInvalidParams

from interlock.core import Trace
from interlock.llm import Tokens
from interlock.lsp.folder import file_path, path_of
from interlock.lsp.repairs.claude import proposal, reply_json, with_progress
from interlock.lsp.repairs.work import Reply
from interlock.lsp.server import Server
from interlock.lsp.stamp import stamp_of
from interlock.lsp.views.requests import RefusalError, digest, finding_of
from interlock.lsp.workflows.case import Case, Reading
from interlock.lsp.workflows.cases import open_case
from interlock.lsp.workflows.inputs import Choice
from interlock.lsp.workflows.work import ask_for_assertions, ask_for_patch
from interlock.report import Caption, Tone, caption_of, trace_json

DIAGNOSE = "interlock/diagnose"


async def diagnose(server: Server, params: Any) -> dict[str, Any]:
    """If the run cannot be used, or Claude cannot be asked, the diagnosis that stood before stays."""
    uri, run, task = (getattr(params, name, None) for name in ("uri", "run", "task"))
    if not isinstance(uri, str) or not server.open_document(uri) or file_path(uri):
        raise JsonRpcInvalidParams("uri must name an open workflow")
    if run is not None and not (isinstance(run, str) and path_of(run).is_absolute()):
        raise JsonRpcInvalidParams("run must be a file: URI, or null")
    if not isinstance(task, str | None):
        raise JsonRpcInvalidParams("task must be a string")
    case, reply = server.case_of(uri) or open_case(server, uri), Reply("", None, 0, Tokens())
    if run is None:
        case.choose(None)
        return reply_json(reply)
    if server.checker is None:
        raise RefusalError("A workflow is only linted here, so its runs cannot be diagnosed.")

    inputs, before = case.inputs(), case.choice
    choice = Choice(path_of(run), inputs.workflow, stamp_of(path_of(run)), task or "")
    if before and (before.run, before.stamp) == (choice.run, choice.stamp):
        # Asking again about one run must not make it a run of the edited text.
        choice = replace(before, task=task or before.task)
    if getattr(params, "claude", False) is True:
        work = partial(ask_for_assertions, replace(inputs, choice=replace(choice, by_claude=())))
        reply, added = await with_progress(server, params, "Diagnose with Claude", work)
        if reply.failure:
            return reply_json(reply)
        choice = replace(choice, by_claude=added)
    if server.case_of(uri) is not case:
        raise _closed(case)
    case.choose(choice)
    try:
        summary = (await _usable(case)).examined.summary
    except BaseException:
        if case.choice is choice and server.case_of(uri) is case:
            case.choose(before)
        raise
    message = f"{choice.run.name}: {summary}. {reply.message}".strip()
    return reply_json(replace(reply, message=message)) | {"edited": choice.workflow != inputs.workflow}


async def trace(_: Server, case: Case, params: Any) -> dict[str, Any]:
    index, reading = finding_of(params), await _usable(case)
    examined, choice = reading.examined, reading.inputs.choice
    answer: dict[str, Any] = {"revision": digest([reading.inputs.workflow]), "trace": None, "choices": []}
    # After an edit the finding may be gone, and the run is still worth seeing.
    for finding in (*examined.findings[index : index + 1], *examined.findings):
        if finding.trace:
            return answer | {"trace": _trace_json(case, finding.trace, caption_of(finding))}
    if examined.trace and choice:
        caption = Caption(Tone.OPEN, "run", f"{choice.run.name}: {examined.summary}")
        return answer | {"trace": _trace_json(case, examined.trace, caption)}
    return answer


async def repair(server: Server, case: Case, params: Any) -> dict[str, Any]:
    inputs = case.inputs()
    work = partial(ask_for_patch, inputs, finding_of(params))
    reply, fix = await with_progress(server, params, "Fix with Claude", work)
    files = case.files
    return proposal(server, reply, fix, files, fits=files.source(case.file.name) == inputs.workflow)


async def _usable(case: Case) -> Reading:
    if not (reading := await case.settled()):
        raise _closed(case)
    if finding := reading.examined.refusal:
        raise RefusalError("; ".join(filter(None, (finding.message, finding.detail))))
    return reading


def _closed(case: Case) -> RefusalError:
    return RefusalError(f"{case.file.name} was closed.")


def _trace_json(case: Case, told: Trace, caption: Caption) -> dict[str, Any]:
    """With ranges, since some exports are all one line."""
    shown, files = trace_json(told, caption, of_workflow=True), case.files
    places = [shown["caption"]["at"], *(step["at"] for step in shown["steps"])]
    for place, span in zip(places, (caption.span, *(step.span for step in told.steps)), strict=True):
        if span:
            place["range"] = files.range(span)
    return shown
