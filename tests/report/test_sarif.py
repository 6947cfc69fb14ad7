from pathlib import Path

import pytest

from interlock.core import Code, Finding, Result, Verdict
from interlock.report import as_sarif
from interlock.report.manual import entry
from tests.report.findings import SPEC, deadlock

ROOT = Path("repo").absolute()


def run_of(verdict, *findings, folder=Path("team")):
    [run] = as_sarif({folder: Result(verdict, findings)}, ROOT)["runs"]
    return run


def test_a_counterexample_is_a_code_flow_with_its_fix():
    run = run_of(Verdict.VIOLATED, deadlock())
    [result] = run["results"]
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"] == "deadlock"
    assert run["columnKind"] == "unicodeCodePoints"
    region = result["locations"][0]["physicalLocation"]["region"]
    assert region == {"startLine": 2, "startColumn": 9, "endLine": 2, "endColumn": 21}
    steps = result["codeFlows"][0]["threadFlows"][0]["locations"]
    assert [step["location"]["message"]["text"] for step in steps] == [
        "1. writer acquires page",
        "2. ed acquires index",
    ]
    related = [location["message"]["text"] for location in result["relatedLocations"]]
    assert related == ["ed waits for page", "page is declared here"]
    [replacement] = result["fixes"][0]["artifactChanges"][0]["replacements"]
    assert (replacement["deletedRegion"]["startColumn"], replacement["insertedContent"]) == (
        14,
        {"text": "page"},
    )
    assert run["invocations"][0]["executionSuccessful"]


@pytest.mark.parametrize(
    ("folder", "artifact"),
    [
        (Path("my team #é"), {"uri": "my%20team%20%23%C3%A9/Protocol.tla", "uriBaseId": "SRCROOT"}),
        (ROOT / "team", {"uri": "team/Protocol.tla", "uriBaseId": "SRCROOT"}),
        (Path(), {"uri": "Protocol.tla", "uriBaseId": "SRCROOT"}),
        (Path("..", "other"), {"uri": (ROOT.parent / "other" / "Protocol.tla").as_uri()}),
    ],
)
def test_uris_are_encoded_and_relative_where_they_can_be(folder, artifact):
    [result] = run_of(Verdict.VIOLATED, deadlock(), folder=folder)["results"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"] == artifact


@pytest.mark.parametrize(
    ("verdict", "code", "clean"),
    [
        (Verdict.INCONCLUSIVE, Code.INCOMPLETE, False),
        (Verdict.INVALID, Code.TOOLCHAIN, False),
        (Verdict.VERIFIED, Code.INCOMPLETE, True),
    ],
)
def test_only_a_verdict_looks_clean(verdict, code, clean):
    run = run_of(verdict, Finding(code, "out of time", SPEC.span()))
    [invocation] = run["invocations"]
    level = "note" if clean else "error"
    assert invocation["executionSuccessful"] is clean
    assert invocation["toolExecutionNotifications"][0]["level"] == run["results"][0]["level"] == level


def test_braces_are_not_placeholders():
    [result] = run_of(Verdict.INVALID, Finding(Code.SYNTAX, "{0} is empty", SPEC.span()))["results"]
    assert result["message"] == {"text": "{{0}} is empty"}


def test_a_rule_carries_its_entry_of_the_manual():
    rules = {rule["id"]: rule for rule in run_of(Verdict.VERIFIED)["tool"]["driver"]["rules"]}
    assert rules["deadlock"]["help"]["markdown"] == entry(Code.DEADLOCK).text
    assert all(0 < len(rule["fullDescription"]["text"]) <= 1024 for rule in rules.values())  # GitHub's limit
    assert all("/docs/findings.md#L" in rule["helpUri"] for rule in rules.values())
