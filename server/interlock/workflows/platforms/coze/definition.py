"""A Coze canvas as a graph."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from interlock.core import Span
from interlock.workflows.documents import Document, Tree, content, find, list_at, members_at, text_at
from interlock.workflows.model import (
    Condition,
    Edge,
    FieldPath,
    Handling,
    Node,
    OnError,
    Output,
    Platform,
    Prompt,
    Role,
    Script,
    Setting,
    ValueType,
    Workflow,
)
from interlock.workflows.platforms.coze.catalogue import (
    COMMENT,
    ERROR_OUTPUT,
    PLAIN,
    RETURN_DEFAULT,
    TAKE_ERROR_BRANCH,
    THROW,
    TYPES,
    case_port,
    named,
)
from interlock.workflows.platforms.coze.references import references
from interlock.workflows.platforms.reader import malformed
from interlock.workflows.platforms.steps import fields
from interlock.workflows.platforms.variables import (
    by_id,
    count_at,
    declared,
    edge_ends,
    joining,
    plain_at,
    string_at,
    word_at,
)

_PYTHON = 3
_EQUALS = "1"
_VALUE_TYPES = {
    "string": ValueType.STRING,
    "integer": ValueType.NUMBER,
    "float": ValueType.NUMBER,
    "boolean": ValueType.BOOLEAN,
    "object": ValueType.OBJECT,
    "list": ValueType.ARRAY,
}
_ON_ERROR = {RETURN_DEFAULT: OnError.CONTINUE, TAKE_ERROR_BRANCH: OnError.BRANCH}


def owns_workflow(value: Any) -> bool:
    nodes = value.get("nodes") if isinstance(value, dict) else None
    return isinstance(nodes, list) and any(
        isinstance(node, dict) and "nodeMeta" in fields(node.get("data")) for node in nodes
    )


def read_workflow(document: Document) -> Workflow:
    root = document.root
    if not isinstance(plain_at(root, "edges"), list):
        raise malformed(root, "the canvas has no list of edges")
    drawn = list(_drawn(root, None))
    nodes = by_id(drawn)
    edges = tuple(
        _edge(each) for owner in (root, *(node.tree for node in drawn)) for each in list_at(owner, "edges")
    )
    joins = joining(nodes, edges)
    linked = {
        key: replace(node, references=references(node, nodes, joins=key in joins))
        for key, node in nodes.items()
    }
    return Workflow(Platform.COZE, text_at(root, "name"), document, root, linked, edges)


def _drawn(owner: Tree, parent: str | None) -> Iterator[Node]:
    for tree in list_at(owner, "blocks" if parent else "nodes"):
        if word_at(tree, "type") != COMMENT:
            yield (node := _node(tree, parent))
            yield from _drawn(tree, node.id)


def _node(tree: Tree, parent: str | None) -> Node:
    number, key = word_at(tree, "type"), word_at(tree, "id")
    if not (number and key):
        raise malformed(tree, "a node needs an id and a type")
    kind, role = TYPES.get(number, (number, Role.OPAQUE))
    inputs, title = find(tree, "data", "inputs"), string_at(tree, "data", "nodeMeta", "title")
    span = content(title if title and title.value else tree["id"])
    if role is Role.MODEL and any(_tools(inputs)):
        role = Role.AGENT
    model = _model_parameters(inputs)
    outputs = tuple(_outputs(list_at(tree, "data", "outputs"), ()))
    return Node(
        key,
        (title and title.value) or key,
        kind,
        role,
        span,
        tree,
        config=inputs,
        prompts=tuple(_prompts(model)),
        script=_script(inputs),
        conditions=tuple(_conditions(inputs)),
        settings=_settings(inputs, model),
        handling=_handling(find(inputs, "settingOnError")),
        outputs=(*outputs, *(_round_variables(inputs, span) if role is Role.LOOP else ())),
        closed=bool(outputs) and role is not Role.OPAQUE,
        required_inputs=() if role in {Role.TRIGGER, Role.OPAQUE} else (PLAIN,),
        parent=parent,
    )


def _tools(inputs: Tree | None) -> Iterator[Tree]:
    yield from list_at(inputs, "fcParam", "workflowFCParam", "workflowList")
    yield from list_at(inputs, "fcParam", "pluginFCParam", "pluginList")


def _model_parameters(inputs: Tree | None) -> dict[str, Tree]:
    """An LLM node has them as a list, and an intent or a question as an object."""
    parameters = named(inputs, "llmParam") or members_at(inputs, "llmParam")
    return {name: find(each, "value", "content") or each for name, each in parameters.items()}


def _prompts(model: dict[str, Tree]) -> Iterator[Prompt]:
    for role, name in (("system", "systemPrompt"), ("user", "prompt")):
        if text := string_at(model.get(name)):
            yield Prompt(role, text)


def _script(inputs: Tree | None) -> Script | None:
    code = string_at(inputs, "code")
    if code is None:
        return None
    return Script("python" if count_at(inputs, "language") == _PYTHON else "javascript", code)


def _settings(inputs: Tree | None, model: dict[str, Tree]) -> dict[Setting, Tree]:
    counted = (
        text_at(inputs, "loopType") == "count" and text_at(inputs, "loopCount", "value", "type") == "literal"
    )
    found = {
        Setting.MODEL: model.get("modleName") or model.get("modelName"),  # Coze spells it both ways.
        Setting.MAX_TOKENS: model.get("maxTokens"),
        Setting.URL: find(inputs, "apiInfo", "url"),
        Setting.METHOD: find(inputs, "apiInfo", "method"),
        Setting.TIMEOUT: find(inputs, "setting", "timeout") or find(inputs, "settingOnError", "timeoutMs"),
        Setting.MAX_ITERATIONS: find(inputs, "loopCount", "value", "content") if counted else None,
    }
    return {setting: tree for setting, tree in found.items() if tree}


def _outputs(variables: tuple[Tree, ...], under: FieldPath) -> Iterator[Output]:
    for each in variables:
        type_ = _VALUE_TYPES.get(text_at(each.get("input") or each, "type"))
        for output in declared(each.get("name"), type_, under):
            yield output
            yield from _outputs(list_at(each, "schema"), output.path)


def _round_variables(inputs: Tree | None, title: Span) -> Iterator[Output]:
    """What a loop offers the nodes inside it."""
    yield Output(("index",), title, ValueType.NUMBER)
    for each in (*list_at(inputs, "inputParameters"), *list_at(inputs, "variableParameters")):
        yield from declared(each.get("name"), None)


def _conditions(inputs: Tree | None) -> Iterator[Condition]:
    for index, branch in enumerate(list_at(inputs, "branches")):
        for each in list_at(branch, "condition", "conditions"):
            left, right = (find(each, side, "input", "value", "content") for side in ("left", "right"))
            yield Condition(
                case_port(index),
                each,
                left,
                each.get("operator"),
                right,
                word_at(each, "operator") == _EQUALS,
            )


def _handling(setting: Tree | None) -> Handling:
    """An HTTP node's own `setting.retryTimes` does not count: it never repeats a call that got a reply."""
    older = RETURN_DEFAULT if plain_at(setting, "switch") else THROW
    on_error = _ON_ERROR.get(count_at(setting, "processType") or older, OnError.STOP)
    return Handling(
        count_at(setting, "retryTimes"), on_error, ERROR_OUTPUT if on_error is OnError.BRANCH else None
    )


def _edge(tree: Tree) -> Edge:
    source, target = edge_ends(tree, "sourceNodeID", "targetNodeID")
    return Edge(source, target, tree.span, word_at(tree, "sourcePortID"), word_at(tree, "targetPortID"))
