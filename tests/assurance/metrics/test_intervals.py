import math
from dataclasses import astuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from interlock.assurance.metrics.intervals import Count, inverse, share_of
from tests.assurance.metrics.coverage import as_if_independent, coverage


def single(hits, runs):
    return [Count(run < hits, 1) for run in range(runs)]


@pytest.mark.parametrize(("hits", "runs"), [(0, 1), (1, 1), (0, 20), (20, 20), (1, 2), (7, 20), (3, 500)])
def test_with_one_chance_a_run_each_end_leaves_the_binomial_tail(hits, runs):
    def chance(rate, counts):
        return sum(math.comb(runs, each) * rate**each * (1 - rate) ** (runs - each) for each in counts)

    found = share_of(single(hits, runs))
    assert found.value == hits / runs
    assert chance(found.low, range(hits, runs + 1)) == pytest.approx(0.025) if hits else found.low == 0
    assert chance(found.high, range(hits + 1)) == pytest.approx(0.025) if hits < runs else found.high == 1


def test_steps_that_fail_together_count_for_no_more_than_their_run():
    together = share_of(Count(hits * 1000, 1000) for hits, _ in single(7, 20))
    assert astuple(together) == pytest.approx(astuple(share_of(single(7, 20))))


def test_one_long_run_with_no_failure_proves_little():
    found = inverse(share_of([Count(0, 1_000_000)]))
    assert astuple(found) == (math.inf, pytest.approx(1 / 0.975), math.inf)


def test_runs_with_no_chance_are_no_evidence():
    assert share_of([]) is share_of([Count(0, 0)]) is None
    assert share_of([Count(1, 4), *[Count(0, 0)] * 50]) == share_of([Count(1, 4)])


@settings(max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 10**7), st.integers(0, 10**7)).filter(any), min_size=1, max_size=30))
def test_an_interval_holds_its_value_has_a_width_and_ignores_order(pairs):
    counts = [Count(hits, hits + misses) for hits, misses in pairs]
    found = share_of(counts)
    assert 0 <= found.low <= found.value <= found.high <= 1
    assert found.low < found.high
    assert share_of(reversed(counts)) == found


@pytest.mark.parametrize("system", ["a rate for each run", "rare bursts", "bad runs are 3 times as long"])
def test_it_covers_the_truth_where_independent_steps_would_not(system):
    assert coverage(system, runs=10, samples=100) >= 0.95
    assert coverage(system, runs=10, samples=30, estimate=as_if_independent) < 0.8
