"""A measured number with its uncertainty, and how both are written."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_UP, Decimal

NO_DATA = "no data"


@dataclass(frozen=True, slots=True)
class Estimate:
    value: float
    low: float
    high: float
    """The ends of its confidence interval. A number that is known exactly has none but itself."""


def percent(share: float, rounding: str = ROUND_HALF_UP) -> str:
    """Only none is written as 0%, and only all as 100%."""
    margin = min(share, 1 - share) * 100
    places = max(1 - math.floor(math.log10(margin)), 0) if margin > 0 else 0
    return f"{_rounded(share * 100, places, rounding)}%"


def amount(number: float, rounding: str = ROUND_HALF_UP) -> str:
    return "∞" if math.isinf(number) else _rounded(number, int(number < 100), rounding)


def interval(estimate: Estimate, written: Callable[[float, str], str] = percent) -> str:
    """Rounded outwards, so that it is never narrower than it was computed."""
    low = written(estimate.low, ROUND_FLOOR)
    if math.isinf(estimate.high):
        return f"{low} or more"
    return f"{low} to {written(estimate.high, ROUND_CEILING)}"


def _rounded(number: float, places: int, rounding: str) -> str:
    exact = Decimal(f"{number:.13g}").quantize(Decimal(10) ** -places, rounding)
    return f"{exact.normalize():,f}"
