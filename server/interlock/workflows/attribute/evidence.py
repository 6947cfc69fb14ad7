"""What stands against a node, in a form that a patch can act on."""

from dataclasses import dataclass, field
from enum import Enum, auto

from interlock.core import Finding, Note, Span
from interlock.workflows.causes import Cause
from interlock.workflows.model import Execution, FieldPath, Node, Output, Reference, ValueType
from interlock.workflows.specify.assertion import Assertion


class Flaw(Enum):
    """What is wrong with the blamed node, more exactly than a cause says it."""

    WRONG_PATH = auto()
    """Its `reference` reads a field that is not there. `path` is the one that it probably means."""
    WRONG_NODE = auto()
    """Its `reference` reads a node that does not exist, or lacks the field. `other` has it, at `path`."""
    NOT_RUN = auto()
    """Its `reference` reads a node that had not run. `other`, if any, did run and has the field."""
    LOST_PAIRING = auto()
    """It does not say which item each of its own came from, and `reference`, in `reader`, needs that."""
    RENAMED_FIELD = auto()
    """It puts out `output`, but `reader` and others want that under the name `path`."""
    DROPPED_FIELD = auto()
    """It takes in `path` and does not pass it on, though `reference`, in `reader`, wants it."""
    MISSING_FIELD = auto()
    """It does not put out `path`, which `reference`, in `reader`, wants."""
    WRONG_TYPE = auto()
    """It gives or takes a value that is not of the type `wanted`. `output` is where it sets it, if it does."""
    UNEVALUATED = auto()
    """The expression at `span` is taken as plain text."""
    FENCED_REPLY = auto()
    """Its model wrapped JSON in a code fence or in prose, and `reader` parses that."""
    MALFORMED_REPLY = auto()
    """Its model's reply is empty, is not JSON, or lacks a key that `reader` needs."""
    CUT_REPLY = auto()
    OFF_LIST_REPLY = auto()
    """Its model's reply is not one of `allowed`."""
    GARBLED_TEXT = auto()
    """`encoding`, if it can be told, is the one in which the text was written."""
    TRANSIENT = auto()
    """A call failed in a way that may pass. `execution.failure` says whether that was swallowed."""
    FAILED_CALL = auto()
    """A call failed in a way that a retry would not mend."""
    UNCHECKED_EMPTY = auto()
    """It takes an empty result as if it held something. `reference`, if any, is where it reads that."""
    EMPTY_RESULT = auto()
    """It puts out nothing, and no branch provides for that."""
    MISSING_CONNECTION = auto()
    """Nothing is connected to its input `port`. `other` is the node that probably should be."""
    LOOSE_END = auto()
    """Its output `port` leads nowhere, but should lead to `other`."""
    WRONG_BRANCH = auto()
    """The condition at `span` sends items the wrong way. `allowed` holds the values that it saw."""
    ENDLESS_LOOP = auto()
    ASSERTION = auto()
    """It violates `assertion`, which is the user's or Claude's."""
    OTHER = auto()


@dataclass(frozen=True, slots=True)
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
    """Where the harm showed."""
    reader: Node | None = field(default=None, repr=False)
    reference: Reference | None = field(default=None, repr=False)
    """It is `reader`'s if there is one, and else the blamed node's."""
    other: Node | None = field(default=None, repr=False)
    path: FieldPath | None = None
    output: Output | None = field(default=None, repr=False)
    port: str | None = None
    wanted: ValueType | None = None
    allowed: tuple[str, ...] = ()
    encoding: str = ""
    assertion: Assertion | None = field(default=None, repr=False)
    """The violated one that led here."""
    notes: tuple[Note, ...] = field(default=(), repr=False)
    """The way from here to the harm."""


@dataclass(frozen=True, slots=True)
class Suspect:
    node: Node
    evidence: tuple[Evidence, ...]
    """The strongest first. Never empty."""
    finding: Finding

    @property
    def cause(self) -> Cause:
        return self.evidence[0].cause
