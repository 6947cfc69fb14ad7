"""Everything under the light bulb, the surest fix first."""

from lsprotocol import types

from interlock.lsp import views
from interlock.lsp.actions import quick_fixes, selected
from interlock.lsp.capabilities import client_supports
from interlock.lsp.folder import file_path
from interlock.lsp.repairs.offers import ask_claude, verified_fixes
from interlock.lsp.server import Server
from interlock.lsp.workflows import offers as workflows


async def code_actions(server: Server, params: types.CodeActionParams) -> list[types.CodeAction]:
    fixes = [*await _fixes(server, params), *await workflows.code_actions(server, params)]
    return [*fixes, *views.code_actions(server, params)]


async def _fixes(server: Server, params: types.CodeActionParams) -> list[types.CodeAction]:
    uri, kinds = params.text_document.uri, params.context.only
    file, session = file_path(uri), server.session_of(uri)
    if kinds and types.CodeActionKind.QuickFix not in kinds:
        return []
    if not file or not session or not (inquiry := session.current_inquiry()):
        return []
    await inquiry.wait_for_lint()
    faults = selected(inquiry.faults, file.name, params.range)
    found = await inquiry.verified_fixes() if faults else ()
    if server.session_of(uri) is not session or session.current_inquiry() is not inquiry:
        return []

    folder, versioned = session.folder, client_supports(server, "workspace.workspace_edit.document_changes")
    findings = selected(inquiry.findings, file.name, params.range)
    return [
        *verified_fixes(found, faults, folder, versioned=versioned),
        *quick_fixes(findings, folder, versioned=versioned, outranked=bool(found)),
        *ask_claude(server, uri, faults, folder),
    ]
