"""The code actions on a fault."""

from collections.abc import Sequence

from lsprotocol import types

from interlock.core import Finding, Fix
from interlock.lsp.actions import workspace_edit
from interlock.lsp.capabilities import client_has
from interlock.lsp.diagnostics import diagnostic
from interlock.lsp.folder import Folder
from interlock.lsp.server import Server


def verified_fixes(
    fixes: Sequence[Fix], faults: Sequence[Finding], folder: Folder, *, versioned: bool
) -> list[types.CodeAction]:
    return [
        types.CodeAction(
            title=f"{fix.title} (verified)",
            kind=types.CodeActionKind.QuickFix,
            diagnostics=[diagnostic(fault, folder) for fault in faults],
            is_preferred=rank == 0,
            edit=workspace_edit(fix.edits, folder, versioned=versioned),
        )
        for rank, fix in enumerate(fixes)
    ]


def ask_claude(server: Server, uri: str, faults: Sequence[Finding], folder: Folder) -> list[types.CodeAction]:
    """The command is the client's own, since the user must see the diff before anything changes."""
    if not faults or not server.checker or not client_has(server, "interlockClaude"):
        return []
    command = types.Command("Repair with Claude", "interlock.repairWithClaude", arguments=[uri])
    diagnostics = [diagnostic(fault, folder) for fault in faults]
    return [types.CodeAction(command.title, types.CodeActionKind.QuickFix, diagnostics, command=command)]
