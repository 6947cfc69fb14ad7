"""Findings as diagnostics."""

from collections.abc import Sequence

from lsprotocol import types

from interlock.core import Code, Finding, Note, Severity
from interlock.lsp.folder import Files, Folder
from interlock.protocol import WORKSPACE_FILES
from interlock.report import full_message, numbered, other_places
from interlock.report.manual import entry

SOURCE = "interlock"
MAX_STEPS = 50

_SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARNING: types.DiagnosticSeverity.Warning,
    Severity.NOTE: types.DiagnosticSeverity.Information,
}
_FADED = Code.UNUSED_CHANNEL, Code.UNUSED_RESOURCE, Code.UNREACHABLE_LABEL
# Their traces are whole runs, which would mark most lines of a protocol that is sound.
_UNNUMBERED = Code.CHANNEL_BOUND, Code.COUNTER_IMBALANCE


def diagnostics_by_file(findings: Sequence[Finding], folder: Folder) -> dict[str, list[types.Diagnostic]]:
    by_file: dict[str, list[types.Diagnostic]] = {name: [] for name in WORKSPACE_FILES}
    for finding in findings:
        by_file[finding.span.source.name].append(diagnostic(finding, folder))
    # Two runs numbered on the same lines could not be told apart, so only the gravest is.
    if traced := [finding for finding in findings if finding.trace and finding.code not in _UNNUMBERED]:
        gravest = min(traced, key=lambda finding: _SEVERITIES[finding.severity])
        for step in _last_steps(gravest):
            by_file[step.span.source.name].append(_step_diagnostic(step, gravest.code, folder))
    return by_file


def diagnostic(finding: Finding, folder: Files) -> types.Diagnostic:
    related = [
        types.DiagnosticRelatedInformation(folder.location(note.span), note.text)
        for note in (*_last_steps(finding), *other_places(finding))
    ]
    shown = bare_diagnostic(finding, folder.range(finding.span))
    shown.related_information = related or None
    return shown


def bare_diagnostic(finding: Finding, where: types.Range) -> types.Diagnostic:
    return types.Diagnostic(
        range=where,
        message=full_message(finding),
        severity=_SEVERITIES[finding.severity],
        code=finding.code.value,
        code_description=types.CodeDescription(entry(finding.code).uri),
        source=SOURCE,
        tags=[types.DiagnosticTag.Unnecessary] if finding.code in _FADED else None,
    )


def _step_diagnostic(step: Note, code: Code, folder: Folder) -> types.Diagnostic:
    return types.Diagnostic(
        range=folder.range(step.span),
        message=step.text,
        severity=types.DiagnosticSeverity.Information,
        code=code.value,
        source=SOURCE,
    )


def _last_steps(finding: Finding) -> list[Note]:
    return numbered(finding)[-MAX_STEPS:]
