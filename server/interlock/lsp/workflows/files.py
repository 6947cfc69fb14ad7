"""A workflow's file and its assertions, as the editor has them."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from pygls.workspace import Workspace as Editor

from interlock.core import Finding, Source, Span
from interlock.lsp.folder import BOM, Files


class WorkflowFiles(Files):
    def __init__(self, editor: Editor, uri: str, workflow: Path, assertions: Path) -> None:
        super().__init__(editor, workflow.parent, uri.rpartition("/")[0], (workflow.name, assertions.name))
        self._workflow, self._assertions = workflow.name, assertions.name

    def source(self, name: str) -> Source | None:
        """None if the file is not open."""
        document = self.documents.get(name)
        return Source(name, document.source.removeprefix(BOM)) if document else None

    def placed(self, findings: tuple[Finding, ...]) -> Iterator[Finding]:
        """One about the run goes to the top of the workflow. A trace is too long to list beside a mark."""
        top = Source(self._workflow, "").span()
        for finding in findings:
            notes = tuple(note for note in finding.notes if self._holds(note.span))
            span = finding.span if self._holds(finding.span) else top
            yield replace(finding, span=span, notes=notes, trace=None)

    def _holds(self, span: Span) -> bool:
        return span.source.name in (self._workflow, self._assertions)

    def _text_of(self, source: Source) -> str:
        """A mask has the offsets of the secret, but not always its width in the client's units."""
        document = self.documents.get(source.name)
        return document.source.removeprefix(BOM) if document else source.text
