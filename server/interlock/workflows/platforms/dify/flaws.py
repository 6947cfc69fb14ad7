"""What Dify would refuse to load or to start."""

from collections.abc import Iterator

from interlock.workflows.documents import list_at, text_at
from interlock.workflows.model import Node, Role, Workflow
from interlock.workflows.platforms.dify.catalogue import BODY, handles
from interlock.workflows.platforms.dify.references import written
from interlock.workflows.platforms.scripts import parameter_flaws
from interlock.workflows.platforms.variables import plain_at, scope_flaws, word_at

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
    {
        *("contains", "not contains", "start with", "end with", "is", "is not", "empty", "not empty"),
        *("in", "not in", "all of", "null", "not null", "exists", "not exists", *"=≠><≥≤"),
    }
)
_DECLARATIONS = {"env": "environment_variables", "conversation": "conversation_variables"}


def flaws(workflow: Workflow) -> Iterator[str]:
    roles = {node.role for node in workflow.nodes.values()}
    if Role.TRIGGER not in roles:
        yield "there is no start node"
    if Role.END not in roles:
        yield "there is no end or answer node"
    yield from scope_flaws(workflow)
    for node in workflow.nodes.values():
        yield from (f"{node.name} {flaw}" for flaw in _of_node(node, workflow))
    for edge in list_at(workflow.tree, "workflow", "graph", "edges"):
        for key in ("source", "target", "sourceHandle"):
            if not isinstance(edge.value.get(key, ""), str):
                ends = f"from {word_at(edge, 'source')} to {word_at(edge, 'target')}"
                yield f"the edge {ends} has a {key} that is not a string"


def _of_node(node: Node, workflow: Workflow) -> Iterator[str]:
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
    ports = {*handles(node), node.handling.error_port, BODY if node.role is Role.LOOP else None}
    for edge in workflow.edges_from(node.id):
        if edge.source_port not in ports:
            yield f"has no output {edge.source_port}"
    for condition in node.conditions:
        if text_at(condition.operator) not in _OPERATORS:
            yield f"compares with the unknown operator {text_at(condition.operator)}"
    if node.script and node.script.language == "python":
        names = [word_at(each, "variable") for each in list_at(node.config, "variables")]
        yield from parameter_flaws(node.script.text.value, names)
    yield from _undeclared(node, workflow)


def _undeclared(node: Node, workflow: Workflow) -> Iterator[str]:
    for reference in written(node):
        if key := _DECLARATIONS.get(reference.node or ""):
            declared = [word_at(each, "name") for each in list_at(workflow.tree, "workflow", key)]
            if reference.path[0] not in declared:
                yield f"reads {reference.node}.{reference.path[0]}, which the app does not declare"
