"""A workflow's definition, in words that are the same on every platform."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from interlock.core import Span
from interlock.workflows.documents import Document, Tree
from interlock.workflows.model.values import FieldPath, ValueType

TOOL_PORT, PARSER_PORT = "ai_tool", "ai_outputParser"
"""Where a tool and a parser are connected. Only n8n draws them as nodes."""


class Platform(StrEnum):
    N8N = "n8n"
    DIFY = "Dify"
    COZE = "Coze"


class Role(StrEnum):
    TRIGGER = "trigger"
    MODEL = "model"
    AGENT = "agent"
    TOOL = "tool"
    """A tool, plugin, database or knowledge base, whether an agent or the flow calls it."""
    HTTP = "http"
    CODE = "code"
    TRANSFORM = "transform"
    BRANCH = "branch"
    MERGE = "merge"
    LOOP = "loop"
    END = "end"
    OPAQUE = "opaque"


class Pick(StrEnum):
    """Which of a node's items a reference reads."""

    PAIRED = "paired"
    """The one that the item at hand was made from."""
    FIRST = "first"
    """The first of its latest execution."""
    LAST = "last"
    PARALLEL = "parallel"
    """The one at the same position as the item at hand."""
    ALL = "all"


class Usage(StrEnum):
    """What a reader does with a value, where that goes wrong for some values without an error."""

    ADDED = "added"
    """With a `+`, which joins a number that is written as text."""
    PRINTED = "printed"
    """Into text, where an object reads `[object Object]`."""
    QUOTED = "quoted"
    """Between the quotes of a JSON text, with no escaping."""


@dataclass(frozen=True, slots=True)
class Reference:
    """A place where a node reads data."""

    node: str | None
    """The id of the node that is read, which may not exist. None for the reader's own input."""
    path: FieldPath
    span: Span
    """The whole reference, such as `$('Order').item.json.total`."""
    site: Tree
    """The value of the definition in which it stands."""
    pick: Pick = Pick.FIRST
    node_span: Span | None = None
    """Where the node is named, without quotes."""
    path_spans: tuple[Span, ...] = ()
    """Where each step of `path` is written, without dots, brackets or quotes."""
    guarded: bool = False
    """A missing value is provided for: by a default, optional chaining or a test."""
    node_guarded: bool = False
    """It is also provided for that the node has not run, which a default alone may not do."""
    expects: ValueType | None = None
    """The type that the reader takes the value to have."""
    usage: Usage | None = None
    parsed: FieldPath | None = None
    """The reader parses the value as JSON, and needs this path in the result."""
    alias: str = ""
    """The name under which the reader has the value, or sends it on."""
    port: str | None = None
    """The one input of the reader, or output of the node, that is read. None if it does not say."""


@dataclass(frozen=True, slots=True)
class Output:
    """A field that a node says it produces."""

    path: FieldPath
    span: Span
    """Where it is named; the node's name, if every node of the type has it."""
    type: ValueType | None = None
    value: Tree | None = None
    """What the definition sets it to."""


@dataclass(frozen=True, slots=True)
class Prompt:
    role: str
    """`system`, `user` or `assistant`; `tool` for the description of a tool."""
    text: Tree


@dataclass(frozen=True, slots=True)
class Script:
    language: str
    """`javascript`, `python` or `jinja`."""
    text: Tree


@dataclass(frozen=True, slots=True)
class Condition:
    """One comparison of a branch. Its references are those of the node whose `site` is inside `tree`."""

    port: str
    """The output that is taken if it holds."""
    tree: Tree
    left: Tree | None
    operator: Tree | None
    right: Tree | None
    equates: bool = False
    """It asks whether the two sides are the same."""


class OnError(StrEnum):
    STOP = "stop"
    CONTINUE = "continue"
    """The error, or a default value, goes on as if it were a result."""
    BRANCH = "branch"


@dataclass(frozen=True, slots=True)
class Handling:
    """What a node does when it fails."""

    retries: int = 0
    """How many times it tries again."""
    on_error: OnError = OnError.STOP
    error_port: str | None = None
    ignores_status: bool = False
    """An HTTP status of 400 or more does not make it fail."""


class Setting(StrEnum):
    MODEL = "model"
    URL = "url"
    METHOD = "method"
    ENCODING = "encoding"
    TIMEOUT = "timeout"
    MAX_TOKENS = "max_tokens"
    MAX_ITERATIONS = "max_iterations"
    SESSION = "session"
    """The key under which a memory keeps a conversation."""
    CLASH = "clash"
    """What a merge does with a field that two inputs have."""


