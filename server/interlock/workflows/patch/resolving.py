"""Whether a reference would find its field, going by the recorded data and what the nodes declare."""

from collections.abc import Iterable, Set

from interlock.workflows.model import FieldPath, Node, Reference, Role, Run, Workflow
from interlock.workflows.model.values import as_json, follow, has_path

_SAMPLES = 50


class Resolver:
    """Its answers are True, False, or None where nothing tells."""

    def __init__(self, workflow: Workflow, run: Run | None, affected: Set[str] = frozenset()) -> None:
        """What the `affected` nodes recorded may no longer be what they put out."""
        self._workflow, self._run, self._affected = workflow, run, affected

    def resolves(self, reader: Node, reference: Reference) -> bool | None:
        workflow, name = self._workflow, reference.node
        hosts = {reader.id, *workflow.callers(reader.id)}
        if name is None:
            return _any(self._comes_in(host, reference, frozenset()) for host in hosts)
        if name not in workflow.nodes or not (reference.node_guarded or self._runs_before(name, hosts)):
            return False
        return self._puts_out(name, reference, frozenset())

    def _runs_before(self, name: str, hosts: set[str]) -> bool:
        run = self._run
        executions = [each for host in hosts for each in run.of(host)] if run else []
        if run and executions and name not in self._affected:
            return all(run.latest(name, each) for each in executions)
        nodes = self._workflow.nodes
        return any(
            name in self._workflow.upstream(host) or (host in nodes and nodes[host].parent) for host in hosts
        )

    def _comes_in(self, node: str, reference: Reference, seen: frozenset[str]) -> bool | None:
        sources = {edge.source for edge in self._workflow.edges_into(node)} - seen
        ran = {each for each in sources if self._run and self._run.of(each)}
        return _any(self._puts_out(each, reference, seen | sources) for each in ran or sources)

    def _puts_out(self, name: str, reference: Reference, seen: frozenset[str]) -> bool | None:
        node, path = self._workflow.nodes.get(name), reference.path
        if not (node and path):
            return bool(node)
        is_declared = any(each.path[:1] == path[:1] for each in node.outputs)
        if node.closed and not (is_declared or node.passes_input or node.disabled):
            return False
        recorded = self._recorded(name, path, reference.parsed)
        if recorded or (recorded is False and name not in self._affected):
            return recorded
        if is_declared:
            return True if len(path) == 1 and not reference.parsed else None
        is_passing = node.passes_input or node.disabled or node.role is Role.MERGE or self._copied(node)
        return self._comes_in(name, reference, seen) if is_passing else None

    def _copied(self, node: Node) -> bool:
        """In the run, its code kept every field that came in."""
        executions = self._run.of(node.id) if self._run and node.role is Role.CODE else []
        pairs = [
            (each.items_in[0].value, each.items_out[0].value)
            for each in executions
            if each.items_in and each.items_out
        ]
        return any(
            isinstance(old, dict) and isinstance(new, dict) and old and old.keys() <= new.keys()
            for old, new in pairs
        )

    def _recorded(self, name: str, path: FieldPath, parsed: FieldPath | None) -> bool | None:
        sound = (
            [each for each in self._run.of(name) if not (each.failure or each.partial)] if self._run else []
        )
        reaches = [
            reach
            for each in sound[:_SAMPLES]
            for item in each.items_out[:_SAMPLES]
            for reach in follow(item.value, path)
        ]
        if any(reach.is_whole for reach in reaches) and parsed:
            inner = [as_json(reach.value) for reach in reaches if reach.is_whole]
            return _any(None if each is None else has_path(each, parsed) for each in inner)
        # An empty list shows nothing of its elements.
        return _any(reach.is_whole or (None if reach.value in ([], {}) else False) for reach in reaches)


def _any(answers: Iterable[bool | None]) -> bool | None:
    given = set(answers)
    return True if True in given else False if given == {False} else None
