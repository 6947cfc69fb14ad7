import json
import shutil

import pytest

from tests.cli.samples import ENDLESS, MISSPELT, REVIEW, SOUND, TOPOLOGY, changed, lay_out

HEDGED = REVIEW.with_name("hedged-search")


@pytest.fixture
def hedged(tmp_path):
    return shutil.copytree(HEDGED, tmp_path / "team").name


def test_the_cheapest_break_and_the_table(interlock, hedged):
    status, out, err = interlock("stress", hedged)
    lines = out.splitlines()
    assert (status, err) == (1, "")
    assert lines[0] == "error[deadlock]: planner waits forever for a message on answers"
    assert lines[5:-1] == [
        '   2. planner  has "query" dropped from to_web      <- fault: drop',
        '   3. planner  has "query" dropped from to_archive  <- fault: drop',
        "",
        "Each fault, once and alone:",
        "  channel     drop       duplicate  overtake",
        "  to_web      contained  contained  impossible",
        "  to_archive  contained  contained  impossible",
        "  results     contained  contained  contained",
        "  answers     ruled out  ruled out  impossible",
        "  agent    crash",
        "  picker   deadlock (cost 5)",
        "  web      contained (cost 2)",
        "  archive  contained (cost 2)",
        "",
        "The cheapest way to break it costs 2: "
        "a message dropped on to_web and a message dropped on to_archive.",
    ]
    assert lines[-1].startswith("violated: team (1 error; explorer searched ")


def test_nothing_within_the_budget(interlock, hedged):
    status, out, _ = interlock("stress", f"{hedged}/ir.json", "--budget", 1)
    assert (status, out.splitlines()[-2]) == (0, "No faults within a budget of 1 break it.")
    assert out.splitlines()[-1].startswith("verified: team (")


def test_json_is_that_of_check_and_one_more_field(interlock, hedged):
    status, out, _ = interlock("stress", hedged, "--json")
    [result] = json.loads(out)["results"]
    [checked] = json.loads(interlock("check", hedged, "--json", "--engine", "explorer").out)["results"]
    assert (status, result["verdict"], list(result)) == (1, "violated", [*checked, "stress"])
    drops = [{"kind": "drop", "target": target, "cost": 1} for target in ("to_web", "to_archive")]
    assert [step["fault"] for step in result["findings"][0]["steps"]] == [None, *drops]
    stress = result["stress"]
    assert [stress[key] for key in ("subject", "budget", "cost", "safe_up_to")] == ["model", 2, 2, 1]
    assert stress["faults"] == drops
    assert stress["single_faults"][-3] == {
        "kind": "crash",
        "target": "picker",
        "cost": 5,
        "outcome": "breaks",
        "bounded": False,
        "code": "deadlock",
        "message": "planner waits forever for a message on answers",
    }


@pytest.mark.parametrize(
    ("files", "status", "words"),
    [
        ({}, 1, "It goes wrong with no fault at all."),
        ({"spec": MISSPELT}, 2, "It cannot be checked"),
        ({"spec": ENDLESS}, 3, "The explorer cannot verify it even with no fault"),
        (
            {"spec": SOUND, "topology": changed(TOPOLOGY, "{", '{"faults": {"dorp": 2},')},
            2,
            '"faults" cannot have the key "dorp"; did you mean drop?',
        ),
    ],
)
def test_no_fault_is_tried_unless_the_protocol_is_verified(interlock, tmp_path, files, status, words):
    ended = interlock("stress", lay_out(tmp_path, **files), "--timeout", 0.2 if status == 3 else 60)
    assert (ended.status, words in ended.out, "Each fault" in ended.out) == (status, True, False)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--budget", 0], "from 1 to 10,000"),
        (["--budget", "1.5"], "--budget"),
        (["--timeout", "nan"], "above 0"),
        (["nowhere"], "nowhere does not exist"),
        (["nowhere", "--json"], '"verdict": "invalid"'),
    ],
)
def test_bad_usage(interlock, arguments, words):
    status, out, err = interlock("stress", *arguments)
    assert (status, words in out + err) == (2, True)
