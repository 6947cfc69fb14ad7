"""What an audit needs of a run, whatever kind of file it is in."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from interlock.assurance.audit.breaches import Report, Watcher
from interlock.core import Finding, Span
from interlock.protocol import Protocol
from interlock.runtime.recording import Header, Record
from interlock.runtime.recording.telling import Stage
from interlock.topology import Topology


@dataclass
class Run(ABC):
    path: Path
    header: Header
    topology: Topology
    """Whose rules it is held to."""
    stage: Stage
    protocol: Protocol | None = None
    trace_id: str = ""

    @abstractmethod
    def __iter__(self) -> Iterator[tuple[Record, str]]:
        """Each record, with its actor. The methods below are for the steps that this has given."""

    @abstractmethod
    def step(self, number: int) -> tuple[Record, Span]:
        """A record, and its place in the file."""

    @abstractmethod
    def watchers(self, report: Report) -> list[Watcher]:
        """Those for what only this kind of file shows."""

    def knows(self, step: int) -> bool:
        """Whether the file says which agent took a step."""
        return True

    def unrecorded(self, step: int) -> tuple[str, ...]:
        """Which of a step's `args` and `result` the file leaves out."""
        return ()

    @abstractmethod
    def flaws(self) -> list[Finding]:
        """What is amiss with the file, once it has been read."""

    def blind_spots(self) -> Iterable[tuple[str, str]]:
        """What the file could not have shown, and why."""
        return ()
