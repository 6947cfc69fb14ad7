"""What the definition alone shows, with no run."""

from collections.abc import Iterator
from dataclasses import replace

from interlock.core import Code
from interlock.workflows.attribute.blemishes import unevaluated
from interlock.workflows.attribute.evidence import Evidence, Flaw, Hint, Suspect
from interlock.workflows.attribute.loops import reached_by
from interlock.workflows.attribute.names import closest
from interlock.workflows.attribute.overlaps import has_fixed_session
from interlock.workflows.attribute.replies import asks_for, prompt_span
from interlock.workflows.attribute.scene import MODELS
from interlock.workflows.attribute.wiring import is_adrift, loose_ends, open_inputs, port_name
from interlock.workflows.attribute.wording import suspect_of
from interlock.workflows.causes import Cause
from interlock.workflows.documents import content
from interlock.workflows.model import Node, Platform, Reference, Role, Setting, Workflow
from interlock.workflows.model.values import shown, spelt

_MAX_NODES = 1_000
"""Above this, the checks that search the graph for each reference are left out."""


def advice_on(workflow: Workflow) -> list[Suspect]:
    """What cannot work comes before what is only likely to go wrong."""
    nodes = [node for node in workflow.nodes.values() if not node.disabled]
    found = [
        each
        for node in nodes
        for check in (_wiring, _cycle, _settings, _references)
        for each in check(workflow, node)
    ]
    unique: dict[tuple[str, str], Evidence] = {}
    for each in found:
        unique.setdefault((each.node.id, each.text), each)
    ordered = sorted(unique.values(), key=lambda each: each.is_minor)
    return [suspect_of([each], Code.FRAGILE_NODE if each.is_minor else Code.BROKEN_NODE) for each in ordered]


def _wiring(workflow: Workflow, node: Node) -> Iterator[Evidence]:
    for edge in (*workflow.edges_from(node.id), *workflow.edges_from(node.id, capability=True)):
        if edge.target not in workflow.nodes:
            text = f"leads to a node {shown(edge.target)}, which the workflow does not have"
            yield Evidence(node, Flaw.LOOSE_END, Cause.DEPENDENCY, text, edge.span)
    if is_adrift(workflow, node):
        # A node on its own is usually a leftover, or one that a person runs by hand.
        if workflow.edges_from(node.id) and any(
            each.role is Role.TRIGGER for each in workflow.nodes.values()
        ):
            text = "never runs, as nothing leads to it"
            yield Evidence(node, Flaw.MISSING_CONNECTION, Cause.DEPENDENCY, text, node.span, is_minor=True)
        return
    for port in open_inputs(workflow, node):
        ends = loose_ends(workflow, node, port)
        hint = Hint(other=ends[0] if len(ends) == 1 else None, port=port)
        text = f"has nothing connected to its {port_name(port)}"
        yield Evidence(node, Flaw.MISSING_CONNECTION, Cause.DEPENDENCY, text, node.span, hint=hint)
    if node.body_port and node.id not in (body := reached_by(workflow, node, node.body_port)):
        ends = [
            each for each in workflow.nodes.values() if each.id in body and not workflow.edges_from(each.id)
        ]
        hint = Hint(other=ends[0] if len(ends) == 1 else None, port="0")
        text = "stops after its first batch, as nothing leads back to it"
        yield Evidence(node, Flaw.MISSING_CONNECTION, Cause.LOOP, text, node.span, hint=hint)
    error_port = node.handling.error_port
    if error_port and all(edge.source_port != error_port for edge in workflow.edges_from(node.id)):
        text = "has an error branch that leads nowhere, so a failure ends the run unseen"
        yield Evidence(node, Flaw.LOOSE_END, Cause.DEPENDENCY, text, node.span, is_minor=True)


def _cycle(workflow: Workflow, node: Node) -> Iterator[Evidence]:
    """Told at the first of its nodes. A Coze loop's body leads back to the loop, as it should."""
    if workflow.platform is Platform.N8N or len(workflow.nodes) > _MAX_NODES:
        return
    cycle = workflow.upstream(node.id) & workflow.downstream(node.id)
    members = [each for each in workflow.nodes.values() if each.id in cycle]
    if members[:1] == [node] and all(each.role is not Role.LOOP for each in members):
        text = f"is on a cycle of edges, which {workflow.platform} allows only by way of a loop node"
        yield Evidence(node, Flaw.ENDLESS_LOOP, Cause.LOOP, text, node.span)


