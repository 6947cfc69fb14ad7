"""A workflow's code lenses, quick fixes and hovers."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import replace

from lsprotocol import types

from interlock.core import Finding
from interlock.lsp.actions import quick_fixes, selected
from interlock.lsp.capabilities import client_has, client_supports
from interlock.lsp.diagnostics import diagnostic
from interlock.lsp.folder import path_of
from interlock.lsp.repairs.search import PATIENCE
from interlock.lsp.server import Server
from interlock.lsp.workflows.case import Case
from interlock.lsp.workflows.files import WorkflowFiles

_MOST_SEARCHES = 4
_TOP = types.Range(types.Position(0, 0), types.Position(0, 0))


async def code_lenses(server: Server, case: Case, _: types.CodeLensParams) -> list[types.CodeLens]:
    if not server.checker or not client_has(server, "interlockViews"):
        return []

    def lens(title: str, command: str) -> types.CodeLens:
        return types.CodeLens(_TOP, types.Command(title, f"interlock.{command}", arguments=[case.uri]))

    if not case.choice:
        return [lens("Diagnose a run…", "diagnose")]
    summary = case.reading.examined.summary if case.reading else "diagnosing…"
    return [
        lens(f"{case.choice.run.name}: {summary}", "showTrace"),
        lens("Another run…", "diagnose"),
        lens("Clear", "clearDiagnosis"),
    ]


async def hover(_: Server, case: Case, params: types.HoverParams) -> types.Hover | None:
    reading, files, position = await case.settled(), case.files, params.position
    for span, markdown in reading.examined.cards if reading else ():
        if span.line - 1 == position.line and _covers(where := files.range(span), position):
            return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, markdown), where)
    return None


async def code_actions(server: Server, params: types.CodeActionParams) -> list[types.CodeAction]:
    """In the workflow or in its assertions."""
    file, kinds = path_of(params.text_document.uri), params.context.only
    case = next((each for each in server.cases.values() if file in (each.file, each.assertions)), None)
    if not case or (kinds and types.CodeActionKind.QuickFix not in kinds):
        return []
    if not (reading := await case.settled()):
        return []
    examined, files = reading.examined, case.files
    findings = list(files.placed(examined.findings))
    chosen = _chosen(findings, file.name, params.range, files)
    searches = {index: case.search(reading, index) for index in chosen if index in examined.patchable}
    if searches:
        await asyncio.wait(searches.values(), timeout=PATIENCE)
    if case.reading is not reading:
        return []

    found = {index: search.result() for index, search in searches.items() if search.done()}
    mended = [replace(findings[each], fixes=(*found.get(each, ()), *findings[each].fixes)) for each in chosen]
    versioned = client_supports(server, "workspace.workspace_edit.document_changes")
    actions = list(quick_fixes(mended, files, versioned=versioned, outranked=False))
    for index, finding in zip(chosen, mended, strict=True):
        lacks_fix, has_trace = index in found and not finding.fixes, bool(examined.findings[index].trace)
        for title, name in _commands(server, lacks_fix=lacks_fix, has_trace=has_trace):
            command = types.Command(title, name, arguments=[case.uri, index])
            shown = [diagnostic(finding, files)]
            actions.append(types.CodeAction(title, types.CodeActionKind.QuickFix, shown, command=command))
    return actions


def _commands(server: Server, *, lacks_fix: bool, has_trace: bool) -> Iterator[tuple[str, str]]:
    if lacks_fix and server.checker and client_has(server, "interlockClaude"):
        yield "Fix with Claude", "interlock.repairWithClaude"
    if has_trace and client_has(server, "interlockViews"):
        yield "Show this step of the run", "interlock.showTrace"


def _chosen(findings: Sequence[Finding], name: str, where: types.Range, files: WorkflowFiles) -> list[int]:
    """Those under the cursor, or else those on its line, which in some exports is the whole file."""
    near = [index for index, finding in enumerate(findings) if selected([finding], name, where)]
    under = [index for index in near if _covers(files.range(findings[index].span), where.start)]
    return (under or near)[:_MOST_SEARCHES]


def _covers(where: types.Range, position: types.Position) -> bool:
    return where.start <= position <= where.end
