"""Connections that a run shows to be missing."""

from collections.abc import Iterator
from dataclasses import replace

from interlock.workflows.attribute.evidence import Evidence, Flaw, Hint
from interlock.workflows.attribute.scene import Scene
from interlock.workflows.causes import Cause
from interlock.workflows.model import Execution, Node, Role, Workflow
from interlock.workflows.model.values import has_path


def port_name(port: str) -> str:
    """As n8n's canvas counts and labels them."""
    return (
        f"input {int(port) + 1}"
        if port.isdigit()
        else f"{port.removeprefix('ai_')} input"
        if port.startswith("ai_")
        else "input"
    )


def open_inputs(workflow: Workflow, node: Node) -> list[str]:
    edges = (*workflow.edges_into(node.id), *workflow.edges_into(node.id, capability=True))
    return [port for port in node.required_inputs if all(edge.target_port != port for edge in edges)]


def is_adrift(workflow: Workflow, node: Node) -> bool:
    """Nothing leads to it or calls it."""
    is_called = workflow.edges_from(node.id, capability=True)
    return not (
        node.role is Role.TRIGGER or node.disabled or node.parent or is_called or workflow.edges_into(node.id)
    )


def loose_ends(workflow: Workflow, target: Node, port: str) -> list[Node]:
    """The nodes that lead nowhere, and could lead to this input."""
    if port.startswith("ai_"):
        return [each for each in workflow.nodes.values() if each.offers == port and is_adrift(workflow, each)]
    barred = {target.id, *workflow.downstream(target.id)}
    return [
        node
        for node in workflow.nodes.values()
        if node.id not in barred
        and not node.offers
        and node.role is not Role.END
        and not is_adrift(workflow, node)
        if not workflow.edges_from(node.id) and not workflow.edges_from(node.id, capability=True)
    ]


def unconnected(scene: Scene) -> Iterator[Evidence]:
    workflow = scene.workflow
    for node in workflow.nodes.values():
        if executions := scene.run.of(node.id):
            evidence = missing_input(scene, executions[0])
        elif any(scene.run.of(edge.source) for edge in workflow.edges_into(node.id)):
            evidence = _unfed(scene, node, None)
        else:
            evidence = missing_connection(scene, node)
        if evidence and not node.disabled:
            yield evidence


def missing_input(scene: Scene, execution: Execution) -> Evidence | None:
    return _unfed(scene, scene.node(execution), execution)


def missing_connection(scene: Scene, node: Node) -> Evidence | None:
    """A node that never ran, though what it reads lay ready at a node that leads nowhere."""
    if node.offers or not is_adrift(scene.workflow, node):
        return None
    port = next(iter(node.required_inputs), "0")
    named = [each.node for each in node.references if each.node]
    for source in reversed(loose_ends(scene.workflow, node, port)):
        executions = scene.run.of(source.id)
        if not executions or source.has_effect or not all(map(scene.run.of, named)):
            continue
        own = [each.path for each in node.references if not each.node and not each.guarded]
        leads_on = node.references or scene.workflow.edges_from(node.id)
        if leads_on and all(
            has_path(item.value, path) for item in executions[-1].items_out[:1] for path in own
        ):
            text = f"never runs, as nothing leads to it; the result of {source.name} goes nowhere"
            hint = Hint(other=source, port=port)
            return Evidence(
                node,
                Flaw.MISSING_CONNECTION,
                Cause.DEPENDENCY,
                text,
                node.span,
                None,
                executions[-1],
                hint=hint,
            )
    return None


def _unfed(scene: Scene, node: Node, execution: Execution | None) -> Evidence | None:
    workflow = scene.workflow
    for port in open_inputs(workflow, node):
        ends = loose_ends(workflow, node, port)
        ends = [each for each in ends if port.startswith("ai_") or not each.has_effect]
        edges = workflow.edges_into(node.id)
        doubled = [edge for edge in edges if sum(each.target_port == edge.target_port for each in edges) > 1]
        text = f"has nothing connected to its {port_name(port)}"
        if ends:
            text += f", while {ends[-1].name} leads nowhere"
        seen_at = execution or next(each for edge in edges for each in scene.run.of(edge.source))
        hint = Hint(other=ends[-1] if ends else None, port=port)
        evidence = Evidence(
            node, Flaw.MISSING_CONNECTION, Cause.DEPENDENCY, text, node.span, execution, seen_at, hint=hint
        )
        worked = execution is not None and execution.items_out and not execution.failure
        return replace(evidence, is_minor=bool(worked and not ends and not doubled))
    return None
