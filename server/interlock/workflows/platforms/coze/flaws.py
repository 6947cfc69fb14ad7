"""What Coze would refuse to run."""

from collections.abc import Iterator

from interlock.workflows.model import Node, Role, Workflow
from interlock.workflows.platforms.coze.catalogue import DEFAULT, PLAIN, body_port, ports
from interlock.workflows.platforms.variables import plain_at, scope_flaws

_FIXED_IDS = {"100001": "start", "900001": "end"}
_LAST = frozenset({"end", "break", "continue"})


def flaws(workflow: Workflow) -> Iterator[str]:
    for key, kind in _FIXED_IDS.items():
        if [node.id for node in workflow.nodes.values() if node.type == kind] != [key]:
            yield f"there is not exactly one {kind} node, with the id {key}"
    yield from scope_flaws(workflow)
    for node in workflow.nodes.values():
        yield from (f"{node.name} {flaw}" for flaw in _of_node(node, workflow))


def _of_node(node: Node, workflow: Workflow) -> Iterator[str]:
    if not all(isinstance(plain_at(node.tree, key), str) for key in ("id", "type")):
        yield "has an id or a type that is not a string"
    if node.role is Role.OPAQUE:
        yield f"has the unknown type {node.type}"
        return
    if node.role is Role.LOOP and node.parent:
        yield "is a loop inside a loop"
    expected = {*ports(node), *filter(None, [node.handling.error_port])}
    if node.role is Role.LOOP:
        expected.add(body_port(node))
    connected = {edge.source_port for edge in workflow.edges_from(node.id)}
    if PLAIN in expected and DEFAULT in connected:  # What is left when an error branch is switched off.
        connected = connected - {DEFAULT} | {PLAIN}
    for port in sorted(connected - expected):
        yield f"has no output {port or 'without a name'}"
    for port in () if node.type in _LAST else sorted(expected - connected):
        yield f"has nothing connected to its output {port}".rstrip()
