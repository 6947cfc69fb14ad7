"""The typed model of `ir.json`. A `span` covers an id's text, without its quotes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from interlock.core import Code, Injection, Source, Span
from interlock.topology.contracts import Contract
from interlock.topology.live_faults import LiveFaults
from interlock.topology.policies import Policy

MAX_AGENTS = 256
MAX_INITIAL = 2**31 - 1  # The largest integer that TLC has.
ANOMALIES = (Code.STALE_GENERATION, Code.CAUSAL_CASCADE, Code.EFFECT_REORDERING, Code.PHANTOM_TOOL)


def tla_name(identifier: str) -> str:
    return identifier.replace("-", "_").replace(" ", "_")


@dataclass(frozen=True, slots=True)
class Agent:
    id: str
    span: Span
    tools: tuple[str, ...] = ()
    service: bool = False
    """It need not finish: a run may end while it waits for messages."""

    @property
    def constant(self) -> str:
        name = tla_name(self.id)
        return name[:1].upper() + name[1:]

    @property
    def process(self) -> str:
        return f"{tla_name(self.id)}_proc"


class ResourceKind(StrEnum):
    LOCK = "Lock"
    COUNTER = "Counter"


@dataclass(frozen=True, slots=True)
class Resource:
    id: str
    span: Span
    kind: ResourceKind
    initial: int = 0
    """Counters only."""
    consumable: bool = False
    """Counters only: a run may end with fewer units than it began with."""

    @property
    def variable(self) -> str:
        return tla_name(self.id)


@dataclass(frozen=True, slots=True)
class Channel:
    id: str
    span: Span
    senders: tuple[str, ...]
    receivers: tuple[str, ...]
    labels: tuple[str, ...]
    content_labels: tuple[str, ...] = ()

    @property
    def variable(self) -> str:
        return tla_name(self.id)


@dataclass(frozen=True, slots=True)
class Store:
    id: str
    span: Span
    initial: str | int | bool | tuple[str, ...]
    retractable: bool = False
    """A write stays open until its writer confirms or retracts it."""

    @property
    def variable(self) -> str:
        return tla_name(self.id)


class Effect(StrEnum):
    NONE = "none"
    REPEATABLE = "repeatable"
    AT_MOST_ONCE = "at-most-once"
    IDEMPOTENT = "idempotent"


@dataclass(frozen=True, slots=True)
class Tool:
    id: str
    span: Span
    effect: Effect = Effect.REPEATABLE
    may_time_out: bool = False

    @property
    def variable(self) -> str:
        return tla_name(self.id)


@dataclass(frozen=True, slots=True)
class Topology:
    source: Source
    agents: tuple[Agent, ...]
    resources: tuple[Resource, ...]
    channels: tuple[Channel, ...]
    state_tasks: Mapping[str, str]
    faults: tuple[Injection, ...] = ()
    """Those that a stress test may inject."""
    live_faults: LiveFaults = field(default_factory=LiveFaults)
    stores: tuple[Store, ...] = ()
    tools: tuple[Tool, ...] = ()
    must_exclude: tuple[Code, ...] = ANOMALIES
    contracts: tuple[Contract, ...] = ()
    policies: tuple[Policy, ...] = ()
    """Those that are enabled."""
    untrusted_tools: tuple[str, ...] = ()
    guarded_tools: tuple[str, ...] = ()
    must_refuse: tuple[str, ...] = ()

    @property
    def has_retractions(self) -> bool:
        """Then values, messages and effects all carry the open writes that they rest on."""
        return any(store.retractable for store in self.stores)

    @property
    def locks(self) -> tuple[Resource, ...]:
        return tuple(resource for resource in self.resources if resource.kind is ResourceKind.LOCK)

    @property
    def counters(self) -> tuple[Resource, ...]:
        return tuple(resource for resource in self.resources if resource.kind is ResourceKind.COUNTER)
