"""The judge against each contract's definition, which looks at the whole run at once."""

import gc
import random
import sys
from functools import cache

import pytest

from interlock.contracts import Action, Close, Impact, Judge
from tests.contracts.rules import contracts_of

# Each may fail, as `args.a` does where there is no such argument.
WHEN, OTHER, KEY = "tool == 'refund' && args.a", "args.b", "args.k"
CONTRACTS = [
    {"when": WHEN, "require": OTHER},
    {"when": WHEN, "never": OTHER},
    {"never": OTHER},
    *({"when": WHEN, "preceded_by": OTHER, **key} for key in ({}, {"key": KEY})),
    *(
        {"when": WHEN, "followed_by": OTHER, **key, **within}
        for key in ({}, {"key": KEY})
        for within in ({}, {"within": 1}, {"within": 3})
    ),
    {"when": WHEN, "at_most": 0},
    {"when": WHEN, "at_most": 2, "key": KEY},
    {"finishes_within": 6},
    {"claims_have_sources": True},
]
FAILS = object()


@cache
def compiled():
    return contracts_of(*CONTRACTS)


def random_run(rng):
    run, step, flaws = [], 0, rng.choice([0, 0, 0.15])
    for _ in range(rng.randrange(14)):
        step += rng.randint(1, 2)
        args = {"a": rng.random() < 0.8, "b": rng.random() < 0.4, "k": rng.choice([1, 1.0, "1", [1]])}
        args = {name: value for name, value in args.items() if rng.random() >= flaws}
        sources = rng.sample([rng.randint(-1, step + 1), " ", "a page"], rng.randint(0, 1))
        run.append(
            Action(
                step,
                "clerk",
                "call_tool",
                rng.choice(["verify", "refund"]),
                args,
                claims=[{"text": "so", "sources": sources}] * (rng.random() < 0.3),
                impact=rng.choice([*Impact, Impact.DONE, Impact.DONE]),
                began=max(0, step - rng.randint(1, 5)) if rng.random() < 0.3 else 0,
            )
        )
    return run


def defined(contract, run, close, last):
    """The steps at which it is violated, those at which it has an error, and whether it is left open."""
    errors, happened = set(), [each for each in run if each.impact is not Impact.NONE]

    def argument(action, name):
        if name not in action.args:
            errors.add(action.step)
        return action.args.get(name, FAILS)

    def keyed(actions):
        pairs = [(each, argument(each, "k") if "key" in contract else 0) for each in actions]
        return [(action, key) for action, key in pairs if key is not FAILS]

    def began(action):
        return action.began or action.step

    about = [
        a for a in happened if "when" not in contract or (a.tool == "refund" and argument(a, "a") is True)
    ]
    if "preceded_by" in contract or "followed_by" in contract:
        others = keyed([a for a in happened if a.impact is Impact.DONE and argument(a, "b") is True])
    bad, is_open = set(), False
    if "require" in contract or "never" in contract:
        bad = {a.step for a in about if argument(a, "b") is ("never" in contract)}
    elif "preceded_by" in contract:
        bad = {
            a.step for a, key in keyed(about) if not any(k == key and b.step < began(a) for b, k in others)
        }
    elif "followed_by" in contract:
        for action, key in keyed(about):
            window = [each for each in run if each.step > action.step][: contract.get("within")]
            if any(k == key and b in window and began(b) > action.step for b, k in others):
                continue
            if len(window) == contract.get("within"):
                bad.add(window[-1].step)
            elif close is Close.CUT_OFF:
                is_open = True
            else:
                bad.add(last)
    elif "at_most" in contract:
        pairs = keyed(about)
        counts = ((a, sum(k == key and b.step <= a.step for b, k in pairs)) for a, key in pairs)
        bad = {action.step for action, count in counts if count > contract["at_most"]}
    elif late := "finishes_within" in contract and run[contract["finishes_within"] :]:
        bad = {late[0].step}
    elif "finishes_within" in contract:
        bad, is_open = {last} if close is Close.FAILED else set(), close is Close.CUT_OFF
    else:
        for action in about:
            failed = (each for each in run if each.impact is not Impact.DONE and each.step < action.step)
            void = [step for each in failed for step in (each.began, each.step)]
            good = ["a page", *(step for step in range(1, began(action)) if step not in void)]
            if any(not {*claim["sources"]} & {*good} for claim in action.claims):
                bad.add(action.step)
    return bad, errors, is_open


