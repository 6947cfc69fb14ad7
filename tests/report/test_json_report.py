from pathlib import Path

from interlock.core import Code, EngineReport, Finding, Result, Verdict
from interlock.report import as_json
from tests.report.findings import SPEC, deadlock


def place(file, line, column, end_column):
    return {"file": file, "line": line, "column": column, "end_line": line, "end_column": end_column}


def test_the_whole_shape():
    engine = EngineReport("tlc", Verdict.VIOLATED, 13, 0.123456)
    result = Result(Verdict.VIOLATED, (deadlock(),), (engine,), ("cannot-finish",))
    finding = {
        "code": "deadlock",
        "severity": "error",
        "message": "writer and ed wait for each other",
        **place("Protocol.tla", 2, 9, 21),
        "detail": "writer waits here for index",
        "steps": [
            {"agent": "writer", "label": "w_page", "line": 1, "text": "acquires page", "fault": None},
            {"agent": "ed", "label": "e_index", "line": 2, "text": "acquires index", "fault": None},
        ],
        "waits": [
            {"agent": "writer", "line": 2, "text": "waits for index", "on": ["ed"]},
            {"agent": "ed", "line": 3, "text": "waits for page", "on": ["writer"]},
        ],
        "notes": [{**place("ir.json", 1, 9, 13), "text": "page is declared here"}],
        "fixes": [
            {"title": "Take page first", "edits": [{**place("Protocol.tla", 2, 14, 19), "text": "page"}]}
        ],
    }
    assert as_json({Path("teams", "review"): result}) == {
        "version": 1,
        "results": [
            {
                "path": "teams/review",
                "verdict": "violated",
                "unchecked": ["cannot-finish"],
                "engines": [{"name": "tlc", "verdict": "violated", "states": 13, "seconds": 0.1235}],
                "findings": [finding],
            }
        ],
    }


def test_lists_are_present_even_without_a_trace():
    result = Result(Verdict.INVALID, (Finding(Code.SYNTAX, "no", SPEC.span()),))
    [finding] = as_json({Path(): result})["results"][0]["findings"]
    assert [finding[key] for key in ("steps", "waits", "notes", "fixes")] == [[]] * 4
