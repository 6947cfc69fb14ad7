"""What a stress test of running agents comes to."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from interlock.assurance.faults import Fate
from interlock.assurance.stress.trial import Breach, Schedule, cost_of
from interlock.core import Finding


@dataclass(slots=True)
class Failure:
    """A set of faults that breaks something which none of its parts breaks."""

    faults: Schedule
    breaches: Sequence[Breach]
    findings: tuple[Finding, ...]
    fates: Sequence[Fate]
    recording: Path
    recurs: bool | None = None
    """Whether a second run went wrong in the same way; None if there was none."""

    @property
    def cost(self) -> int:
        return cost_of(self.faults)


@dataclass(slots=True)
class Level:
    """The sets of faults that have one cost."""

    tried: int = 0
    contained: int = 0
    left: int = 0
    """Those that are known and were not tried. Each may have led to dearer ones."""


class Robustness(NamedTuple):
    """Of the sets that cost at most the budget, the empty one included."""

    budget: int
    tried: int
    contained: int
    left: int


@dataclass(slots=True)
class Survey:
    agents: str
    mode: str
    seed: int
    budget: int
    runs: int = 0
    levels: dict[int, Level] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)
    """The cheapest first."""
    shrunk: int = 0
    """How many other sets broke it, each with some of `failures` as its parts."""
    singles: list[Fate] = field(default_factory=list)
    """Of each fault that was tried alone."""
    too_dear: int = 0
    """How many faults cost more than the budget even alone."""
    cut_off: int = 0
    """How many runs never ended, so that no fault was added to theirs."""
    contracts: dict[str, bool] = field(default_factory=dict)
    """Whether each was about a step of any run."""
    kinds: set[str] = field(default_factory=set)
    """Those of the faults that were tried."""
    is_repeatable: bool = True
    """False once the same seed and faults were seen to give another run."""
    halt: str = ""
    """Why the search stopped early."""
    is_interrupted: bool = False

    @property
    def left(self) -> int:
        return sum(level.left for level in self.levels.values())

    @property
    def verdict(self) -> str:
        if self.failures:
            return "violated"
        return "contained" if self.safe_up_to == self.budget and len(self.levels) > 1 else "inconclusive"

    @property
    def safe_up_to(self) -> int | None:
        """Every set that costs this much or less was tried, and contained."""
        doubts = (cost for cost, level in self.levels.items() if level.left or level.contained < level.tried)
        safe = min(doubts, default=self.budget + 1) - 1
        return safe if self.is_repeatable and safe >= 0 else None

    @property
    def is_cheapest(self) -> bool:
        """Whether no cheaper set than the first failure's can break it."""
        return bool(self.failures) and self.failures[0].cost - 1 in (-1, self.safe_up_to)

    @property
    def robustness(self) -> list[Robustness]:
        """At each budget that brings more sets."""
        rows = [Robustness(0, 0, 0, 0)]
        for cost, level in sorted(self.levels.items()):
            _, tried, contained, left = rows[-1]
            rows.append(Robustness(cost, tried + level.tried, contained + level.contained, left + level.left))
        return rows[1:]
