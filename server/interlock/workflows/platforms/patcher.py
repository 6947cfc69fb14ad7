"""What a platform tells the patch stage: how its files say a change, and what it would refuse to load."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

from interlock.core import Edit
from interlock.workflows.model import FieldPath, Node, Reference, Workflow

Edits = tuple[Edit, ...]
"""Empty if the platform has no way to say the change, or there is nothing to change."""

RETRIES = 2
RETRY_PAUSE_MS = 1000


class Patcher(ABC):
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

    def fall_back(self, reference: Reference, value: object) -> Edits:  # noqa: ARG002
        """Makes a reference stand for `value` whenever its node has not run."""
        return ()