def compare(seed):
    rng = random.Random(seed)
    run, close, judge, last = random_run(rng), rng.choice(list(Close)), Judge(compiled()), 99
    reached = [each for action in run for each in judge.see(action)] + judge.end(close, last)
    standings = set()
    for contract, (id, tally) in zip(CONTRACTS, judge.tallies.items(), strict=True):
        own = [each for each in reached if each.contract.id == id]
        bad, errors, is_open = defined(contract, run, close, last)
        assert {each.step for each in own if each.standing == "violated"} == bad, (seed, contract)
        assert {each.step for each in own if each.standing == "error"} == errors, (seed, contract)
        expected = "violated" if bad else "error" if errors else "pending" if is_open else None
        assert tally.standing in ([expected] if expected else ["held", "unused"]), (seed, contract)
        standings.add(tally.standing)
    return standings


@pytest.mark.slow
def test_the_judge_agrees_with_the_definitions():
    met = set().union(*map(compare, range(300)))
    assert met == {"held", "violated", "error", "pending", "unused"}


def test_what_is_foreseen_is_what_happens():
    contracts = [each for each in compiled() if each.kind not in ("followed_by", "finishes_within")]
    for seed in range(60):
        judge = Judge(contracts)
        for action in random_run(random.Random(seed)):
            # So that it is judged, and is not also the step that precedes another.
            action = Action(**vars(action) | {"impact": Impact.UNSURE}) if action.tool == "refund" else action
            foreseen = list(judge.would_break(action))
            failed = {each.contract.id for each in judge.see(action) if each.is_failure}
            assert action.tool != "refund" or set(foreseen) == failed


def call(step, tool, **args):
    return Action(step, "clerk", "call_tool", tool, args)


def test_a_call_under_way_counts_against_a_limit_and_precedes_nothing():
    limit = {"when": "tool == 'refund'", "at_most": 1, "key": "args.order"}
    judge = Judge(contracts_of(limit, {"when": "tool == 'refund'", "preceded_by": "tool == 'verify'"}))
    under_way = [call(1, "refund", order=7), call(2, "verify")]
    assert list(judge.would_break(call(3, "refund", order=7), under_way)) == ["c1", "c2"]
    assert list(judge.would_break(call(3, "refund", order=8), under_way)) == ["c2"]


def test_a_contract_that_met_no_step_has_not_held():
    judge = Judge(
        contracts_of({"when": "tool == 'refund'", "require": "false"}, {"never": "tool == 'refund'"})
    )
    assert judge.see(call(1, "verify")) == []
    judge.end(Close.FINISHED, 2)
    assert [tally.standing for tally in judge.tallies.values()] == ["unused", "held"]


def reachable(root):
    seen, waiting = {id(root)}, [root]
    while waiting:
        new = (each for each in gc.get_referents(waiting.pop()) if not isinstance(each, type))
        for each in new:
            if id(each) not in seen and not callable(each):
                seen.add(id(each))
                waiting.append(each)
    return len(seen)


@pytest.mark.parametrize("is_answered", [True, False])
def test_memory_does_not_grow_with_the_run(is_answered):
    judge, sizes = Judge(compiled()), []
    for step in range(1, 601):
        judge.see(call(step, "refund", a=True, b=is_answered, k=step % 3))
        sizes += [reachable(judge)] if step in (300, 600) else []
    assert sizes[1] < sizes[0] + 50


if __name__ == "__main__":
    for number in range(int(sys.argv[1])):
        compare(number)
