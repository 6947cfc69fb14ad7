"""What the readers of definitions share: ids, dotted paths, declared fields, and the scopes of loops."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from interlock.core import MAX_NESTING, Code, Edit, Finding, FindingError, Span
from interlock.topology.jsonsyntax import quoted
from interlock.workflows.documents import Tree, content, find, locate
from interlock.workflows.documents.editing import respelt
from interlock.workflows.model import Edge, FieldPath, Node, Output, Pick, Reference, ValueType, Workflow
from interlock.workflows.platforms.reader import malformed
from interlock.workflows.platforms.steps import word

_STEP = re.compile(r"(?<=\[)([0-9]{1,9})(?=\])|[^.\[\]]+")


def word_at(tree: Tree | None, *keys: str) -> str:
    found = find(tree, *keys)
    return word(found.value) if found else ""


def plain_at(tree: Tree | None, *keys: str) -> object:
    found = find(tree, *keys)
    return found.value if found else None


def count_at(tree: Tree | None, *keys: str) -> int:
    text = word_at(tree, *keys)
    return int(text) if re.fullmatch(r"[0-9]{1,9}", text) else 0


def string_at(tree: Tree | None, *keys: str) -> Tree | None:
    found = find(tree, *keys)
    return found if found and isinstance(found.value, str) else None


def by_id(nodes: Iterable[Node]) -> dict[str, Node]:
    found: dict[str, Node] = {}
    for node in nodes:
        if found.setdefault(node.id, node) is not node:
            message = f"two nodes have the id {quoted(node.id)}"
            raise FindingError(Finding(Code.DUPLICATE_NAME, message, node.tree["id"].span))
    return found


def edge_ends(edge: Tree, source: str, target: str) -> tuple[str, str]:
    ends = word_at(edge, source), word_at(edge, target)
    if not all(ends):
        raise malformed(edge, f"an edge needs a {source} and a {target}; the file may be cut short")
    return ends


def dotted(string: Tree, start: int, end: int) -> tuple[FieldPath, tuple[Span, ...]]:
    """The steps of `a.b[0].c`, which is `string.value[start:end]`, and where each is written."""
    steps = list(_STEP.finditer(string.value, start, end))
    path = tuple(int(step[1]) if step[1] else step[0] for step in steps)
    return path, tuple(locate(string, *step.span()) for step in steps)


def declared(name: Tree | None, kind: ValueType | None, under: FieldPath = ()) -> Iterator[Output]:
    if name and word(name.value):
        yield Output((*under, word(name.value)), content(name), kind)


def type_of(node: Node, path: FieldPath) -> ValueType | None:
    return next((output.type for output in node.outputs if output.path == path), None)


def lacks(node: Node, path: FieldPath) -> bool:
    return node.closed and bool(path) and all(output.path != path[:1] for output in node.outputs)


def bound(reference: Reference, reader: Node, producer: Node) -> Reference:
    """What holds on both platforms of a reference whose node exists."""
    if producer.parent == reader.id:  # A loop reads its body after it has started.
        reference = replace(reference, guarded=True, node_guarded=True, expects=None)
    elif producer.parent and producer.parent == reader.parent:
        reference = replace(reference, pick=Pick.PAIRED)
    # A test or a default provides for a value that is absent, but not for a name that never has one.
    return replace(reference, guarded=False) if lacks(producer, reference.path) else reference


def joining(nodes: Mapping[str, Node], edges: Iterable[Edge]) -> set[str]:
    """The nodes to which several edges lead, not counting those by which a loop's body returns."""
    ways = Counter(
        edge.target for edge in edges if edge.source in nodes and nodes[edge.source].parent != edge.target
    )
    return {node for node, count in ways.items() if count > 1}


def path_edits(reference: Reference, string: Tree, path: FieldPath) -> tuple[Edit, ...]:
    """Writes `path` over the dotted one that a string holds."""
    if path == reference.path:
        return ()
    first, last = reference.path_spans[0], reference.path_spans[-1]
    end = last.end + isinstance(reference.path[-1], int)
    text = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return tuple(respelt(string, first.source.span(first.start, end), text.removeprefix(".")))


def free_port(workflow: Workflow, source: Node, target: Node, ports: Sequence[str]) -> str | None:
    """For a new edge: the first that leads nowhere, or else the first. None if that edge is there."""
    leaving = workflow.edges_from(source.id)
    taken = {edge.source_port for edge in leaving}
    port = next((each for each in ports if each not in taken), ports[0])
    return None if any((edge.target, edge.source_port) == (target.id, port) for edge in leaving) else port


def scope_flaws(workflow: Workflow) -> Iterator[str]:
    """Neither platform lets edges form a cycle, or lets an edge or a reference reach into a loop."""
    nodes = workflow.nodes
    for edge in workflow.edges:
        source, target = nodes.get(edge.source), nodes.get(edge.target)
        if source and target and not _may_lead(source, target):
            yield f"the edge from {source.name} to {target.name} crosses the border of a loop"
    ordered = set(in_order(workflow))
    for node in nodes.values():
        if node.id not in ordered:
            yield f"{node.name} is on a cycle of edges, or follows one"
        visible = {None, node.id, *enclosing(node, nodes)}
        for reference in node.references:
            producer = nodes.get(reference.node or "")
            if producer and producer.parent not in visible:
                yield f"{node.name} reads {producer.name} from outside the loop that it is in"
            elif producer and lacks(producer, reference.path):
                yield f"{node.name} reads {reference.path[0]}, which {producer.name} does not declare"


def _may_lead(source: Node, target: Node) -> bool:
    return source.parent in {target.parent, target.id} or target.parent == source.id


def enclosing(node: Node, nodes: Mapping[str, Node]) -> list[str]:
    """The loops around a node, from the inside out."""
    loops: list[str] = []
    while (loop := nodes.get(node.parent or "")) and loop.id not in loops and len(loops) < MAX_NESTING:
        loops.append(loop.id)
        node = loop
    return loops


def in_order(workflow: Workflow) -> list[str]:
    """Each node after those with an edge to it, but for a loop's body. What a cycle holds up is left out."""
    nodes = workflow.nodes
    sorter = TopologicalSorter(
        {
            node: [
                edge.source
                for edge in workflow.edges_into(node)
                if edge.source in nodes and nodes[edge.source].parent != node
            ]
            for node in nodes
        }
    )
    with suppress(CycleError):
        sorter.prepare()
    ordered: list[str] = []
    while ready := sorter.get_ready():
        ordered += ready
        sorter.done(*ready)
    return ordered
