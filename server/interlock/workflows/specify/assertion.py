"""What should be true of a node, and what a run makes of it."""

from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto

from interlock.core import Span
from interlock.workflows.causes import Cause
from interlock.workflows.model import Execution, Item, Reference


class Kind(StrEnum):
    EXISTENCE = "existence"
    TEMPORAL = "temporal"
    CAUSAL = "causal"


class Claim(Enum):
    """What a derived assertion says of its reference."""

    RAN = auto()
    PAIRED = auto()
    PRESENT = auto()
    TYPE = auto()
    JSON = auto()
    JSON_KEY = auto()
    USAGE = auto()
    OWN_ITEM = auto()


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
    claim: Claim | None = None


@dataclass(frozen=True, slots=True)
class Violation:
    execution: Execution
    item: Item | None = None
    """The one that was at hand."""
    read: Item | None = None
    """The one that the assertion's reference stood for."""


@dataclass(frozen=True, slots=True)
class Check:
    assertion: Assertion
    violations: tuple[Violation, ...] = ()
    """One for each execution at which it is violated."""
    held: bool = False
    """It holds for some item or execution."""
    error: str = ""
    """Why it has no value at some execution."""

    @property
    def outcome(self) -> Outcome:
        if self.violations:
            return Outcome.VIOLATED
        return Outcome.ERROR if self.error else Outcome.HOLDS if self.held else Outcome.UNUSED
