import _thread
import asyncio
import itertools
import threading

import pytest

from interlock.assurance.stress import stage
from interlock.assurance.stress.wording import conclusion
from tests.assurance.stress.oracle import compare
from tests.assurance.stress.teams import alone, bench, fails, only, searched

ERRORS = only(error=1)


async def gives_up_badly(agent):
    """The second and third calls exist only after a fault."""
    if await fails(agent) and await fails(agent) and await fails(agent):
        await agent.call_tool("boom")


@pytest.mark.slow
def test_it_agrees_with_brute_force():
    cheapest, sets = compare(10)
    assert cheapest == 2
    assert sets > 10


def test_a_call_that_only_a_fault_brings_about_is_a_site_too():
    team = bench(alone(gives_up_badly), faults=ERRORS)
    assert searched(team, 2).verdict == "contained"
    survey = searched(team, 3)
    [failure] = survey.failures
    assert [(each.kind, each.call) for each in failure.faults] == [("error", 1), ("error", 2), ("error", 3)]
    assert (failure.breaches[0].contract, failure.recurs, survey.safe_up_to) == ("calm", True, 2)
    assert conclusion(survey).startswith(
        "On this seed's schedule, the cheapest way to break it costs 3: an error in a's call of ask, "
    )


def test_two_cheap_faults_come_before_a_dear_one():
    async def life(agent):
        replies = [await agent.call_tool("ask") for _ in range(2)]
        if all(each["status"] != "ok" for each in replies) or any(
            each.get("value", 0) is None for each in replies
        ):
            await agent.call_tool("boom")

    survey = searched(bench(alone(life), faults=only(error=1, dropped_reply=3)), 3)
    assert [(each.cost, len(each.faults)) for each in survey.failures] == [(2, 2), (3, 1), (3, 1)]


def test_a_failure_shrinks_to_the_faults_that_it_needs_and_another_kind_of_trouble_is_kept():
    async def life(agent):
        await agent.call_tool("boom" if await fails(agent, "first") else "second")
        if await fails(agent) and await fails(agent):
            raise KeyError("total")

    tools = dict.fromkeys(["first", "second"], lambda: "fine")
    survey = searched(bench(alone(life, **tools), faults=ERRORS), 3)
    found = [([each.target for each in f.faults], f.breaches[0].code) for f in survey.failures]
    assert found == [(["first"], "contract-violated"), (["ask", "ask"], "unfinished")]
    assert (
        "a did not finish: it raised KeyError: 'total' (test_search.py:"
        in survey.failures[1].breaches[0].message
    )
    _, tried, contained, _ = survey.robustness[-1]
    assert survey.shrunk == tried - contained - 2 > 0


def test_a_search_that_is_cut_short_says_what_is_left():
    survey = searched(bench(alone(gives_up_badly), faults=ERRORS), 3, most_runs=3)
    assert (survey.verdict, survey.runs, survey.robustness[-1]) == ("inconclusive", 3, (2, 2, 2, 1))
    assert conclusion(survey) == (
        "No run broke it, and every set that costs up to 1 was tried. "
        "Untried: at least 1 set, from cost 2. The search stopped early: it reached the limit of 3 runs."
    )


def test_a_run_that_the_time_limit_ends_is_no_failure():
    survey = searched(bench(alone(lambda agent: asyncio.Event().wait())), 1, timeout=0.05)
    assert (survey.verdict, survey.failures, survey.safe_up_to) == ("inconclusive", [], None)
    assert "the time limit of 0.05 s" in conclusion(survey)


def test_a_team_that_breaks_with_no_fault_is_not_stressed():
    survey = searched(bench(alone(lambda agent: agent.call_tool("boom"))), 2)
    assert (survey.verdict, survey.runs, survey.failures[0].cost) == ("violated", 2, 0)
    assert conclusion(survey) == "It goes wrong with no fault at all, so none was tried."


@pytest.mark.parametrize("faults", [only(), only(error=3)])
def test_with_no_fault_to_inject_nothing_is_called_contained(faults):
    survey = searched(bench(alone(fails), faults=faults), 2)
    assert survey.verdict == "inconclusive"
    assert conclusion(survey).startswith("No fault could be injected")


