"""The break is the cheapest, and "none" takes proof."""

import pytest

from interlock.check import Options
from interlock.core import CancelledError, Code, Control, Verdict
from interlock.explorer.budget import Budget
from interlock.protocol import analyse
from interlock.stress import Outcome, conclusion, stress
from interlock.stress.trial import trial
from tests.stress.cases import body, sending, team

READ = "receive(mail, msg)"
SERVE = f"while (TRUE) {{ {READ} }}"
ENDLESS = "while (n > 1 /\\ n < 2000000000) { n := n + 1 }"


def thrice(**costs):
    """One of three messages must arrive."""
    agents = {
        "ann": sending("a", "a", "a"),
        "bob": body("bob", READ, "seen := TRUE", SERVE),
        "cat": body("cat", "await seen"),
    }
    faults = {words.replace("_", " "): cost for words, cost in costs.items()}
    return team(agents, faults, services=["bob"], variables="seen = FALSE;")


@pytest.mark.parametrize(
    ("costs", "budget", "words"),
    [
        ({"drop_mail": 1}, 2, "No faults within a budget of 2 break it."),
        ({"drop_mail": 2}, 5, "No faults within a budget of 5 break it."),
        ({"drop_mail": 2}, 6, "costs 6: a message dropped on mail (3 times)."),
        ({"drop_mail": 1, "crash_bob": 4}, 10_000, "costs 3: a message dropped on mail (3 times)."),
        ({"drop_mail": 2, "crash_bob": 5}, 9, "The cheapest way to break it costs 5: a crash of bob."),
        ({"crash_bob": 3}, 2, "Every fault is ruled out or costs more than the budget of 2."),
        ({}, 2, "Every fault is ruled out or costs more than the budget of 2."),
    ],
)
def test_several_cheap_faults_are_weighed_against_a_dear_one(costs, budget, words):
    stressed = stress(thrice(**costs), budget)
    assert conclusion(stressed).endswith(words)
    assert stressed.safe_up_to == (stressed.cost - 1 if stressed.cost else budget)


def test_a_large_budget_ends_where_the_states_do():
    bob = body("bob", SERVE)
    faults = {"drop mail": 1, "duplicate mail": 1, "overtake mail": 1}
    stressed = stress(team({"ann": sending("a", "b"), "bob": bob}, faults, services=["bob"]), 10_000)
    assert conclusion(stressed).endswith("10000 break it. Runs past the bound were not checked.")
    assert [finding.code for finding in stressed.result.findings] == [Code.CHANNEL_BOUND]


def test_a_fault_that_never_fits_the_bound_is_not_contained():
    stressed = stress(
        team({"ann": sending("a"), "bob": body("bob", READ)}, {"duplicate mail": 1}, bound=1), 1
    )
    assert stressed.result.verdict is Verdict.INCONCLUSIVE
    assert stressed.result.findings[0].message.startswith(
        "every run with a message duplicated on mail goes past"
    )


def test_a_queue_that_fills_behind_a_crash_is_reported():
    ann = body("ann", *['send(mail, "a")'] * 3)
    stressed = stress(
        team({"ann": ann, "bob": body("bob", SERVE)}, {"crash bob": 1}, services=["bob"], bound=2), 1
    )
    [(_, single)] = stressed.singles
    assert (single.outcome, single.is_bounded) == (Outcome.CONTAINED, True)
    assert [finding.code for finding in stressed.result.findings] == [Code.CHANNEL_BOUND]


def counting(faults, work=ENDLESS):
    """A second message sets off the work."""
    bob = f"bob1: {READ}; n := n + 1; bob2: {work}; bob3: goto bob1;"
    agents = {"ann": sending("a"), "bob": bob, "cat": body("cat", "await n > 0")}
    return team(agents, faults, services=["bob"], variables="n = 0;")


def test_a_limit_is_never_taken_for_a_pass():
    stressed = stress(counting({"duplicate mail": 1}), 1, Options(megabytes=1))
    assert (stressed.result.verdict, stressed.safe_up_to) == (Verdict.INCONCLUSIVE, 0)
    assert stressed.result.findings[0].message == "the search stopped at its memory limit of 1 MB"


def test_once_the_time_is_up_nothing_more_is_searched():
    protocol = analyse(thrice(drop_mail=2)).protocol
    ended = trial(protocol, protocol.topology.faults, 6, Budget(-1, 100, Control()))
    assert (ended.outcome, ended.safe_up_to, ended.states) == (Outcome.UNKNOWN, 1, 0)


def test_a_break_is_not_called_the_cheapest_past_a_limit():
    stressed = stress(counting({"duplicate mail": 2, "drop mail": 3}), 3, Options(megabytes=1))
    assert [finding.code for finding in stressed.result.findings] == [Code.DEADLOCK, Code.INCOMPLETE]
    assert conclusion(stressed).endswith(
        "There may be a cheaper way; nothing that costs 1 or less breaks it."
    )


def test_a_limit_above_the_break_casts_no_doubt():
    stressed = stress(counting({"duplicate mail": 1, "drop mail": 1}), 3, Options(megabytes=1))
    assert conclusion(stressed) == "The cheapest way to break it costs 1: a message dropped on mail."
    assert [single.outcome for _, single in stressed.singles] == [Outcome.BREAKS, Outcome.UNKNOWN]


def test_what_only_tlc_can_evaluate_is_never_taken_for_a_pass():
    work = 'if (n > 1) { msg := CHOOSE label \\in {"a", "b"} : TRUE }'
    result = stress(counting({"duplicate mail": 1}, work), 1).result
    assert result.verdict is Verdict.INCONCLUSIVE
    assert result.findings[0].message.endswith("which the explorer does not support")


def test_it_can_be_cancelled():
    heard = []
    control = Control(lambda: any(progress.activity != "no fault" for progress in heard), heard.append)
    with pytest.raises(CancelledError):
        stress(counting({"duplicate mail": 1}), 1, control=control)
