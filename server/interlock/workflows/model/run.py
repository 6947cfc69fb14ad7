"""What happened when a workflow ran, in words that are the same on every platform."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

from interlock.workflows.model.graph import Pick, Reference

_STOCK_PHRASES = ("The resource you are requesting", "Your request is invalid", "Bad request")
"""What n8n says for a status, which it leaves out of a tool's error."""
_MAX_GIST = 200


class Status(StrEnum):
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    UNFINISHED = "unfinished"
    """Still running, waiting, or stopped by a person."""


class Surfaced(StrEnum):
    """How a failure shows."""

    THROWN = "thrown"
    """The execution failed. That ends the run, unless an agent was calling the node."""
    SWALLOWED = "swallowed"
    """The error, or a default value, went on as if it were a result."""
    ROUTED = "routed"
    """It left by the node's error branch."""
    STATUS = "status"
    """The node saw no failure, but the reply that it passed on has an HTTP status of 400 or more."""


@dataclass(frozen=True, slots=True)
class Failure:
    surfaced: Surfaced
    message: str
    detail: str = ""
    http_status: int | None = None
    line: int | None = None
    """In the node's script, from 1."""
    item: int | None = None
    """Which of the items that came in it failed on."""

    @property
    def text(self) -> str:
        return f"{self.message}\n{self.detail}"

    @property
    def gist(self) -> str:
        """On one line. What a service said tells more than the platform's own words for its status."""
        said = self.detail.partition("\n")[0]
        is_from_a_service = " " in said and (self.http_status or self.message.startswith(_STOCK_PHRASES))
        return " ".join((said if is_from_a_service else self.message).split())[:_MAX_GIST].rstrip(".")


class Place(NamedTuple):
    """Where an item left a node."""

    execution: int
    port: str
    position: int


@dataclass(frozen=True, slots=True, eq=False)
class Item:
    value: Any
    """Plain JSON, with secrets masked. Parts of it may be shared with other items: do not change it."""
    place: Place | None = None
    """None if no node put it out, as for the recorded input of a model or a tool."""
    parents: tuple[Place, ...] = ()
    """The items that it was made from, where the run says."""
    files: tuple[str, ...] = ()
    """The names of its attachments."""


Ports = Mapping[str, tuple[Item, ...]]


@dataclass(frozen=True, eq=False)
class Execution:
    """One time that a node ran. Tries that failed before it are not executions of their own."""

    index: int
    """Its place in `Run.executions`."""
    node: str
    status: Status
    inputs: Ports = field(default_factory=dict, repr=False)
    """In n8n, the items that came in. Elsewhere one item, with the node's variables by their aliases."""
    outputs: Ports = field(default_factory=dict, repr=False)
    """A branch that was not taken is empty or absent."""
    sources: tuple[int, ...] = ()
    """The executions that led to it along data edges."""
    caller: int | None = None
    """The execution of the agent, chain or loop within which it ran."""
    failure: Failure | None = None
    retries: int = 0
    """How many failed tries the run records before this one. n8n records none."""
    seconds: float | None = None
    reply: str | None = None
    """For a model: the text that it answered with."""
    cut_off: bool = False
    """For a model: it stopped at its limit of tokens."""
    partial: bool = False
    """The platform left some of its data out, so a missing field proves nothing."""

    @cached_property
    def items_in(self) -> list[Item]:
        return [item for items in self.inputs.values() for item in items]

    @cached_property
    def items_out(self) -> list[Item]:
        return [item for items in self.outputs.values() for item in items]


@dataclass(frozen=True, eq=False)
class Run:
    name: str
    """Of its file."""
    status: Status
    executions: tuple[Execution, ...]
    """In the order in which they started. Each is of a node that the workflow has."""
    failure: Failure | None = None
    """Why the platform says that the run failed."""
    edited: frozenset[str] = frozenset()
    """The nodes that were added, changed or connected otherwise since the run, as far as it shows."""
    removed: tuple[str, ...] = ()
    """The names of nodes that ran, and that the workflow no longer has. Their executions are left out."""
    secrets: frozenset[str] = field(default=frozenset(), repr=False)
    """What was masked in it or in its workflow, to be masked in other text too."""
    stops_at: str | None = None
    """The node up to which a person asked it to run."""

    def of(self, node: str) -> list[Execution]:
        return self._by_node.get(node, [])

    def latest(self, node: str, before: Execution) -> Execution | None:
        executions = self.of(node)
        count = bisect_left(executions, before.index, key=lambda each: each.index)
        return executions[count - 1] if count else None

    def item(self, place: Place) -> Item:
        return self.executions[place.execution].outputs[place.port][place.position]

    def ancestor(self, item: Item, node: str) -> Item | None:
        """The nearest item of a node from which this one was made; itself, if it is that node's."""
        pending = [item.place] if item.place else list(item.parents)
        seen = set(pending)
        for place in pending:
            if self.executions[place.execution].node == node:
                return self.item(place)
            new = [parent for parent in self.item(place).parents if parent not in seen]
            seen.update(new)
            pending += new
        return None

    def at_hand(self, reader: Execution) -> list[Item]:
        """The items that it worked on. For a model or a tool, they are those of the node that calls it."""
        while reader.caller is not None and not reader.sources:
            reader = self.executions[reader.caller]
        return reader.items_in

    def read(self, reference: Reference, reader: Execution, item: Item | None) -> Sequence[Item] | None:
        """The items that a reference stood for while `item` was at hand.

        None if the run cannot tell: the node had not run, or it is not known which of its items is meant.
        """
        if reference.node is None:
            if reference.pick is Pick.PAIRED:
                return [item] if item else None
            ports = reader.inputs
            items = self.at_hand(reader) if reference.port is None else ports.get(reference.port, ())
        elif producer := self.latest(reference.node, reader):
            items = producer.items_out if reference.port is None else producer.outputs.get(reference.port, ())
            if reference.pick is Pick.PAIRED:
                paired = item and self.ancestor(item, reference.node)
                return [paired] if paired else items if len(items) <= 1 else None
        else:
            return None
        match reference.pick:
            case Pick.FIRST | Pick.PARALLEL:
                return items[:1]
            case Pick.LAST:
                return items[-1:]
        return items

    @cached_property
    def _by_node(self) -> dict[str, list[Execution]]:
        groups = defaultdict(list)
        for execution in self.executions:
            groups[execution.node].append(execution)
        return groups
