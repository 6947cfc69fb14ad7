"""What a contract comes to, at one step and over a run."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from interlock.core import Code, Finding, Span
from interlock.topology import Contract


class Standing(StrEnum):
    """From best to worst."""

    UNUSED = "unused"
    """No step was one that it is about."""
    HELD = "held"
    PENDING = "pending"
    """Something is owed, and the run has not shown whether it comes."""
    ERROR = "error"
    VIOLATED = "violated"

    def or_worse(self, other: "Standing") -> "Standing":
        return self if _RANK[self] >= _RANK[other] else other


FAILURES = (Standing.VIOLATED, Standing.ERROR)
_RANK = {standing: rank for rank, standing in enumerate(Standing)}


_WORDS = {
    Standing.VIOLATED: "violated",
    Standing.ERROR: "could not be evaluated",
    Standing.PENDING: "undecided when the run was cut off",
    Standing.UNUSED: "never applied",
}
_MOST_NAMED = 6


def summary_of(standings: Mapping[str, str]) -> str:
    """Such as `3 held; 1 never applied (one-refund)`. Empty if there are no contracts."""
    held = sum(each == Standing.HELD for each in standings.values())
    parts = [f"{held} held"] * bool(held)
    for standing, words in _WORDS.items():
        if ids := [id for id, each in standings.items() if each == standing]:
            parts.append(
                f"{len(ids)} {words} ({', '.join(ids[:_MOST_NAMED])}{', ...' * (len(ids) > _MOST_NAMED)})"
            )
    return "; ".join(parts)


class Close(StrEnum):
    """How a stream of steps comes to its end."""

    FINISHED = "finished"
    FAILED = "failed"
    """The run ended by itself with an agent unfinished, as in a deadlock. Nothing more would have come."""
    CUT_OFF = "cut off"
    """It was stopped, or the rest is not known."""


@dataclass(frozen=True, slots=True)
class Judgement:
    contract: Contract
    standing: Standing
    step: int
    agent: str = ""
    """Whose step broke the contract, or began the wait. Empty if it is the run's as a whole."""
    reason: str = ""
    span: Span | None = None
    """The expression at fault."""
    cause: int | None = None
    """The earlier step that is still owed something."""

    @property
    def is_failure(self) -> bool:
        return self.standing in FAILURES

    def finding(self) -> Finding:
        """Of a failure."""
        contract = self.contract
        if self.standing is Standing.ERROR:
            code, what = Code.CONTRACT_ERROR, "cannot be evaluated"
        else:
            code, what = Code.CONTRACT_VIOLATED, "is violated"
        message = f"the contract {contract.id} {what} at step {self.step}: {self.reason}"
        return Finding(code, message, self.span or contract.span, contract.description)


@dataclass(slots=True)
class Tally:
    """Of one contract, so far."""

    standing: Standing = Standing.UNUSED
    violations: int = 0
    errors: int = 0
