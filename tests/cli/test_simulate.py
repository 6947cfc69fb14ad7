import json
from pathlib import Path

import pytest

from tests.workspaces import workspace

EXAMPLES = Path(__file__).parents[2] / "examples"


def written(folder, processes, **parts):
    made = workspace(processes, **parts)
    for source in (made.topology, made.spec, made.config):
        (folder / source.name).write_text(source.text)
    return folder


def test_a_run_that_finishes_exits_0_and_names_its_seed(interlock):
    status, out, err = interlock(
        "run", EXAMPLES / "refund/fixed", "--simulate", "--seed", 3, "--record", "r.jsonl"
    )
    assert (status, err) == (0, "")
    assert out.startswith("finished: ")
    assert out.endswith("simulated with seed 3)\n")
    assert json.loads(Path("r.jsonl").read_text().splitlines()[-1])["result"] == {"status": "finished"}


def test_an_unverified_protocol_runs_only_if_forced(interlock):
    arguments = ("run", EXAMPLES / "review", "--simulate", "--record", "r.jsonl")
    status, out, err = interlock(*arguments)
    assert (status, out, Path("r.jsonl").exists()) == (1, "", False)
    assert "--force" in err
    runs = (interlock(*arguments, "--force", "--json", "--seed", seed) for seed in range(20))
    [result] = json.loads(next(each for each in runs if each.status == 1).out)["results"]
    assert (result["verdict"], result["findings"][0]["code"], result["run"]["mode"]) == (
        "violated",
        "deadlock",
        "order",
    )


def test_a_split_step_is_warned_of_first_and_can_deadlock(interlock, tmp_path):
    body = "a: acquire_lock({0}); acquire_lock({1}); b: release_lock({0}); release_lock({1});"
    folder = written(tmp_path, {"ann": body.format(*"kl"), "bob": body.format(*"lk")}, locks="kl")
    runs = (interlock("run", folder, "--simulate", "--seed", seed) for seed in range(20))
    _, out, err = next(each for each in runs if each.status == 1)
    assert err.startswith("warning[split-step]")
    assert out.startswith("error[deadlock]: ann and bob each wait for a lock that the other holds")


def test_a_run_that_never_ends_is_stopped(interlock, tmp_path, monkeypatch):
    monkeypatch.setattr("interlock.runtime.simulation.schedule.MOST_TURNS", -450)
    folder = written(tmp_path, {"ann": "a: acquire_lock(l); b: release_lock(l); goto a;"}, locks="l")
    status, out, _ = interlock("run", folder, "--simulate", "--force")
    assert status == 3
    assert "ann did not finish: it was still going after 50 turns" in out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["nowhere"], "does not exist"),
        ([EXAMPLES / "refund/fixed", "--error-rate", "1"], "from 0 to below 1"),
        ([EXAMPLES / "refund/fixed", "--error-rate", "nan"], "from 0 to below 1"),
        ([EXAMPLES / "refund/fixed", "--record", "."], "is a folder"),
    ],
)
def test_a_run_that_cannot_start_exits_2(interlock, arguments, words):
    status, _, err = interlock("run", "--simulate", *arguments)
    assert status == 2
    assert words in err


def test_a_run_goes_on_past_a_contract_and_says_what_became_of_each(interlock, tmp_path):
    contracts = [
        {"id": "quiet", "never": "operation == 'acquire_lock'"},
        {"id": "brief", "finishes_within": 9},
        {"id": "sourced", "claims_have_sources": True},
        {"id": "small", "require": "args.n > 0"},
    ]
    body = "a: acquire_lock(page); b: release_lock(page);"
    run = ("run", written(tmp_path, {"ann": body}, locks=["page"], contracts=contracts), "--simulate")
    summary = (
        "contracts: 1 held; 1 violated (quiet); 1 could not be evaluated (small); 1 never applied (sourced)"
    )
    status, out, err = interlock(*run, "--record", "r.jsonl")
    assert (status, err.startswith("Simulated agents pass no arguments")) == (1, True)
    assert summary in " ".join(out.split())
    assert summary in " ".join(interlock("replay", "r.jsonl").out.split())
    verdicts = json.loads(interlock(*run, "--json").out)["results"][0]["run"]["contracts"]
    assert verdicts == {"quiet": "violated", "brief": "held", "sourced": "unused", "small": "error"}
