"""What a platform tells the patch stage: how its files say a change, and what it would refuse to load."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from enum import Enum, auto

from interlock.core import Edit
from interlock.workflows.model import FieldPath, Node, Output, Pick, Reference, ValueType, Workflow

Edits = tuple[Edit, ...]
"""Empty if the platform has no way to say the change, or there is nothing to change."""

RETRIES = 2
RETRY_PAUSE_MS = 1000


class Wrapping(Enum):
    NUMBER = auto()
    """Text becomes a number."""
    JSON = auto()
    """The value is written as JSON, in place of any quotes around it."""
    URL = auto()
    """The value is encoded as a part of a URL."""
    UNFENCED = auto()
    """What stands around the JSON in a text is dropped."""


class Patcher(ABC):
    """The changes that are not abstract are those that only some platforms can say."""

    guide: str
    """For Claude: how the file says nodes, edges, references and retries."""

    @abstractmethod
    def flaws(self, workflow: Workflow) -> Iterable[str]:
        """Why the platform would not load or start it, in clauses that name the node and no line.

        A patch answers only for the flaws that it adds. Edges and references to nodes that do not exist,
        and inputs that are not connected, are checked for every platform, and need not be here.
        """

    @abstractmethod
    def off_limits(self, workflow: Workflow) -> Iterable[tuple[str, object]]:
        """The plain values that no patch may change, each under a name such as `the credentials of Mail`.

        Whatever is outside the nodes and edges belongs here, unless a repair may need it.
        """

    @abstractmethod
    def retry(self, node: Node) -> Edits:
        """Makes it try RETRIES more times, unless it does, and fail if the last try fails.

        An error branch stays. Passing an error or a default on as a result, or ignoring a status, ends.
        """

    @abstractmethod
    def redirect(self, reference: Reference, node: str | None, path: FieldPath) -> Edits:
        """Makes a reference read another node, another path, or both."""

    @abstractmethod
    def connect(self, workflow: Workflow, source: Node, target: Node, port: str) -> Edits:
        """Adds an edge to an input of `target`, from the only or first output of `source` that fits it."""

    def fall_back(self, reference: Reference, value: object) -> Edits:
        """Makes a reference stand for `value` whenever its node has not run."""
        return ()

    def pick(self, reference: Reference, pick: Pick) -> Edits:
        """Makes a reference read another of its node's items."""
        return ()

    def wrap(self, reference: Reference, wrapping: Wrapping) -> Edits:
        """Converts a value where it is read."""
        return ()

    def parse(self, reference: Reference, depth: int) -> Edits:
        """Reads the first `depth` steps of the path as a JSON text, and the rest in what that holds."""
        return ()

    def rename(self, node: Node, output: Output, name: str) -> Edits:
        """Gives a field that it puts out another name."""
        return ()

    def retype(self, node: Node, output: Output, type_: ValueType) -> Edits:
        """Declares another type for a field that it puts out."""
        return ()

    def keep_input(self, node: Node) -> Edits:
        """Makes it pass on the fields that come in."""
        return ()

    def evaluate(self, node: Node) -> Edits:
        """Turns its `unevaluated` text into references."""
        return ()

    def enable(self, node: Node) -> Edits:
        return ()

    def decode(self, node: Node, encoding: str) -> Edits:
        """Makes it read text in `utf8` or `latin1`."""
        return ()

    def guard(self, workflow: Workflow, node: Node, path: FieldPath) -> Edits:
        """Puts a branch before a node, which lets through only items with something in the list at `path`."""
        return ()

    def reconnect(self, workflow: Workflow, node: Node, ports: Mapping[str, str]) -> Edits:
        """Moves the edges that leave a node from each of these outputs to another."""
        return ()
