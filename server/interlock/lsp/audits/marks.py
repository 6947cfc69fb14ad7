"""An audit's findings as diagnostics: on the audited file, and on the rules of `ir.json` that it breaks."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from lsprotocol import types

from interlock.core import Code, Note, Span
from interlock.lsp.audits.work import Audited, Mark
from interlock.lsp.diagnostics import bare_diagnostic
from interlock.lsp.folder import Folder
from interlock.protocol import Workspace


@dataclass(frozen=True, slots=True)
class Placed:
    uri: str
    diagnostic: types.Diagnostic
    mark: Mark


@dataclass(frozen=True, slots=True)
class Places:
    """`workspace` is the present text of `folder`. A span in any other text has no place."""

    file: Path
    uri: str
    folder: Folder | None
    workspace: Workspace | None

    def marks(self, audited: Audited) -> Iterator[Placed]:
        rules = set()
        for mark in audited.marks:
            finding = mark.finding
            step = self._location(finding.span) or types.Location(self.uri, _range(1, 1, 0))
            shown = bare_diagnostic(finding, step.range)
            if finding.code is Code.PARTIAL_RUN:  # Most often the run is simply still going on.
                shown.severity = types.DiagnosticSeverity.Information
            shown.related_information = list(self._related(*finding.notes)) or None
            yield Placed(step.uri, shown, mark)
            if mark.rule and mark.rule not in rules and (rule := self._location(mark.rule)):
                rules.add(mark.rule)
                message = f"{self.file.name}: {finding.message}"
                shown = bare_diagnostic(replace(finding, message=message, detail=""), rule.range)
                shown.related_information = list(self._related(Note(finding.span, f"step {mark.step:,}")))
                yield Placed(rule.uri, shown, mark)

    def _related(self, *notes: Note) -> Iterator[types.DiagnosticRelatedInformation]:
        for note in notes:
            if location := self._location(note.span):
                yield types.DiagnosticRelatedInformation(location, note.text)

    def _location(self, span: Span) -> types.Location | None:
        if self.folder and self.workspace and span.source in self.workspace.sources:
            return self.folder.location(span)
        if span.source.name != self.file.name:
            return None
        # Only a piece of the line is at hand, so what precedes it counts as one unit a character.
        return types.Location(self.uri, _range(span.line, span.column, len(span.text)))


def _range(line: int, column: int, length: int) -> types.Range:
    return types.Range(types.Position(line - 1, column - 1), types.Position(line - 1, column - 1 + length))
