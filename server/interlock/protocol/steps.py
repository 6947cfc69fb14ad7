"""An agent's step graph: what may happen between one label and the next.

A step is a small graph of nodes that ends in jumps. Branches share the nodes that follow them, so
the graph is no larger than the text. A node's `site` is in the process, even if a macro put it there.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeGuard

from interlock.core import Code, Span
from interlock.pluscal.expressions import Expr, Literal, root_variable
from interlock.pluscal.tree import Variable
from interlock.protocol.acts import Act, Target
from interlock.protocol.standard import Op
from interlock.topology import Channel, Resource, Tool


@dataclass(frozen=True, slots=True, eq=False)
class Operation:
    site: Span
    op: Op
    target: Channel | Resource
    argument: Expr | None
    """The message of a send, or where a receive puts it."""
    next: Node


@dataclass(frozen=True, slots=True, eq=False)
class Action:
    """Names an act. It does nothing itself: the nodes of the macro's body follow it."""

    site: Span
    act: Act
    target: Target | None
    argument: Expr | None
    """The value of a commit, or the key of an effect."""
    output: Expr | None
    """The variable that is given the `ok` or the `result`, or the value that is read."""
    body: frozenset[Node]
    next: Node


@dataclass(frozen=True, slots=True, eq=False)
class Write:
    site: Span
    targets: tuple[Expr, ...]
    values: tuple[Expr, ...]
    next: Node


@dataclass(frozen=True, slots=True, eq=False)
class Guard:
    site: Span
    condition: Expr
    next: Node


@dataclass(frozen=True, slots=True, eq=False)
class Assertion:
    site: Span
    condition: Expr
    next: Node
    code: Code = Code.ASSERTION


@dataclass(frozen=True, slots=True, eq=False)
class Bind:
    site: Span
    variable: Variable
    next: Node


@dataclass(frozen=True, slots=True, eq=False)
class Branch:
    site: Span
    condition: Expr
    then: Node
    otherwise: Node


@dataclass(frozen=True, slots=True, eq=False)
class Choice:
    site: Span
    options: tuple[Node, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Jump:
    label: str


@dataclass(frozen=True, slots=True, eq=False)
class Transfer:
    """A procedure's call or return. Where it leads is on a stack that only TLC keeps."""

    site: Span
    labels: tuple[str, ...]
    """The labels that it makes reachable."""


Node = Operation | Action | Write | Guard | Assertion | Bind | Branch | Choice | Jump | Transfer


def successors(node: Node) -> tuple[Node, ...]:
    match node:
        case Jump() | Transfer():
            return ()
        case Branch(condition=Literal(value=bool(always))):
            return (node.then if always else node.otherwise,)
        case Branch():
            return node.then, node.otherwise
        case Choice():
            return node.options
    return (node.next,)


def expressions(node: Node) -> tuple[Expr, ...]:
    match node:
        case Operation():
            return (node.argument,) if node.argument else ()
        case Write():
            return node.targets + node.values
        case Guard() | Assertion() | Branch():
            return (node.condition,)
        case Bind():
            return (node.variable.value,) if node.variable.value else ()
    return ()


def changed_by(node: Node) -> list[str]:
    """The variables that a node assigns, in whole or in part."""
    receives = isinstance(node, Operation) and node.op is Op.RECEIVE
    targets = node.targets if isinstance(node, Write) else expressions(node) if receives else ()
    names = [root.name for target in targets if (root := root_variable(target))]
    return [node.target.variable, *names] if isinstance(node, Operation) else names


def can_block(node: Node) -> TypeGuard[Operation]:
    return isinstance(node, Operation) and node.op.can_block


def given_up(path: Sequence[Node]) -> list[Action]:
    """The receives that time out on a path, and the locks that it tries and finds held."""
    tries = (node for node in path if isinstance(node, Action) and node.act.attempts)
    return [each for each in tries if not any(can_block(node) for node in each.body.intersection(path))]


def reachable(start: Node, stop: Callable[[Node], bool] = lambda _: False) -> Iterator[Node]:
    """Each node that a path from `start` passes, once. A path goes no further than a node to `stop` at."""
    seen, pending = set(), [start]
    while pending:
        if (node := pending.pop()) not in seen:
            seen.add(node)
            yield node
            pending += () if stop(node) else reversed(successors(node))


@dataclass(frozen=True, eq=False)
class StepGraph:
    label: str
    span: Span
    start: Node
    work: str
    """What the agent does here, in the words of the user's comment. May be empty."""
    bookkeeping: frozenset[Node] = frozenset()
    """The nodes that a standard macro puts here, which are not for the user to see."""

    @cached_property
    def nodes(self) -> tuple[Node, ...]:
        return tuple(reachable(self.start))

    @cached_property
    def operations(self) -> tuple[Operation, ...]:
        return tuple(node for node in self.nodes if isinstance(node, Operation))

    @cached_property
    def actions(self) -> tuple[Action, ...]:
        return tuple(node for node in self.nodes if isinstance(node, Action))

    @cached_property
    def awaited_channels(self) -> tuple[Channel, ...]:
        """The channels that an agent waits on here. Empty if it may be waiting for a resource instead."""
        first = list(reachable(self.start, can_block))
        if any(isinstance(node, Action) and node.act is Act.AWAIT_FINAL for node in first):
            return ()
        targets = [node.target for node in first if can_block(node)]
        channels = [target for target in targets if isinstance(target, Channel)]
        return tuple(dict.fromkeys(channels)) if len(channels) == len(targets) else ()

    @cached_property
    def next_labels(self) -> frozenset[str]:
        jumps = {node.label for node in self.nodes if isinstance(node, Jump)}
        return frozenset(jumps.union(*(node.labels for node in self.nodes if isinstance(node, Transfer))))


@dataclass(frozen=True, eq=False, kw_only=True)
class Completion(StepGraph):
    """One of an agent's pending effects completes. The agent stays at its label, which may be Done."""

    tool: Tool
