"""Results as a SARIF 2.1.0 log, for code-scanning services and their viewers."""

import os
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from interlock import __version__
from interlock.core import Code, Finding, Fix, Note, Result, Severity, Span, Verdict
from interlock.report.json_report import Json
from interlock.report.manual import entry
from interlock.report.prose import full_message, numbered, other_places, summary

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_ROOT = "SRCROOT"
_RULES = list(Code)
_UNDECIDED = Verdict.INVALID, Verdict.INCONCLUSIVE


def as_sarif(results: Mapping[Path, Result], root: Path) -> Json:
    """Each result's key is the folder that holds its files. Files under `root` get relative URIs."""
    notifications = [_verdict(folder, result) for folder, result in results.items()]
    decided = not any(result.verdict in _UNDECIDED for result in results.values())
    run = {
        "tool": {"driver": {"name": "Interlock", "version": __version__, "rules": list(map(_rule, _RULES))}},
        "invocations": [{"executionSuccessful": decided, "toolExecutionNotifications": notifications}],
        "originalUriBaseIds": {_ROOT: {"uri": root.as_uri().removesuffix("/") + "/"}},
        "columnKind": "unicodeCodePoints",
        "newlineSequences": ["\r\n", "\n", "\r"],
        "results": [
            _Folder(folder, root).result(finding, result.verdict)
            for folder, result in results.items()
            for finding in result.findings
        ],
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


@dataclass(frozen=True)
class _Folder:
    """Writes the findings of one workspace, whose spans know only a file's name."""

    path: Path
    root: Path

    def result(self, finding: Finding, verdict: Verdict) -> Json:
        # Many viewers show results alone, and an unfinished check must not look like a pass there.
        unfinished = verdict is Verdict.INCONCLUSIVE and finding.code is Code.INCOMPLETE
        steps = [{"location": self._note(step)} for step in numbered(finding)]
        optional = {
            # One flow for all agents: viewers show one at a time, and the interleaving is the point.
            "codeFlows": [{"threadFlows": [{"locations": steps}]}] if steps else [],
            "relatedLocations": [
                {"id": number, **self._note(note)} for number, note in enumerate(other_places(finding), 1)
            ],
            "fixes": [self._fix(fix) for fix in finding.fixes],
        }
        return {
            "ruleId": finding.code.value,
            "ruleIndex": _RULES.index(finding.code),
            "level": (Severity.ERROR if unfinished else finding.severity).value,
            "message": _message(full_message(finding)),
            "locations": [self._location(finding.span)],
            **{key: items for key, items in optional.items() if items},
        }

    def _fix(self, fix: Fix) -> Json:
        by_file = defaultdict(list)
        for edit in fix.edits:
            replacement = {"deletedRegion": _region(edit.span), "insertedContent": {"text": edit.text}}
            by_file[edit.span.source.name].append(replacement)
        changes = [
            {"artifactLocation": self._artifact(name), "replacements": replacements}
            for name, replacements in by_file.items()
        ]
        return {"description": _message(fix.title), "artifactChanges": changes}

    def _note(self, note: Note) -> Json:
        return {**self._location(note.span), "message": _message(note.text)}

    def _location(self, span: Span) -> Json:
        artifact = self._artifact(span.source.name)
        return {"physicalLocation": {"artifactLocation": artifact, "region": _region(span)}}

    def _artifact(self, name: str) -> Json:
        file = Path(os.path.normpath(self.root / self.path / name))
        if not file.is_relative_to(self.root):
            return {"uri": file.as_uri()}
        return {"uri": quote(os.fsencode(file.relative_to(self.root).as_posix())), "uriBaseId": _ROOT}


def _rule(code: Code) -> Json:
    manual = entry(code)
    return {
        "id": code.value,
        "shortDescription": _message(code.summary),
        "fullDescription": _message(code.summary),  # GitHub requires both.
        # The entry itself, since a service cannot follow a link to this machine. It takes no arguments.
        "help": {"text": manual.text, "markdown": manual.text},
        "helpUri": manual.uri,
        "defaultConfiguration": {"level": code.severity.value},
    }


def _verdict(folder: Path, result: Result) -> Json:
    return {
        "level": "error" if result.verdict in _UNDECIDED else "note",
        "message": _message(f"{folder.as_posix()} is {result.verdict}: {summary(result)}"),
    }


def _region(span: Span) -> Json:
    return {
        "startLine": span.line,
        "startColumn": span.column,
        "endLine": span.after.line,
        "endColumn": span.after.column,
    }


def _message(text: str) -> Json:
    # A single brace would open a placeholder.
    return {"text": text.replace("{", "{{").replace("}", "}}")}
