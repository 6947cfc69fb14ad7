import json
from dataclasses import replace
from html import unescape
from pathlib import Path

import pytest

from interlock.assurance.audit import ClaimTally, ContractTally, FaultTally, RunAudit, Violation, audit
from interlock.assurance.metrics import measure, metrics_json, metrics_page, metrics_remarks, metrics_table
from interlock.core import Code, Finding, Result, Source, Verdict
from tests.runtime.recording.runs import SALE, recorded, shop

MARKUP = "<img src=x onerror='alert(1)'>&amp;"


def run(verdict=Verdict.CLEAN, ending="finished", **tallies):
    return RunAudit(Path("run.jsonl"), Result(verdict, ()), "", ending, ending == "finished", **tallies)


RUNS = [
    run(steps=10, contracts={"cap": ContractTally(), "order": ContractTally()}, decisions={"allow": 3}),
    run(steps=5, refusals=2, contracts={"cap": ContractTally()}, faults=FaultTally(1, 1, 1, 1)),
    run(
        Verdict.VIOLATED,
        steps=20,
        failing_steps=4,
        contracts={"cap": ContractTally(violations=3), "order": ContractTally()},
        failures={Code.ROLE_DRIFT: 2},
        claims=ClaimTally(made=8, unsupported=4, carried=1),
        faults=FaultTally(3, 2, 1, 0),
        decisions={"allow": 4, "block": 1},
    ),
    run(Verdict.INCONCLUSIVE, None, steps=5, contracts={"cap": ContractTally(errors=1)}),
    run(Verdict.INVALID, None),
]


def counted(figure):
    return figure["value"], figure["count"], figure["total"], figure["runs"]


def lines(runs):
    return {line.figure.strip(): tuple(line[1:]) for line in metrics_table(measure(runs))}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("success", (0.5, 2, 4, 4)),
        ("termination", (0.75, 3, 4, 4)),
        ("refusal", (0.25, 1, 4, 4)),
        ("steps_between_failures", (10, 4, 40, 4)),
        ("unsupported_claims", (0.5, 4, 8, 1)),
        ("claim_propagation", (0.25, 1, 4, 1)),
        ("fault_detection", (0.75, 3, 4, 2)),
        ("fault_mitigation", (0.5, 2, 4, 2)),
        ("fault_containment", (0.25, 1, 4, 2)),
        ("contracts.cap", (0.5, 2, 4, 4)),
        ("contracts.order", (0, 0, 2, 2)),
        ("failures.role-drift", (0.25, 1, 4, 4)),
        ("decisions.allow", (0.875, 7, 8, 2)),
        ("decisions.block", (0.125, 1, 8, 2)),
        ("decisions.escalate", (0, 0, 8, 2)),
    ],
)
def test_each_figure_counts_what_it_says(name, expected):
    figure = metrics_json(measure(RUNS))
    for key in name.split("."):
        figure = figure[key]
    assert counted(figure) == expected
    assert figure["low"] <= figure["value"] < figure["high"]


def test_the_order_of_the_runs_changes_nothing():
    assert json.dumps(metrics_json(measure(RUNS))) == json.dumps(metrics_json(measure(RUNS[::-1])))
    assert metrics_table(measure(RUNS)) == metrics_table(measure(RUNS[::-1]))


def test_what_is_left_out_or_unjudged_is_said():
    assert metrics_remarks(measure(RUNS[:3])) == []
    left_out, unended = metrics_remarks(measure(RUNS))
    assert "leave out 1 file" in left_out
    assert "1 run with no recorded end" in unended
    assert lines(RUNS)["cap"] == ("50%", "6.7% to 93.3%", "2 of 4 runs; in 1 it failed to evaluate")


def test_real_runs_tell_a_kept_contract_from_one_that_no_step_tried(tmp_path):
    cap = {"id": "cap", "when": "tool == 'pay'", "require": "args.cents <= 100"}
    rules = Source("ir.json", json.dumps(json.loads(shop().topology.text) | {"contracts": [cap]}))
    files = recorded(tmp_path / "whole.jsonl", SALE), recorded(tmp_path / "cut.jsonl", SALE[:2])
    table = lines([run for file in files for run in audit(file, rules)])
    assert table["cap"][2] == "1 of 2 runs; in 1 it was not checked"
    assert (table["Success"][2], table["Termination"][2]) == ("0 of 2 runs", "1 of 2 runs")
    assert table["Mean steps between failures"][2] == f"1 failure in {len(SALE) + 2} steps"


def test_no_failure_gives_a_bound_and_no_chance_gives_no_number():
    runs = [run(steps=10)] * 20
    assert lines(runs)["Mean steps between failures"] == (
        "no failure",
        "5.9 or more",
        "0 failures in 200 steps",
    )
    assert lines(runs)["Success"] == ("100%", "83% to 100%", "20 of 20 runs")
    assert lines(runs)["Claims"] == ("", "", "No agent made a claim.")
    figures = json.loads(json.dumps(metrics_json(measure(runs)), allow_nan=False))
    spacing = figures["steps_between_failures"]
    assert (spacing["value"], spacing["low"], spacing["high"]) == (None, pytest.approx(5.937, abs=1e-3), None)
    assert list(figures["claim_propagation"].values()) == [None, None, None, 0, 0, 0]


def test_no_run_at_all_gives_no_number():
    assert lines(RUNS[-1:])["Success"] == ("no data", "", "no runs")
    assert 'class="mark"' not in metrics_page(measure(RUNS[-1:]))


def test_a_run_that_fails_before_its_first_call_has_one_failing_step():
    figures = metrics_json(measure([run(Verdict.VIOLATED, "violated", failing_steps=1)]))
    assert counted(figures["steps_between_failures"]) == (1, 1, 1, 1)


def test_the_page_has_the_tables_numbers_and_keeps_names_as_text():
    finding = Finding(Code.DEADLOCK, MARKUP, Source("run.jsonl", "").span())
    violation = Violation(7, MARKUP, finding, Code.DEADLOCK)
    odd = replace(RUNS[2], file=Path(MARKUP), violations=(violation,), contracts={MARKUP: ContractTally(1)})
    page = metrics_page(measure([*RUNS, odd]))
    assert "<img" not in page
    assert unescape(page).count(MARKUP) == 3
    assert all(cell in page for line in metrics_table(measure([*RUNS, odd]))[1:] for cell in line[1:])


def test_a_long_list_of_runs_keeps_the_gravest():
    page = metrics_page(measure([run()] * 300 + RUNS))
    assert "These are 200 of 305." in page
    assert page.count('<span class="violated">') == page.count('<span class="invalid">') == 1
