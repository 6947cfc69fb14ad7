"""How to check."""

from dataclasses import dataclass
from enum import StrEnum


class Engine(StrEnum):
    BOTH = "both"
    EXPLORER = "explorer"
    TLC = "tlc"


@dataclass(frozen=True, slots=True)
class Options:
    engine: Engine = Engine.BOTH
    reduce: bool = True
    timeout: float = 120
    """In seconds, for each engine."""
    megabytes: int = 2000
    """The explorer's limit."""
    java: str | None = None
    jar: str | None = None
