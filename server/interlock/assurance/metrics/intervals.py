"""Confidence intervals for which runs are independent, and what happens within a run is not.

`docs/metrics.md` gives the formula.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import count
from typing import NamedTuple

from interlock.report.estimate import Estimate

CONFIDENCE = 0.95

_TAIL = (1 - CONFIDENCE) / 2
_TINY = 1e-300


class Count(NamedTuple):
    """Of one run's `chances`, such as its steps, so many were `hits`."""

    hits: int
    chances: int


def share_of(counts: Iterable[Count]) -> Estimate | None:
    """All hits over all chances, or None if there was no chance.

    Each end allows for one more run of the largest size: all misses for the low end, all hits for the high.
    With one chance a run, that is exactly the Clopper-Pearson interval.
    """
    runs = [each for each in counts if each.chances]
    if not runs:
        return None
    hits, chances = map(sum, zip(*runs, strict=True))
    largest = max(each.chances for each in runs)
    low = _quantile([*runs, Count(0, largest)], _TAIL) if hits else 0.0
    high = _quantile([*runs, Count(largest, largest)], 1 - _TAIL) if hits < chances else 1.0
    return Estimate(hits / chances, low, high)


def inverse(share: Estimate) -> Estimate:
    """Chances for each hit."""
    return Estimate(*(1 / each if each else math.inf for each in (share.value, share.high, share.low)))


def _quantile(runs: Sequence[Count], level: float) -> float:
    """Of the beta distribution with the mean and variance that the share has when runs get random weights."""
    hits, chances = map(sum, zip(*runs, strict=True))
    # In whole numbers, so that the order of the runs cannot change a digit.
    scatter = sum((each.hits * chances - hits * each.chances) ** 2 for each in runs)
    weight = hits * (chances - hits) * chances**2 * (len(runs) + 1) / (scatter * len(runs)) - 1
    a, b = weight * hits / chances, weight * (chances - hits) / chances
    low, high = 0.0, 1.0
    while low < (middle := (low + high) / 2) < high:
        low, high = (middle, high) if _beta_below(middle, a, b) < level else (low, middle)
    return middle


def _beta_below(x: float, a: float, b: float) -> float:
    """The regularised incomplete beta function, from its continued fraction by Lentz's method."""
    logarithm = math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b) + a * math.log(x) + b * math.log1p(-x)
    if x < (a + 1) / (a + b + 2):
        return math.exp(logarithm) / (a * _fraction(x, a, b))
    return 1 - math.exp(logarithm) / (b * _fraction(1 - x, b, a))


def _fraction(x: float, a: float, b: float) -> float:
    value, above, below = 1.0, 1.0, 0.0
    for index in count(1):
        m, is_odd = divmod(index, 2)
        term = x * (-(a + m) * (a + b + m) if is_odd else m * (b - m)) / ((a + index - 1) * (a + index))
        above, below = (1 + term / above) or _TINY, 1 / ((1 + term * below) or _TINY)
        value *= above * below
        if is_odd and abs(above * below - 1) < 1e-14:
            break
    return value
