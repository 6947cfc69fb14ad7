"""Findings' fixes as quick fixes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from lsprotocol import types

from interlock.core import Edit, Finding
from interlock.lsp.diagnostics import diagnostic
from interlock.lsp.folder import Folder


def quick_fixes(
    findings: Iterable[Finding], name: str, selection: types.Range, folder: Folder, *, versioned: bool
) -> Iterator[types.CodeAction]:
    """The fixes for the selected lines of the file `name`."""
    for finding in findings:
        span = finding.span
        selected = span.line - 1 <= selection.end.line and selection.start.line <= span.after.line - 1
        if span.source.name == name and selected:
            for fix in finding.fixes:
                yield types.CodeAction(
                    title=fix.title,
                    kind=types.CodeActionKind.QuickFix,
                    diagnostics=[diagnostic(finding, folder)],
                    is_preferred=len(finding.fixes) == 1,
                    edit=workspace_edit(fix.edits, folder, versioned=versioned),
                )


def workspace_edit(edits: Iterable[Edit], folder: Folder, *, versioned: bool) -> types.WorkspaceEdit:
    """With versions, a client refuses the edit once the text has moved on; not every client knows them."""
    by_file = defaultdict(list)
    for edit in edits:
        by_file[edit.span.source.name].append(types.TextEdit(folder.range(edit.span), edit.text))
    if not versioned:
        return types.WorkspaceEdit(changes={folder.uri(name): changes for name, changes in by_file.items()})
    return types.WorkspaceEdit(
        document_changes=[
            types.TextDocumentEdit(
                types.OptionalVersionedTextDocumentIdentifier(folder.uri(name), folder.version(name)), changes
            )
            for name, changes in by_file.items()
        ]
    )
