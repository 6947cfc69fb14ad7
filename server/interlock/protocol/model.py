"""A workspace with every name bound: what the engines are given."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from interlock.core import Span
from interlock.pluscal import tree
from interlock.pluscal.config import Constant
from interlock.pluscal.expressions import Apply, Definition, Expr, Literal
from interlock.protocol.acts import records_of
from interlock.protocol.steps import Completion, StepGraph, Write, changed_by
from interlock.topology import Channel, Resource, Store, Tool, Topology


@dataclass(frozen=True, eq=False)
class Role:
    """A process, and the agents that run it."""

    process: tree.Process
    agents: tuple[str, ...]
    first: str
    steps: Mapping[str, StepGraph]
    """By label, in the order of the text; then the steps of every procedure."""
    completions: Mapping[str, tuple[Completion, ...]] = field(default_factory=dict)
    """By label, for each tool whose effects may complete at any time. Mostly there is none."""


@dataclass(frozen=True, slots=True, eq=False)
class Invariant:
    """One conjunct of an invariant that the cfg names."""

    name: str
    formula: Expr
    when_done: Expr | None = None
    """`P`, if the formula has the form `AllDone => P`."""


@dataclass(frozen=True, slots=True)
class QueueBound:
    most: int
    span: Span


@dataclass(frozen=True, slots=True, eq=False)
class Properties:
    """What the cfg asks for, less the scaffold's invariants: the built-in checks stand in for those."""

    invariants: tuple[Invariant, ...]
    bounds: Mapping[str, QueueBound]
    """By the channel's variable."""
    constraints: tuple[Expr, ...]
    """The conjuncts of the cfg's constraints that are not in `bounds`."""
    unchecked: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Protocol:
    topology: Topology
    module: tree.Module
    algorithm: tree.Algorithm
    constants: tuple[Constant, ...]
    definitions: Mapping[str, Definition]
    """Constants too, and with the cfg's overrides applied."""
    roles: tuple[Role, ...]
    properties: Properties

    @cached_property
    def agents(self) -> tuple[str, ...]:
        return tuple(agent.id for agent in self.topology.agents)

    @cached_property
    def role_of(self) -> Mapping[str, Role]:
        return {agent: role for role in self.roles for agent in role.agents}

    @cached_property
    def shared(self) -> Mapping[str, Channel | Resource]:
        return shared_variables(self.topology)

    @cached_property
    def records(self) -> Mapping[str, Store | Tool]:
        return records_of(self.topology)

    @cached_property
    def can_give_up(self) -> bool:
        actions = (action for role in self.roles for step in role.steps.values() for action in step.actions)
        return any(action.act.attempts for action in actions)

    @cached_property
    def completing(self) -> tuple[Tool, ...]:
        """The tools whose issued effects complete in moves of their own."""
        tools = {each.tool for role in self.roles for each in role.completions.get(role.first, ())}
        return tuple(tool for tool in self.topology.tools if tool in tools)

    @cached_property
    def assigned_directly(self) -> frozenset[str]:
        """The channels and resources that something other than a standard macro changes."""
        return frozenset(assigned_variables(self.roles) & self.shared.keys())


def shared_variables(topology: Topology) -> dict[str, Channel | Resource]:
    """Each channel and resource by the name of its variable."""
    targets: tuple[Channel | Resource, ...] = (*topology.channels, *topology.resources)
    return {target.variable: target for target in targets}


def assigned_variables(roles: tuple[Role, ...]) -> set[str]:
    steps = (step for role in roles for step in role.steps.values())
    nodes = (node for step in steps for node in step.nodes if node not in step.bookkeeping)
    return {name for node in nodes if isinstance(node, Write) for name in changed_by(node)}


def written_label(message: Expr) -> Literal | None:
    """A message's label, where it is written out rather than computed."""
    if isinstance(message, Apply) and message.form == "record_literal":
        fields = zip(message.arguments[::2], message.arguments[1::2], strict=True)
        message = next((value for name, value in fields if name.span.text == "label"), message)
    return message if isinstance(message, Literal) else None
