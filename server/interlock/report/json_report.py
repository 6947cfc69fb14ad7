"""Results as the object that `--json` prints. Fields may be added; any other change needs a new version."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from interlock.core import EngineReport, Finding, Fix, Result, Span, Step, Trace

VERSION = 1

Json = dict[str, Any]


def as_json(results: Mapping[Path, Result]) -> Json:
    """Each result's key is the folder that holds its files."""
    return {"version": VERSION, "results": [_result(folder, result) for folder, result in results.items()]}


def engine_json(engine: EngineReport) -> Json:
    return {
        "name": engine.name,
        "verdict": engine.verdict.value,
        "states": engine.states,
        "seconds": round(engine.seconds, 4),
    }


def _result(folder: Path, result: Result) -> Json:
    return {
        "path": folder.as_posix(),
        "verdict": result.verdict.value,
        "unchecked": list(result.unchecked),
        "engines": [engine_json(engine) for engine in result.engines],
        "findings": [_finding(finding) for finding in result.findings],
    }


def _finding(finding: Finding) -> Json:
    trace = finding.trace or Trace(agents=(), steps=())
    return {
        "code": finding.code.value,
        "severity": finding.severity.value,
        "message": finding.message,
        **({"node": finding.node, "cause": finding.cause or None} if finding.node else {}),
        **_place(finding.span),
        "detail": finding.detail,
        "steps": [_step(step) for step in trace.steps],
        "waits": [
            {"agent": wait.agent, "line": wait.span.line, "text": wait.text, "on": list(wait.on)}
            for wait in trace.waits
        ],
        "notes": [{**_place(note.span), "text": note.text} for note in finding.notes],
        "fixes": [_fix(fix) for fix in finding.fixes],
    }


def _step(step: Step) -> Json:
    fault = step.fault and asdict(step.fault)
    return {
        "agent": step.agent,
        "label": step.label,
        "line": step.span.line,
        "text": step.text,
        "fault": fault,
    }


def _fix(fix: Fix) -> Json:
    return {"title": fix.title, "edits": [{**_place(edit.span), "text": edit.text} for edit in fix.edits]}


def _place(span: Span) -> Json:
    return {
        "file": span.source.name,
        "line": span.line,
        "column": span.column,
        "end_line": span.after.line,
        "end_column": span.after.column,
    }