@dataclass(frozen=True, slots=True, eq=False)
class Node:
    id: str
    """What edges, references and runs call it. In n8n, that is its name."""
    name: str
    """What the platform shows. Two nodes may share one."""
    type: str
    """The platform's own word for it."""
    role: Role
    span: Span
    """Its name."""
    tree: Tree = field(repr=False)
    """All of it."""
    config: Tree | None = field(default=None, repr=False)
    references: tuple[Reference, ...] = ()
    prompts: tuple[Prompt, ...] = ()
    script: Script | None = None
    conditions: tuple[Condition, ...] = ()
    settings: Mapping[Setting, Tree] = field(default_factory=dict)
    """Those that the file spells out."""
    handling: Handling = Handling()
    outputs: tuple[Output, ...] = ()
    closed: bool = False
    """Its items have no top-level field but those of `outputs`, and those of its input if it passes them."""
    passes_input: bool = False
    """The fields of an item that comes in are still there when it goes out."""
    required_inputs: tuple[str, ...] = ()
    """The ports that must be connected for it to do its job, for data or for a capability."""
    offers: str | None = None
    """For a model, tool, memory or parser that other nodes call: the kind of port that it fits."""
    parent: str | None = None
    """The id of the loop or batch that it is drawn inside."""
    body_port: str | None = None
    """For a loop that is drawn as a cycle: the output by which it hands out each batch."""
    disabled: bool = False
    once: bool = False
    """It works on the first item alone, or on all at once, so no item is at hand."""
    unevaluated: tuple[Span, ...] = ()
    """Text that is written like a reference, but that the platform takes literally."""
    syntax_error: Span | None = None
    """In its code, or in an expression."""

    @property
    def has_effect(self) -> bool:
        """It may send, store or answer something."""
        if self.role is Role.HTTP:
            method = self.settings.get(Setting.METHOD)
            return method is not None and str(method.value).upper() not in {"GET", "HEAD"}
        return self.role in {Role.TOOL, Role.AGENT, Role.OPAQUE, Role.END}


@dataclass(frozen=True, slots=True)
class Edge:
    source: str
    target: str
    span: Span
    source_port: str
    target_port: str
    """Ports have the platform's names. n8n's are numbers from `0`, or a kind such as `ai_tool`."""
    capability: bool = False
    """The source is a model, tool, memory or the like that the target calls. No items flow."""


@dataclass(frozen=True, eq=False)
class Workflow:
    platform: Platform
    name: str
    document: Document = field(repr=False)
    tree: Tree = field(repr=False)
    """The workflow in the document: its root, unless the file is a run that carries its workflow."""
    nodes: Mapping[str, Node]
    """By id, in the file's order. Notes and comments on the canvas are left out."""
    edges: tuple[Edge, ...]
    """An end may name a node that does not exist."""
    id: str = ""

    def named(self, name: str) -> list[Node]:
        return [node for node in self.nodes.values() if name in (node.name, node.id)]

    def edges_into(self, node: str, *, capability: bool = False) -> list[Edge]:
        return self._by_target.get((node, capability), [])

    def edges_from(self, node: str, *, capability: bool = False) -> list[Edge]:
        return self._by_source.get((node, capability), [])

    def upstream(self, node: str) -> set[str]:
        """The nodes from which data can flow to this one. On a loop, that includes itself."""
        return _reached(node, lambda each: (edge.source for edge in self.edges_into(each)))

    def downstream(self, node: str) -> set[str]:
        return _reached(node, lambda each: (edge.target for edge in self.edges_from(each)))

    def callers(self, node: str) -> set[str]:
        """The nodes that use this one as a capability, directly or through another."""
        return _reached(node, lambda each: (edge.target for edge in self.edges_from(each, capability=True)))

    @cached_property
    def _by_target(self) -> dict[tuple[str, bool], list[Edge]]:
        return _grouped(self.edges, lambda edge: edge.target)

    @cached_property
    def _by_source(self) -> dict[tuple[str, bool], list[Edge]]:
        return _grouped(self.edges, lambda edge: edge.source)


def _grouped(edges: Iterable[Edge], end: Callable[[Edge], str]) -> dict[tuple[str, bool], list[Edge]]:
    groups = defaultdict(list)
    for edge in edges:
        groups[end(edge), edge.capability].append(edge)
    return groups


def _reached(start: str, neighbours: Callable[[str], Iterable[str]]) -> set[str]:
    reached: set[str] = set()
    pending = [start]
    while pending:
        new = set(neighbours(pending.pop())) - reached
        reached |= new
        pending += new
    return reached