def _settings(_: Workflow, node: Node) -> Iterator[Evidence]:
    if node.syntax_error:
        yield Evidence(node, Flaw.SYNTAX, Cause.INTERFACE, "has a syntax error", node.syntax_error)
    if node.unevaluated:
        yield unevaluated(node)
    if has_fixed_session(node):
        text = "keeps one conversation for everybody, as its session key is fixed"
        yield Evidence(
            node,
            Flaw.SHARED_CONTEXT,
            Cause.CONTEXT,
            text,
            content(node.settings[Setting.SESSION]),
            is_minor=True,
        )


def _references(workflow: Workflow, node: Node) -> Iterator[Evidence]:
    hosts = {node.id, *workflow.callers(node.id)}
    if is_adrift(workflow, node) or not node.references:
        return
    earlier = {each for host in hosts for each in workflow.upstream(host)}
    for reference in node.references:
        if evidence := _reference(workflow, node, reference, earlier | hosts):
            yield evidence if evidence.reader else replace(evidence, reader=node, reference=reference)


def _reference(workflow: Workflow, node: Node, reference: Reference, earlier: set[str]) -> Evidence | None:
    name, span, path = reference.node, reference.span, reference.path
    if name is not None and name not in workflow.nodes:
        other = workflow.nodes.get(closest(name, sorted(earlier)) or "")
        text = f"reads a node {shown(name)}, which the workflow does not have"
        return Evidence(
            node,
            Flaw.WRONG_REFERENCE,
            Cause.DEPENDENCY,
            text,
            reference.node_span or span,
            hint=Hint(other, path),
        )
    producer = workflow.nodes[name] if name else _only_source(workflow, node)
    if producer and name and not reference.node_guarded and not node.parent:
        why = (
            "does not come before it"
            if name not in earlier
            else "runs on only some of the branches to it"
            if _can_be_skipped(workflow, producer, node)
            else ""
        )
        if why:
            text = f"reads {producer.name}, which {why}"
            return Evidence(node, Flaw.NOT_RUN, Cause.DEPENDENCY, text, span, is_minor=True)
    if not producer or not path or reference.guarded:
        return None
    fields = [str(each.path[0]) for each in producer.outputs]
    if producer.closed and not producer.passes_input and not producer.disabled and str(path[0]) not in fields:
        meant = closest(str(path[0]), fields)
        text = f"reads {spelt(path[:1])}, which {producer.name} does not put out"
        text += f"; did you mean {meant}?" if meant else ""
        return Evidence(
            node,
            Flaw.WRONG_REFERENCE,
            Cause.INTERFACE,
            text,
            span,
            hint=Hint(path=(meant, *path[1:]) if meant else None),
        )
    if reference.parsed == () and producer.role in MODELS and not asks_for(workflow, producer, "JSON"):
        text = f"is not asked for JSON, which {node.name} parses its reply as"
        return Evidence(
            producer, Flaw.MALFORMED_REPLY, Cause.PROMPT, text, prompt_span(producer), is_minor=True
        )
    return None


def _only_source(workflow: Workflow, node: Node) -> Node | None:
    """The one node that gives the node's input its shape."""
    seen = {node.id}
    while len(edges := workflow.edges_into(node.id)) == 1 and edges[0].source in workflow.nodes.keys() - seen:
        node = workflow.nodes[edges[0].source]
        seen.add(node.id)
        if not node.passes_input or node.outputs:
            return node if edges[0].source_port != node.handling.error_port else None
    return None


def _can_be_skipped(workflow: Workflow, producer: Node, reader: Node) -> bool:
    """A branch has one output that leads to the producer, and another that leads to the reader without it."""
    if len(workflow.nodes) > _MAX_NODES:
        return False
    for branch in (workflow.nodes[each] for each in workflow.upstream(producer.id) if each in workflow.nodes):
        ports = (
            {edge.source_port for edge in workflow.edges_from(branch.id)}
            if branch.role is Role.BRANCH
            else set()
        )
        reaches = (reached_by(workflow, branch, port) for port in ports)
        if any(reader.id in each and producer.id not in each for each in reaches):
            return True
    return False
