"""The things that have names, and the places that name them."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto

from interlock.core import Span


class Kind(StrEnum):
    """Each value is the noun that users read."""

    AGENT = "agent"
    CHANNEL = "channel"
    LOCK = "lock"
    COUNTER = "counter"
    STORE = "store"
    TOOL = "tool"
    CONTRACT = "contract"
    MESSAGE = "message label"
    STEP = "step label"
    PROCESS = "process"
    PROCEDURE = "procedure"
    MACRO = "macro"
    DEFINITION = "definition"
    CONSTANT = "constant"
    VARIABLE = "variable"
    PARAMETER = "parameter"
    KEYWORD = "keyword"
    KEY = "key"
    VALUE = "value"


@dataclass(frozen=True, slots=True, eq=False)
class Symbol:
    kind: Kind
    name: str
    span: Span
    """The name in its declaration, which is in `ir.json` for all that is declared there."""
    owner: str = ""
    """The channel of a message label; the process, macro or definition of anything else that is local."""
    scope: Span | None = None
    """Where a local name is known."""

    def __str__(self) -> str:
        return f"the {self.kind} {self.name}" + (f" of {self.owner}" if self.owner else "")


class Spelling(Enum):
    """How a symbol's name is written in one place."""

    NAME = auto()
    CONSTANT = auto()
    PROCESS = auto()
    STRING = auto()
    JSON = auto()
    CEL = auto()


@dataclass(frozen=True, slots=True)
class Occurrence:
    span: Span
    """Without quotes."""
    symbols: tuple[Symbol, ...]
    """More than one where the same text serves several, such as a label that two channels carry."""
    spelling: Spelling = Spelling.NAME
    declares: bool = False
