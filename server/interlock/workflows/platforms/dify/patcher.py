"""How a Dify file says a change, and what Dify would refuse to load."""

from collections.abc import Iterator

from interlock.workflows.documents import find, list_at, members_at, text_at
from interlock.workflows.documents.editing import respelt, rewritten
from interlock.workflows.model import FieldPath, Node, OnError, Reference, Role, Workflow
from interlock.workflows.platforms.dify.catalogue import BODY, INPUT, OUTPUT
from interlock.workflows.platforms.dify.code import parameter_flaws
from interlock.workflows.platforms.dify.references import TEMPLATE, written
from interlock.workflows.platforms.patcher import RETRIES, RETRY_PAUSE_MS, Edits, Patcher
from interlock.workflows.platforms.variables import count_at, path_edits, plain_at, scope_flaws, word_at

_RETRYING = frozenset({"llm", "tool", "http-request", "code"})
_REQUIRED = {
    "llm": ("model", "prompt_template", "context"),
    "code": ("code", "code_language", "variables", "outputs"),
    "http-request": ("method", "url", "authorization", "headers", "params"),
    "template-transform": ("template", "variables"),
    "question-classifier": ("model", "classes", "query_variable_selector"),
    "parameter-extractor": ("model", "parameters", "query"),
    "variable-aggregator": ("output_type", "variables"),
    "iteration": ("iterator_selector", "output_selector", "start_node_id"),
    "loop": ("loop_count", "break_conditions", "logical_operator", "start_node_id"),
    "end": ("outputs",),
    "answer": ("answer",),
}
_OPERATORS = frozenset(
    [
        "contains",
        "not contains",
        "start with",
        "end with",
        "is",
        "is not",
        "empty",
        "not empty",
        "in",
        "not in",
        "all of",
        "=",
        "≠",
        ">",
        "<",
        "≥",
        "≤",
        "null",
        "not null",
        "exists",
        "not exists",
    ]
)
_DECLARATIONS = {"env": "environment_variables", "conversation": "conversation_variables"}
_CREDENTIALS = ("authorization", "credential_id", "tool_configurations")


class DifyPatcher(Patcher):
    guide = """\
A Dify DSL file. Nodes are in workflow.graph.nodes, each with a string id and its settings under data.
An edge, in workflow.graph.edges, has id, source, sourceHandle, target, and targetHandle: target. The
sourceHandle is source; for if-else a case_id or 'false'; for question-classifier a class id; or fail-branch,
with error_strategy: fail-branch. Edges form no cycle. A node inside an iteration or loop has its id as parentId.
A node reads one that ran before it by a selector, [node id, variable, field...], or in text by
{{#node id.variable#}}. Neither looks into a string that holds JSON, such as the body of an HTTP reply.
A code node's main takes its variables as keywords, and returns exactly its declared outputs. Branches are
joined by a variable-aggregator. Retries: retry_config {retry_enabled, max_retries, retry_interval in ms}.
"""

    def flaws(self, workflow: Workflow) -> Iterator[str]:
        roles = {node.role for node in workflow.nodes.values()}
        if Role.TRIGGER not in roles:
            yield "there is no start node"
        if Role.END not in roles:
            yield "there is no end or answer node"
        yield from scope_flaws(workflow)
        for node in workflow.nodes.values():
            yield from (f"{node.name} {flaw}" for flaw in _flaws(node, workflow))
        for edge in list_at(workflow.tree, "workflow", "graph", "edges"):
            if not all(
                isinstance(edge.value.get(key, ""), str) for key in ("source", "target", "sourceHandle")
            ):
                yield f"the edge from {word_at(edge, 'source')} to {word_at(edge, 'target')} has an end or a handle that is not a string"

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
        if not site.span.start <= reference.node_span.start < site.span.end:
            return _in_code(reference, path) if node == reference.node else ()
        if not TEMPLATE.fullmatch(f"{{{{#{'.'.join(map(str, (node, *path)))}#}}}}"):
            return ()
        renamed = respelt(site, reference.node_span, node) if node != reference.node else ()
        return (*renamed, *path_edits(reference, site, path))

    def connect(self, workflow: Workflow, source: Node, target: Node, port: str) -> Edits:
        edges = find(workflow.tree, "workflow", "graph", "edges")
        taken = {edge.source_port for edge in workflow.edges_from(source.id)}
        handles = _handles(source)
        handle = next((each for each in handles if each not in taken), handles[0])
        if not edges or any(
            (edge.target, edge.source_port) == (target.id, handle) for edge in workflow.edges_from(source.id)
        ):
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


def _in_code(reference: Reference, path: FieldPath) -> Edits:
    """A lookup in a script: only its keys can change there, and not the variable that it starts from."""
    site = reference.site
    if len(path) != len(reference.path):
        return ()
    changed = [
        (span, old, new)
        for span, old, new in zip(reference.path_spans, reference.path, path, strict=True)
        if old != new
    ]
    for span, old, new in changed:
        plain = type(old) is type(new) and str(new).isprintable() and not set(str(new)) & set("'\"\\{}")
        if not (plain and site.span.start <= span.start < site.span.end):
            return ()
    return tuple(edit for span, _, new in changed for edit in respelt(site, span, str(new)))


def _handles(node: Node) -> list[str]:
    """Those that it may leave by when it succeeds."""
    match node.type:
        case "if-else":
            return [
                *([word_at(each, "case_id") for each in list_at(node.config, "cases")] or ["true"]),
                "false",
            ]
        case "question-classifier":
            return [word_at(each, "id") for each in list_at(node.config, "classes")] or [OUTPUT]
        case "human-input":
            return [*(word_at(each, "id") for each in list_at(node.config, "user_actions")), "__timeout"]
    return [OUTPUT]


def _flaws(node: Node, workflow: Workflow) -> Iterator[str]:
    if not isinstance(plain_at(node.tree, "id"), str):
        yield "has an id that is not a string"
    if node.role is Role.OPAQUE:
        yield f"has the unknown type {node.type}"
        return
    if node.parent and node.parent not in workflow.nodes:
        yield "is inside a loop that does not exist"
    yield from (f"has no {key}" for key in _REQUIRED.get(node.type, ()) if plain_at(node.config, key) is None)
    if text_at(node.config, "error_strategy") not in {"", "fail-branch", "default-value"}:
        yield "has an unknown error_strategy"
    handles = {*_handles(node), node.handling.error_port, *((BODY,) if node.role is Role.LOOP else ())}
    yield from (
        f"has no output {edge.source_port}"
        for edge in workflow.edges_from(node.id)
        if edge.source_port not in handles
    )
    operators = (text_at(each.operator) for each in node.conditions)
    yield from (f"compares with the unknown operator {each}" for each in operators if each not in _OPERATORS)
    if node.script:
        yield from parameter_flaws(
            node.script, [word_at(each, "variable") for each in list_at(node.config, "variables")]
        )
    for reference in written(node):
        if key := _DECLARATIONS.get(reference.node or ""):
            if reference.path[0] not in {
                word_at(each, "name") for each in list_at(workflow.tree, "workflow", key)
            }:
                yield f"reads {reference.node}.{reference.path[0]}, which the app does not declare"
