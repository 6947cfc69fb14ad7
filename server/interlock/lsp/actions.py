"""Findings' fixes as quick fixes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from lsprotocol import types

from interlock.core import Edit, Finding, Fix, Span
from interlock.lsp.diagnostics import diagnostic
from interlock.lsp.folder import Files


def selected(findings: Iterable[Finding], name: str, selection: types.Range) -> list[Finding]:
    """Those on the selected lines of the file `name`."""
    return [finding for finding in findings if _is_selected(finding.span, name, selection)]


def quick_fixes(
    findings: Iterable[Finding], folder: Files, *, versioned: bool, outranked: bool
) -> Iterator[types.CodeAction]:
    """If they are `outranked`, none is preferred."""
    sharing: dict[Fix, list[Finding]] = defaultdict(list)
    for finding in findings:
        for fix in finding.fixes:
            sharing[fix].append(finding)
    for fix, mended in sharing.items():
        # Beside a declaration, the correction of a near miss is the likelier one.
        is_correction = [edit.span for edit in fix.edits] == [mended[0].span]
        yield types.CodeAction(
            title=fix.title,
            kind=types.CodeActionKind.QuickFix,
            diagnostics=[diagnostic(finding, folder) for finding in mended],
            is_preferred=not outranked and (is_correction or len(mended[0].fixes) == 1),
            edit=workspace_edit(fix.edits, folder, versioned=versioned),
        )


def _is_selected(span: Span, name: str, selection: types.Range) -> bool:
    on_its_lines = span.line - 1 <= selection.end.line and selection.start.line <= span.after.line - 1
    return span.source.name == name and on_its_lines


def workspace_edit(edits: Iterable[Edit], folder: Files, *, versioned: bool) -> types.WorkspaceEdit:
    """With versions, a client refuses the edit once the text has moved on; not every client knows them."""
    by_file = defaultdict(list)
    for edit in edits:
        by_file[edit.span.source.name].append(types.TextEdit(folder.range(edit.span), edit.text))
    if not versioned:
        return types.WorkspaceEdit(changes={folder.uri(name): changes for name, changes in by_file.items()})
    # Creating a file that is there is an error, so a file that has appeared meanwhile is left alone.
    missing = (name for name in by_file if name not in folder.documents and not (folder.path / name).exists())
    created = [types.CreateFile(folder.uri(name)) for name in missing]
    changed = [
        types.TextDocumentEdit(
            types.OptionalVersionedTextDocumentIdentifier(folder.uri(name), folder.version(name)), changes
        )
        for name, changes in by_file.items()
    ]
    return types.WorkspaceEdit(document_changes=[*created, *changed])
