"""The spans of one trace as a tree: whose each is, and one order for all their starts and ends."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import count

from interlock.assurance.audit.otlp.content import request_of
from interlock.assurance.audit.otlp.spans import OtlpSpan

Moment = tuple[int, int]
"""A time, and a number that breaks a tie as the tree does: a parent begins first and ends last."""


class Kind(StrEnum):
    AGENT = "invoke_agent"
    TOOL = "execute_tool"
    MODEL = "chat"
    READ = "search_memory"
    WRITE = "update_memory"
    DELETE = "delete_memory"


_KINDS = {kind.value: kind for kind in Kind} | {
    "retrieval": Kind.TOOL,
    "generate_content": Kind.MODEL,
    "text_completion": Kind.MODEL,
    "create_memory": Kind.WRITE,
    "upsert_memory": Kind.WRITE,
}
_TELLING_ATTRIBUTES = {
    "gen_ai.tool.name": Kind.TOOL,
    "gen_ai.agent.name": Kind.AGENT,
    "gen_ai.request.model": Kind.MODEL,
}
"""For an instrumentation that is older than `gen_ai.operation.name`."""
_NO_SERVICE = "app"


@dataclass(slots=True, eq=False)
class Node:
    span: OtlpSpan
    agent: str
    actor: str
    """One invocation of the agent."""
    is_named: bool = False
    """The spans say who the agent is. If not, it is the workflow or the service."""
    kind: Kind | None = None
    """None if the span is no step."""
    above: Node | None = None
    """The nearest of its ancestors that is a step."""
    caller: tuple[str, str] = ("", "")
    """The agent and the actor of its parent."""
    begins: Moment = (0, 0)
    ends: Moment = (0, 0)
    task: str | None = None
    """For an agent: what it is asked, or else what its model is first asked."""
    steps: list[int] = field(default_factory=list)
    """Its agent's records for it, so far."""
    start: int = 0
    """For a tool: the step at which it starts."""

    @property
    def tool(self) -> str:
        span = self.span
        if span.text("gen_ai.operation.name") == "retrieval":
            return span.text("gen_ai.data_source.id") or "retrieval"
        return span.text("gen_ai.tool.name") or span.name.removeprefix(Kind.TOOL).strip()


def nodes_of(spans: Iterable[OtlpSpan], declared: Collection[str]) -> dict[str, Node]:
    """By id, each after its parent. Spans whose parents go round in a circle are left out."""
    by_id, children = {span.id: span for span in spans}, defaultdict(list)
    for span in sorted(by_id.values(), key=lambda span: (span.start, span.end)):
        children[span.parent if span.parent in by_id else ""].append(span)
    nodes, clock = dict[str, Node](), count()
    pending: list[OtlpSpan | Node] = [*reversed(children[""])]
    while pending:
        if isinstance(each := pending.pop(), Node):
            each.ends = each.begins[0] + each.span.end - each.span.start, next(clock)
            continue
        parent = nodes.get(each.parent)
        node = nodes[each.id] = _node(each, parent, declared)
        # On another machine's clock, a span may seem to begin before its parent.
        node.begins = max(each.start, parent.begins[0] if parent else 0), next(clock)
        if node.kind in (Kind.AGENT, Kind.MODEL):
            _find_task(node)
        pending += [node, *reversed(children[each.id])]
    return nodes


def _node(span: OtlpSpan, parent: Node | None, declared: Collection[str]) -> Node:
    host = span.text("gen_ai.workflow.name") or str(span.resource.get("service.name") or _NO_SERVICE)
    host = _NO_SERVICE if host.startswith("unknown_service") else host
    node = Node(span, parent.agent, parent.actor, parent.is_named) if parent else Node(span, host, host)
    node.caller, node.kind = (node.agent, node.actor), _kind_of(span)
    node.above = parent if parent is None or parent.kind else parent.above
    names = [span.text("gen_ai.agent.name"), span.text("gen_ai.agent.id")]
    if node.kind is Kind.AGENT:
        names.append(span.name.removeprefix(Kind.AGENT).strip())
    name = next((each for each in names if each in declared), next(filter(None, names), ""))
    if name and name != node.agent and span.text("gen_ai.operation.name") != "create_agent":
        node.agent = node.actor = name
    node.is_named |= bool(name) or node.agent in declared
    if _is_an_echo(node):
        node.kind = None
    elif node.kind is Kind.AGENT:
        node.actor = f"{node.agent} {span.id}"
    return node


def _find_task(node: Node) -> None:
    owner = node.above if node.kind is Kind.MODEL and node.above and node.above.actor == node.actor else node
    owner.task = owner.task or request_of(node.span)


def _kind_of(span: OtlpSpan) -> Kind | None:
    if operation := span.text("gen_ai.operation.name"):
        return _KINDS.get(operation)
    return next((kind for name, kind in _TELLING_ATTRIBUTES.items() if name in span.attributes), None)


def _is_an_echo(node: Node) -> bool:
    """Both ends of a remote call, or two instrumentations, may each make a span for the one step."""
    above = node.above
    if not above or (above.kind, above.agent) != (node.kind, node.agent):
        return False
    return node.kind is not Kind.TOOL or node.tool == above.tool
