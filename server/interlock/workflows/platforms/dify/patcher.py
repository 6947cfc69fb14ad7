"""How a Dify file says a change."""

from collections.abc import Iterator

from interlock.workflows.documents import find, members_at, text_at
from interlock.workflows.documents.editing import respelt, rewritten
from interlock.workflows.model import FieldPath, Node, OnError, Reference, Workflow
from interlock.workflows.platforms.dify.catalogue import INPUT, handles
from interlock.workflows.platforms.dify.flaws import flaws
from interlock.workflows.platforms.dify.references import TEMPLATE
from interlock.workflows.platforms.patcher import RETRIES, RETRY_PAUSE_MS, Edits, Patcher
from interlock.workflows.platforms.scripts import is_in_script, key_edits
from interlock.workflows.platforms.variables import count_at, free_port, path_edits, plain_at

_RETRYING = frozenset({"llm", "tool", "http-request", "code"})
_CREDENTIALS = ("authorization", "credential_id", "tool_configurations")


class DifyPatcher(Patcher):
    guide = """\
A Dify DSL file. Nodes are in workflow.graph.nodes, each with a string id and its settings under data.
An edge, in workflow.graph.edges, has id, source, sourceHandle, target, and targetHandle: target. The
sourceHandle is source; for if-else a case_id or 'false'; for question-classifier a class id; or fail-branch,
with error_strategy: fail-branch. Edges form no cycle. A node inside an iteration or a loop has that node's id
as its parentId. A node reads one that ran before it by a selector, [node id, variable, field...], or in text
by {{#node id.variable#}}. Neither looks into a string that holds JSON, such as the body of an HTTP reply.
A code node's main takes its variables as keywords, and returns exactly its declared outputs. Branches are
joined by a variable-aggregator. Retries: retry_config {retry_enabled, max_retries, retry_interval in ms}.
"""

    def flaws(self, workflow: Workflow) -> Iterator[str]:
        return flaws(workflow)

    def off_limits(self, workflow: Workflow) -> Iterator[tuple[str, object]]:
        outer = {**members_at(workflow.tree), **members_at(workflow.tree, "workflow")}
        yield from (
            (f"the app's {key}", each.value)
            for key, each in outer.items()
            if key not in {"workflow", "graph"}
        )
        for node in workflow.nodes.values():
            held = [
                plain_at(node.config, key)
                for key in _CREDENTIALS
                if text_at(node.config, key, "type") != "no-auth"
            ]
            if any(held):
                yield f"the credentials of {node.name}", held

    def retry(self, node: Node) -> Edits:
        if not node.config or node.type not in _RETRYING:
            return ()
        data = dict(node.config.value)
        if not node.handling.retries:
            kept = {key: each.value for key, each in members_at(node.config, "retry_config").items()}
            data["retry_config"] = {
                **kept,
                "retry_enabled": True,
                "max_retries": max(RETRIES, count_at(node.config, "retry_config", "max_retries")),
            }
            data["retry_config"].setdefault("retry_interval", RETRY_PAUSE_MS)
        if node.handling.on_error is OnError.CONTINUE:
            data = {key: each for key, each in data.items() if key not in {"error_strategy", "default_value"}}
        return tuple(rewritten(node.config, data))

    def redirect(self, reference: Reference, node: str | None, path: FieldPath) -> Edits:
        site, node = reference.site, node or reference.node
        if not (node and path and reference.node_span):
            return ()
        if isinstance(site.value, list):
            named = all(isinstance(step, str) for step in path)  # A selector cannot index a list.
            return tuple(rewritten(site, [node, *path])) if named else ()
        if is_in_script(reference):
            return key_edits(reference, path) if node == reference.node else ()
        if not TEMPLATE.fullmatch(f"{{{{#{'.'.join(map(str, (node, *path)))}#}}}}"):
            return ()
        renamed = respelt(site, reference.node_span, node) if node != reference.node else ()
        return (*renamed, *path_edits(reference, site, path))

    def connect(self, workflow: Workflow, source: Node, target: Node, port: str) -> Edits:
        edges = find(workflow.tree, "workflow", "graph", "edges")
        handle = free_port(workflow, source, target, handles(source))
        if not edges or handle is None:
            return ()
        data: dict[str, object] = {"sourceType": source.type, "targetType": target.type}
        if loop := workflow.nodes.get(target.parent or ""):
            data |= {f"isIn{loop.type.title()}": True, f"{loop.type}_id": loop.id}
        edge = {
            "id": f"{source.id}-{handle}-{target.id}-{INPUT}",
            "type": "custom",
            "source": source.id,
            "sourceHandle": handle,
            "target": target.id,
            "targetHandle": INPUT,
            "data": data,
        }
        return tuple(rewritten(edges, [*edges.value, edge]))
