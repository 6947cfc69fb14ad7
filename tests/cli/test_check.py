import json
from pathlib import Path

import pytest

from tests.cli.samples import ENDLESS, MISLABELLED, MISSPELT, SOUND, changed, lay_out


def verdicts(outcome):
    return {result["path"]: result["verdict"] for result in json.loads(outcome.out)["results"]}


def test_a_deadlock_reads_in_the_users_terms(interlock):
    lay_out(Path("my team"))
    status, out, err = interlock("check", "my team")
    assert (status, err) == (1, "")
    assert out.startswith("error[deadlock]: ")
    assert f"--> {Path('my team', 'Protocol.tla')}:" in out
    assert "writer  acquires page" in out
    assert out.splitlines()[-1].startswith("violated: my team (1 error; explorer searched ")
    assert out.count("error[") == 1
    assert out.splitlines()[-2] == "explorer says violated: my team (waiting for tlc)"


def test_the_explorers_verdict_stands_when_tlc_reaches_a_limit(interlock, monkeypatch):
    lay_out(Path(), changed(SOUND, "  w_index:\n", ""))
    monkeypatch.setattr("interlock.tlc.tools.run.OUTPUT_MEGABYTES", 0)
    status, out, _ = interlock("check")
    assert status == 0
    assert out.count("warning[split-step]") == 1
    assert "the explorer's verdict, verified, stands" in out.partition("explorer says verified")[2]
    assert out.splitlines()[-1].startswith("verified: ")


def test_a_warning_fails_only_under_strict(interlock):
    lay_out(Path(), changed(SOUND, "  w_index:\n", ""))
    status, out, _ = interlock("check", "--engine", "tlc", "--no-reduce")
    assert status == 0
    assert "warning[split-step]" in out
    assert out.splitlines()[-1].startswith("verified: . (1 warning; tlc searched ")
    assert "not checked: " in out

    strict = interlock("check", "--strict", "--json", "--engine", "explorer")
    assert (strict.status, verdicts(strict)) == (1, {".": "verified"})


def test_the_worst_result_is_the_exit_status(interlock):
    lay_out(Path("teams", "slow"), ENDLESS)
    assert interlock("check", "teams", "--timeout", 0.01).status == 3
    lay_out(Path("teams", "wrong", "spec"), MISLABELLED)
    assert interlock("check", "teams", "--timeout", 0.01).status == 1
    lay_out(Path("teams", "typo"), MISSPELT)
    outcome = interlock("check", "teams", Path("teams/typo/ir.json").absolute(), "--timeout", 0.01, "--json")
    assert outcome.status == 2
    expected = {"teams/slow": "inconclusive", "teams/typo": "invalid", "teams/wrong/spec": "violated"}
    assert verdicts(outcome) == expected
    tally = interlock("check", "--timeout", 0.01).out.splitlines()[-1]
    assert tally == "3 workspaces: 1 violated, 1 invalid, 1 inconclusive"


@pytest.mark.parametrize(
    ("path", "problem"), [(".", "there is no workspace at ."), ("gone", "gone does not exist")]
)
def test_a_path_without_a_workspace_is_invalid_in_every_format(interlock, path, problem):
    text, data, sarif = (interlock("check", path, *flags) for flags in ([], ["--json"], ["--sarif"]))
    assert text.status == data.status == sarif.status == 2
    assert problem in text.out
    assert verdicts(data) == {path: "invalid"}
    assert json.loads(sarif.out)["runs"][0]["results"][0]["level"] == "error"


@pytest.mark.parametrize(
    "flags", [["--json", "--sarif"], ["--timeout", "0"], ["--timeout", "nan"], ["--engine", "oracle"]]
)
def test_bad_usage_names_the_flag(interlock, flags):
    status, out, err = interlock("check", *flags)
    assert (status, out) == (2, "")
    assert flags[0] in err


def test_a_fault_of_our_own_exits_2(interlock, monkeypatch):
    lay_out(Path(), MISLABELLED)
    monkeypatch.setattr("interlock.cli.views.findings.ResultView.show_last", lambda *_: 1 / 0)
    status, _, err = interlock("check")
    assert status == 2
    assert err.startswith("interlock: internal error: ZeroDivisionError")


@pytest.mark.parametrize(("spec", "commands"), [(SOUND, []), (MISSPELT, []), (None, ["repair", "trace"])])
def test_a_person_is_told_what_to_run_after_a_violation(interlock, monkeypatch, spec, commands):
    lay_out(Path("team"), *filter(None, [spec]))
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    err = interlock("check", "--engine", "explorer").err
    assert [each for each in ("repair", "trace") if f"`interlock {each} team`" in err] == commands
