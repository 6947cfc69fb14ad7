"""What should be true of a node, and what a run makes of it."""

from dataclasses import dataclass, field
from enum import StrEnum

from interlock.core import Span
from interlock.workflows.causes import Cause
from interlock.workflows.model import Execution, Item, Reference


class Kind(StrEnum):
    EXISTENCE = "existence"
    TEMPORAL = "temporal"
    CAUSAL = "causal"


class Author(StrEnum):
    DERIVED = "derived"
    USER = "user"
    CLAUDE = "Claude"


class Outcome(StrEnum):
    HOLDS = "holds"
    VIOLATED = "violated"
    ERROR = "error"
    """It has no value in this run, which is neither a pass nor a violation."""
    UNUSED = "unused"
    """There is no run, or the run does not hold what it is about."""


@dataclass(frozen=True, slots=True)
class Assertion:
    node: str
    """The id of the node at whose executions it is evaluated."""
    kind: Kind
    text: str
    """In CEL."""
    meaning: str
    span: Span
    """What it was derived from, where the user wrote it, or else the node's name."""
    author: Author = Author.DERIVED
    cause: Cause | None = None
    """What its author says that a violation comes to."""
    reference: Reference | None = field(default=None, repr=False)
    """What it was derived from."""


@dataclass(frozen=True, slots=True)
class Check:
    assertion: Assertion
    outcome: Outcome = Outcome.UNUSED
    execution: Execution | None = None
    """The first at which it is violated, or has no value."""
    item: Item | None = None
    """The one that was at hand then."""
    error: str = ""
