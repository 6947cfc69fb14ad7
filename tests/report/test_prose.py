import json
from dataclasses import replace

import pytest

from interlock.core import Code, EngineReport, Finding, Result, Verdict
from interlock.report import failed, other_places, summary
from tests.report.findings import SPEC, deadlock


def test_a_summary_says_what_the_verdict_rests_on():
    warning = Finding(Code.SPLIT_STEP, "split", SPEC.span())
    engine = EngineReport("tlc", Verdict.VERIFIED, 2048, 1.234)
    result = Result(Verdict.VERIFIED, (warning,), (engine,), ("cannot-finish", "Liveness"))
    expected = "1 warning; tlc searched 2,048 states in 1.23 s; not checked: cannot-finish and Liveness"
    assert summary(result) == expected


def test_the_first_wait_is_kept_when_the_finding_stands_elsewhere():
    elsewhere = replace(deadlock(), span=SPEC.line(1), notes=())
    assert [note.text for note in other_places(elsewhere)] == ["writer waits for index", "ed waits for page"]


def test_an_unexpected_exception_is_invalid_and_names_its_origin():
    with pytest.raises(json.JSONDecodeError) as caught:
        json.loads("")
    result = failed(caught.value, "Protocol.tla")
    [finding] = result.findings
    assert (result.verdict, finding.code) == (Verdict.INVALID, Code.INTERNAL_ERROR)
    assert "JSONDecodeError" in finding.message
    assert "decoder.py:" in finding.message
