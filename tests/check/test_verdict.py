"""How the two engines' results make one verdict."""

import pytest

from interlock.check import Engine, Options, check, combine
from interlock.core import CancelledError, Control
from tests.workspaces import workspace

SOUND = workspace({"a": "l: skip;"})
STUCK = workspace({"a": "l: await FALSE;"})
ENDLESS = workspace({"a": "l: either { x := x + 1; goto l } or { skip };"}, variables="x = 0;")
SPINNING = workspace({"a": "l: either { spin: goto spin } or { skip };"})


def codes(result):
    return [finding.code for finding in result.findings]


def alone(made, engine, **options):
    return check(made, Options(engine=engine, **options))


def test_both_engines_verify_and_the_first_is_told_at_once():
    first = []
    result = check(SOUND, on_first=first.append)
    assert (result.verdict, result.unchecked) == ("verified", ())
    assert [engine.name for engine in result.engines] == ["explorer", "tlc"]
    assert [len(each.engines) for each in first] == [1]


def test_one_fault_is_told_once():
    result = check(STUCK)
    assert (result.verdict, codes(result)) == ("violated", ["deadlock"])


def test_what_only_the_explorer_checks_is_no_disagreement():
    result = check(SPINNING)
    assert (result.verdict, codes(result)) == ("violated", ["cannot-finish"])
    assert [engine.verdict for engine in result.engines] == ["violated", "verified"]


def test_tlc_decides_what_the_explorer_does_not_support():
    result = check(workspace({"a": 'l: msg := CHOOSE v \\in {"x", "y"}: TRUE;'}))
    assert (result.verdict, codes(result)) == ("verified", ["incomplete"])
    assert "cannot-finish" in result.unchecked


def test_the_explorers_verdict_stands_when_tlc_runs_out_of_time():
    result = combine(alone(SOUND, Engine.EXPLORER), alone(SOUND, Engine.TLC, timeout=0.001))
    assert (result.verdict, codes(result)) == ("verified", ["incomplete"])
    assert "the explorer's verdict, verified, stands" in result.findings[0].detail


def test_a_broken_toolchain_is_not_hidden_by_the_explorer(tmp_path):
    result = check(SOUND, Options(jar=str(tmp_path / "absent.jar")))
    assert (result.verdict, codes(result)) == ("invalid", ["toolchain"])


@pytest.mark.parametrize("ours", [SPINNING, workspace({"a": "l: msg := 1 \\div 0;"})])
def test_a_fault_that_only_tlc_met_is_kept(ours):
    result = combine(alone(ours, Engine.EXPLORER), alone(STUCK, Engine.TLC))
    assert result.verdict == "violated"
    assert "deadlock" in codes(result)


def test_cancelling_stops_both_engines():
    reports = []
    with pytest.raises(CancelledError):
        check(ENDLESS, control=Control(lambda: bool(reports), reports.append))


@pytest.mark.parametrize(("ours", "theirs"), [(SOUND, STUCK), (STUCK, SOUND)])
def test_a_contradiction_is_inconclusive(ours, theirs):
    """The engines agree on every known text, so each is given a different one."""
    result = combine(alone(ours, Engine.EXPLORER), alone(theirs, Engine.TLC))
    assert (result.verdict, codes(result)) == ("inconclusive", ["engines-disagree", "deadlock"])
    assert "report" in result.findings[0].detail