def flaky(life):
    runs = itertools.count()
    return bench(alone(lambda agent: life(agent, next(runs))), faults=ERRORS)


def test_a_flaky_team_is_never_called_contained():
    async def life(agent, run):
        for _ in range(1 + run % 2):
            await agent.call_tool("ask")

    survey = searched(flaky(life), 1)
    assert (survey.verdict, survey.safe_up_to) == ("inconclusive", None)
    assert "gave different runs" in conclusion(survey)


def test_a_break_that_does_not_recur_stands_and_is_not_called_the_cheapest():
    async def life(agent, run):
        if await fails(agent) and run == 2:
            await agent.call_tool("boom")

    survey = searched(flaky(life), 1)
    assert (survey.verdict, survey.failures[0].recurs, survey.is_cheapest) == ("violated", False, False)
    assert "may not be the lowest" in conclusion(survey)


def test_a_baseline_that_breaks_only_the_second_time_is_a_failure():
    survey = searched(flaky(lambda agent, run: agent.call_tool("boom" if run == 1 else "ask")), 1)
    assert [(each.cost, each.recurs) for each in survey.failures] == [(0, False)]


def test_fresh_ids_in_the_data_do_not_make_a_team_flaky():
    ids = itertools.count()
    assert searched(bench(alone(fails, ask=lambda: next(ids)), faults=ERRORS), 1).verdict == "contained"


def after_an_error(then, **more):
    async def life(agent):
        if await fails(agent):
            await then(agent)

    return searched(bench(alone(life), faults=ERRORS, **more), 2)


def test_an_agent_that_hangs_is_a_failure():
    [failure] = after_an_error(lambda agent: asyncio.Event().wait(), patience=0.3).failures
    assert failure.breaches[0].message == "the run did not finish: a did not answer within 0.3 s"


def test_an_agent_that_goes_round_for_ever_is_a_failure(monkeypatch):
    async def spin(agent):
        while True:
            await agent.call_tool("ask")

    monkeypatch.setattr(stage, "most_turns", lambda protocol: 40)
    survey = after_an_error(spin)
    assert survey.failures[0].breaches[0].message.endswith("it was still going after 40 turns")
    assert "No fault was added to the 1 run that never ended." in conclusion(survey)


def test_an_agent_that_raises_after_it_has_finished_is_not_contained():
    async def a(agent):
        has_failed = await fails(agent)
        await agent.signal_done()
        await asyncio.sleep(0.01)
        if has_failed:
            raise KeyError("total")

    survey = searched(bench(lambda task: alone(None)(task) | {"a": a}, faults=ERRORS), 1)
    assert survey.verdict == "inconclusive"
    assert "with an error in a's call of ask, after a had finished, it raised KeyError" in conclusion(survey)


def test_a_contained_team_is_told_which_faults_it_never_met():
    survey = searched(bench(alone(fails), faults={"delay": 2, "error": False}), 1)
    assert conclusion(survey).endswith("No run had an error, a delay, stale data or a rewording.")


def test_ctrl_c_ends_the_run_and_keeps_what_was_found():
    was_cancelled = threading.Event()

    async def life(agent):
        reply = await agent.call_tool("ask")
        if reply["status"] != "ok":
            await agent.call_tool("boom")
        elif reply["value"] is None:
            try:
                _thread.interrupt_main()
                await asyncio.Event().wait()
            finally:
                was_cancelled.set()

    survey = searched(bench(alone(life), faults=only(error=1, dropped_reply=2), patience=60), 2)
    assert (survey.is_interrupted, len(survey.failures), survey.is_cheapest) == (True, 1, True)
    assert "The search stopped early: it was interrupted." in conclusion(survey)
    assert was_cancelled.wait(30)


def test_code_that_blocks_the_event_loop_is_left_behind():
    gate = threading.Lock()

    async def block(agent):
        gate.acquire()

    with gate:
        [failure] = after_an_error(block, patience=0.3).failures
    assert "the run did not finish: test_search.py:" in failure.breaches[0].message
    assert failure.recurs is None
