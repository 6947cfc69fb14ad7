"""A Dify DSL file as a graph."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from interlock.workflows.documents import Document, Tree, content, find, list_at, text_at
from interlock.workflows.model import (
    Condition,
    Edge,
    Handling,
    Node,
    OnError,
    Platform,
    Prompt,
    Role,
    Script,
    Setting,
    Workflow,
)
from interlock.workflows.platforms.dify.catalogue import (
    BODY,
    CLOSED,
    ERROR_OUTPUT,
    INPUT,
    OUTPUT,
    ROLES,
    outputs,
)
from interlock.workflows.platforms.dify.references import references
from interlock.workflows.platforms.reader import malformed
from interlock.workflows.platforms.variables import (
    by_id,
    count_at,
    edge_ends,
    joining,
    plain_at,
    string_at,
    word_at,
)

_SETTINGS: dict[Setting, list[tuple[str, ...]]] = {
    Setting.MODEL: [("model", "name"), ("agent_parameters", "model", "value", "model")],
    Setting.MAX_TOKENS: [("model", "completion_params", "max_tokens")],
    Setting.MAX_ITERATIONS: [("loop_count",), ("agent_parameters", "maximum_iterations", "value")],
    Setting.URL: [("url",)],
    Setting.METHOD: [("method",)],
    Setting.TIMEOUT: [("timeout", "read")],
}
_PROMPTS = (
    ("system", ("instruction",)),
    ("system", ("agent_parameters", "instruction", "value")),
    ("user", ("agent_parameters", "query", "value")),
    ("user", ("memory", "query_prompt_template")),
)
_ON_ERROR = {"fail-branch": OnError.BRANCH, "default-value": OnError.CONTINUE}
_GOES_ON = frozenset({"continue-on-error", "remove-abnormal-output"})


def owns_workflow(value: Any) -> bool:
    if not isinstance(value, dict) or not isinstance(value.get("app"), dict):
        return False
    workflow = value.get("workflow")
    return (isinstance(workflow, dict) and "graph" in workflow) or (
        value.get("kind") == "app" and "mode" in value["app"]
    )


def read_workflow(document: Document) -> Workflow:
    root = document.root
    graph = find(root, "workflow", "graph")
    if not graph and root.get("model_config"):
        mode = root["app"].get("mode") or root
        raise malformed(mode, "this Dify app has no graph of nodes; only a Workflow or a Chatflow has one")
    for key in ("nodes", "edges"):
        if not isinstance(plain_at(graph, key), list):
            raise malformed(graph or root, f"workflow.graph has no list of {key}; the file may be cut short")
    drawn = [each for each in list_at(graph, "nodes") if text_at(each, "type") != "custom-note"]
    nodes = by_id(map(_node, drawn))
    edges = (*map(_edge, list_at(graph, "edges")), *_ways_in(nodes))
    joins = joining(nodes, edges)
    linked = {
        key: replace(node, name=_name(node, nodes), references=references(node, nodes, joins=key in joins))
        for key, node in nodes.items()
    }
    return Workflow(Platform.DIFY, word_at(root, "app", "name"), document, root, linked, edges)


def _node(tree: Tree) -> Node:
    data, kind = tree.get("data"), text_at(tree, "data", "type")
    if not (data and kind and word_at(tree, "id")):
        raise malformed(tree, "a node needs an id and a data.type; the file may be cut short")
    title = content(data["title"] if word_at(data, "title") else tree["id"])
    role = ROLES.get(kind, Role.OPAQUE)
    settings = {
        key: found for key, paths in _SETTINGS.items() for path in paths if (found := find(data, *path))
    }
    return Node(
        word_at(tree, "id"),
        word_at(data, "title"),
        kind,
        role,
        title,
        tree,
        config=data,
        prompts=tuple(_prompts(data)),
        script=_script(kind, data),
        conditions=tuple(_conditions(data)),
        settings=settings,
        handling=_handling(role, data),
        outputs=tuple(outputs(kind, data, title)),
        closed=kind in CLOSED,
        required_inputs=() if role in {Role.TRIGGER, Role.OPAQUE} else (INPUT,),
        parent=_parent(tree),
    )


def _parent(tree: Tree) -> str | None:
    """The engine's field, the editor's, or one of two older ones."""
    paths = ("data", "container_id"), ("parentId",), ("data", "iteration_id"), ("data", "loop_id")
    return next(filter(None, (word_at(tree, *path) for path in paths)), None)


def _name(node: Node, nodes: dict[str, Node]) -> str:
    """The first node of a loop has no title."""
    loop = nodes.get(node.parent or "")
    return node.name or (f"start of {loop.name}" if loop and node.type.endswith("-start") else node.id)


def _prompts(data: Tree) -> Iterator[Prompt]:
    for message in data.entries("prompt_template"):
        key = "jinja2_text" if text_at(message, "edition_type") == "jinja2" else "text"
        if text := string_at(message, key):
            yield Prompt(text_at(message, "role") or "user", text)
    yield from (
        Prompt(role, text) for role, path in _PROMPTS if (text := string_at(data, *path)) and text.value
    )


def _script(kind: str, data: Tree) -> Script | None:
    if kind == "code" and (code := string_at(data, "code")):
        return Script("javascript" if text_at(data, "code_language") == "javascript" else "python", code)
    template = string_at(data, "template")
    return Script("jinja", template) if kind == "template-transform" and template else None


def _conditions(data: Tree) -> Iterator[Condition]:
    cases = [(word_at(case, "case_id"), list_at(case, "conditions")) for case in list_at(data, "cases")]
    older = [("true", list_at(data, "conditions")), (OUTPUT, list_at(data, "break_conditions"))]
    for port, conditions in cases or older:
        for each in conditions:
            operator = each.get("comparison_operator")
            equates = text_at(operator) in {"is", "="}
            yield Condition(port, each, each.get("variable_selector"), operator, each.get("value"), equates)


def _handling(role: Role, data: Tree) -> Handling:
    retrying = plain_at(data, "retry_config", "retry_enabled") is True
    on_error = _ON_ERROR.get(text_at(data, "error_strategy"), OnError.STOP)
    if text_at(data, "error_handle_mode") in _GOES_ON:
        on_error = OnError.CONTINUE
    return Handling(
        retries=count_at(data, "retry_config", "max_retries") if retrying else 0,
        on_error=on_error,
        error_port=ERROR_OUTPUT if on_error is OnError.BRANCH else None,
        ignores_status=role is Role.HTTP and not retrying and on_error is OnError.STOP,
    )


def _edge(tree: Tree) -> Edge:
    handle = word_at(tree, "sourceHandle")
    if isinstance(bare := plain_at(tree, "sourceHandle"), bool):  # To YAML, a bare `true` is no string.
        handle = str(bare).lower()
    source, target = edge_ends(tree, "source", "target")
    return Edge(source, target, tree.span, OUTPUT if handle in {"", "success-branch"} else handle, INPUT)


def _ways_in(nodes: dict[str, Node]) -> Iterator[Edge]:
    for node in nodes.values():
        if node.role is Role.LOOP and (start := find(node.config, "start_node_id")) and word_at(start):
            yield Edge(node.id, word_at(start), start.span, BODY, INPUT)
