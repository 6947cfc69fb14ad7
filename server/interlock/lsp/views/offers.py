"""Code lenses and code actions that open the views, for a client that says it has their commands."""

from lsprotocol import types

from interlock.core import Finding, FindingError, counted
from interlock.lsp.audits.offers import audit_lenses, audit_offers
from interlock.lsp.capabilities import client_has
from interlock.lsp.diagnostics import diagnostic
from interlock.lsp.folder import Folder, file_path
from interlock.lsp.server import Server
from interlock.lsp.views.traces import traced_findings
from interlock.protocol import CONFIG_FILE, SPEC_FILE

_TOP = types.Range(types.Position(0, 0), types.Position(0, 0))

_FEATURE = "interlockViews"


async def code_lenses(server: Server, params: types.CodeLensParams) -> list[types.CodeLens]:
    uri = params.text_document.uri
    if not client_has(server, _FEATURE):
        return []
    return [*_workspace_lenses(server, uri), *audit_lenses(server, uri, _TOP)]


def _workspace_lenses(server: Server, uri: str) -> list[types.CodeLens]:
    file, session = file_path(uri), server.session_of(uri)
    if not file or not session or not _is_ours(session.folder):
        return []
    lenses = [types.CodeLens(session.folder.range(each.span), show) for each, show in _traces(server, uri)]
    if file.name != CONFIG_FILE:
        lenses.append(
            types.CodeLens(
                _TOP, types.Command("Show the topology", "interlock.showTopology", arguments=[uri])
            )
        )
    if file.name == SPEC_FILE and server.checker:
        lenses.append(
            types.CodeLens(_TOP, types.Command("Walk through a run", "interlock.walk", arguments=[uri]))
        )
    return lenses


def code_actions(server: Server, params: types.CodeActionParams) -> list[types.CodeAction]:
    uri, kinds, kind = params.text_document.uri, params.context.only, types.CodeActionKind.QuickFix
    if not client_has(server, _FEATURE) or (kinds and kind not in kinds):
        return []
    offers = list(audit_offers(server, uri))
    if session := server.session_of(uri):
        offers[:0] = ((diagnostic(finding, session.folder), show) for finding, show in _traces(server, uri))
    return [
        types.CodeAction(show.title, kind, [shown], command=show)
        for shown, show in offers
        if params.range.start.line <= shown.range.start.line <= params.range.end.line
    ]


def _traces(server: Server, uri: str) -> list[tuple[Finding, types.Command]]:
    """The findings in this file that have a trace, each with the command that shows it."""
    file, offers = file_path(uri), []
    for index, finding in enumerate(traced_findings(server, uri)):
        if file and finding.trace and finding.span.source.name == file.name:
            title = f"Show how this happens ({finding.code}, {counted(len(finding.trace.steps), 'step')})"
            offers.append((finding, types.Command(title, "interlock.showTrace", arguments=[uri, index])))
    return offers


def _is_ours(folder: Folder) -> bool:
    try:
        return folder.read() is not None
    except FindingError:
        return False
