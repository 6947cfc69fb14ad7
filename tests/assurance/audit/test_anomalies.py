import pytest

from tests.assurance.audit.agreement import CODES, first_steps
from tests.assurance.audit.teams import Team, found, told

PLAN = {
    "stores": [{"id": "plan", "initial": 0, "retractable": True}],
    "tools": [{"id": "pay"}, {"id": "mail"}],
}


def test_the_audit_finds_each_anomaly_at_the_step_at_which_the_monitor_does(tmp_path):
    pairs = {seed: first_steps(tmp_path, seed) for seed in (9, 10, 11, 27, 35)}
    assert {seed: pair for seed, pair in pairs.items() if pair[0] != pair[1]} == {}
    assert {CODES[seed % len(CODES)] for seed, pair in pairs.items() if pair[0]} == set(CODES)
    assert (None, None) in pairs.values()


def test_a_stale_commit_is_found_from_the_steps_with_no_word_from_the_monitor(tmp_path):
    team = Team(tmp_path, **PLAN)
    team.ann.read("plan")
    team.bob.commit("plan", 1)
    team.ann.commit("plan", 2)
    team.records[:] = [
        type(each)(*(getattr(each, name) for name in each.__slots__[:6])) for each in team.records
    ]
    run = team.audited(finish=False)
    assert found(run) == [("stale-generation", 3, "ann")]
    assert told(run.first)[:2] == ["step 1: ann reads 0 from plan", "step 2: bob commits 1 to plan"]
    assert (run.first.finding.span.line, run.first.finding.trace.fatal) == (4, 3)


@pytest.mark.parametrize(("outcome", "is_found"), [("ok", True), ("timeout", True), ("no_effect", False)])
def test_a_retraction_undoes_only_what_an_effect_that_may_have_run_rests_on(tmp_path, outcome, is_found):
    team = Team(
        tmp_path, functions=["pay"], stores=PLAN["stores"], tools=[{"id": "pay", "may_time_out": True}]
    )
    team.ann.commit("plan", 1)
    team.bob.read("plan")
    team.tell("bob", "cy")
    team.use("cy", "pay", outcome=outcome)
    team.ann.retract("plan")
    step = team.step
    assert found(team.audited()) == [("causal-cascade", step, "ann")] * is_found


@pytest.mark.parametrize("is_swapped", [True, False])
def test_effects_that_could_be_reordered_fail_as_in_the_run_and_again_if_they_were(tmp_path, is_swapped):
    team = Team(tmp_path, functions=["pay", "mail"], **PLAN)
    team.ann.issue("pay", "7")
    team.ann.issue("mail", "7")
    for start in team.running[:: -1 if is_swapped else 1]:
        team.reply(start)
    run = team.audited()
    assert found(run) == [("effect-reordering", 3, "ann"), *[("effect-reordering", 5, "ann")] * is_swapped]
    assert (run.ending, run.failing_steps) == ("violated", 1)


def test_a_hazard_that_the_monitor_rejected_is_a_violation_as_in_the_run_and_marked_as_blocked(tmp_path):
    team = Team(tmp_path, "topology", **PLAN)
    team.ann.read("plan")
    team.bob.commit("plan", 1)
    team.ann.commit("plan", 2)
    run = team.audited()
    assert (run.verdict, run.ending) == ("violated", "violated")
    assert [(each.code, each.is_blocked) for each in run.violations] == [("stale-generation", True)]


def test_an_anomaly_that_need_not_be_excluded_is_listed_as_unchecked(tmp_path):
    team = Team(tmp_path, must_exclude=["phantom-tool"], **PLAN)
    team.ann.read("plan")
    team.bob.commit("plan", 1)
    team.ann.commit("plan", 2)
    run = team.audited()
    assert (run.verdict, run.blind_spots["stale-generation"]) == ("clean", "it is not in must_exclude")
