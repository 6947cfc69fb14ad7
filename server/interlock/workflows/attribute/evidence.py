"""What stands against a node, in a form that a patch can act on."""

from dataclasses import dataclass, field
from enum import Enum, auto

from interlock.core import Finding, Note, Span
from interlock.workflows.causes import Cause
from interlock.workflows.model import Execution, FieldPath, Node, Output, Reference, ValueType


class Flaw(Enum):
    """What is wrong with the blamed node, more exactly than a cause says it. Names are those of `Hint`."""

    WRONG_REFERENCE = auto()
    """It reads what is not there, and probably means `path` of `other`, or of the same node."""
    WRONG_ITEM = auto()
    """It reads one item's value for all items."""
    NOT_RUN = auto()
    """It reads a node that had not run."""
    LOST_PAIRING = auto()
    RENAMED_FIELD = auto()
    """It puts out `output`, which later nodes read as `path`."""
    DROPPED_FIELD = auto()
    """It does not pass on a field of `other`."""
    MISSING_FIELD = auto()
    UNPARSED = auto()
    """It reads into the JSON text at `path` as if that were an object."""
    WRONG_TYPE = auto()
    """A value is not of the type `wanted`. `output` is where it sets it, if it does."""
    UNESCAPED = auto()
    UNENCODED = auto()
    """It puts a value into a URL as it is."""
    BAD_VALUE = auto()
    UNEVALUATED = auto()
    SYNTAX = auto()
    DISABLED = auto()
    FENCED_REPLY = auto()
    MALFORMED_REPLY = auto()
    """The reply is empty, is not JSON, or lacks the keys in `words`."""
    CUT_REPLY = auto()
    OFF_LIST_REPLY = auto()
    """The reply is not one of `words`."""
    GARBLED_TEXT = auto()
    """The text was probably written in the encoding in `words`."""
    TRANSIENT = auto()
    DENIED = auto()
    FAILED = auto()
    """It failed, and nothing more is known."""
    UNCHECKED_EMPTY = auto()
    """It takes the empty value at `path` as if it held something."""
    EMPTY_RESULT = auto()
    MISSING_CONNECTION = auto()
    """`other` should probably lead to its input `port`."""
    LOOSE_END = auto()
    """One of its outputs leads nowhere, and should probably lead to `other`."""
    SWAPPED_OUTPUTS = auto()
    MISSPELT_CONDITION = auto()
    """It compares with a value that is nearly the one in `words`."""
    WRONG_BRANCH = auto()
    ENDLESS_LOOP = auto()
    REPEATED_CALL = auto()
    SHARED_CONTEXT = auto()
    MISLEADING_TOOL = auto()
    ASSERTION = auto()

    @property
    def may_be_an_echo(self) -> bool:
        """Bad data from an earlier node could bring it about in a node that is sound."""
        return self in _ECHOES


_ECHOES = frozenset(
    {
        *(Flaw.NOT_RUN, Flaw.MISSING_FIELD, Flaw.WRONG_TYPE, Flaw.BAD_VALUE, Flaw.FAILED, Flaw.ASSERTION),
        *(Flaw.MALFORMED_REPLY, Flaw.OFF_LIST_REPLY, Flaw.UNCHECKED_EMPTY, Flaw.EMPTY_RESULT),
        *(Flaw.WRONG_BRANCH, Flaw.ENDLESS_LOOP, Flaw.REPEATED_CALL),
    }
)


@dataclass(frozen=True, slots=True)
class Hint:
    """What a rule needs for a patch. `Flaw` says what each part means."""

    other: Node | None = None
    path: FieldPath | None = None
    output: Output | None = None
    port: str | None = None
    wanted: ValueType | None = None
    words: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, eq=False)
class Evidence:
    node: Node = field(repr=False)
    """The one that is blamed."""
    flaw: Flaw
    cause: Cause
    text: str
    """A clause that follows the node's name, such as `reads emial, which Get Order does not put out`."""
    span: Span = field(repr=False)
    execution: Execution | None = None
    """Of the blamed node. None if it did not run."""
    seen_at: Execution | None = None
    """Where it showed. None for what the definition alone shows."""
    reader: Node | None = field(default=None, repr=False)
    reference: Reference | None = field(default=None, repr=False)
    """The reference of `reader` at which it showed."""
    hint: Hint = field(default=Hint(), repr=False)
    notes: tuple[Note, ...] = field(default=(), repr=False)
    """The way from here to the harm."""
    is_minor: bool = False
    """A healthy run could show it too, so it is blamed only if it leads to a failure."""


@dataclass(frozen=True, slots=True)
class Suspect:
    node: Node
    evidence: tuple[Evidence, ...]
    """The strongest first. Never empty."""
    finding: Finding

    @property
    def cause(self) -> Cause:
        return self.evidence[0].cause
