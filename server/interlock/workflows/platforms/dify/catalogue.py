"""Dify's types of node: the role of each, the handles that it leaves by, and its output variables."""

from collections.abc import Iterator

from interlock.core import Span
from interlock.workflows.documents import Tree, find, list_at, members_at, text_at
from interlock.workflows.model import FieldPath, Node, Output, Role, ValueType
from interlock.workflows.platforms.variables import declared, plain_at, word_at

INPUT, OUTPUT, ERROR_OUTPUT = "target", "source", "fail-branch"
BODY = "body"
"""Our name for the way from a loop to its first node, which the file gives as `start_node_id`."""

ROLES = {
    kind: role
    for role, kinds in {
        Role.TRIGGER: "start datasource trigger-webhook trigger-schedule trigger-plugin",
        Role.MODEL: "llm parameter-extractor",
        Role.AGENT: "agent",
        Role.TOOL: "tool knowledge-retrieval",
        Role.HTTP: "http-request",
        Role.CODE: "code",
        Role.TRANSFORM: "template-transform assigner document-extractor list-operator "
        "iteration-start loop-start loop-end",
        Role.BRANCH: "if-else question-classifier human-input",
        Role.MERGE: "variable-aggregator variable-assigner",
        Role.LOOP: "iteration loop",
        Role.END: "end answer",
    }.items()
    for kind in kinds.split()
}

_STRING, _NUMBER, _ARRAY, _OBJECT = ValueType.STRING, ValueType.NUMBER, ValueType.ARRAY, ValueType.OBJECT
_STANDARD: dict[str, dict[str, ValueType | None]] = {
    "llm": {
        "text": _STRING,
        "reasoning_content": _STRING,
        "usage": _OBJECT,
        "finish_reason": None,
        "files": _ARRAY,
    },
    "parameter-extractor": {"__is_success": None, "__reason": None, "__usage": _OBJECT},
    "question-classifier": {
        "class_name": _STRING,
        "class_label": _STRING,
        "class_id": _STRING,
        "usage": _OBJECT,
    },
    "agent": {"text": _STRING, "files": _ARRAY, "json": _ARRAY},
    "tool": {"text": _STRING, "files": _ARRAY, "json": _ARRAY},
    "knowledge-retrieval": {"result": _ARRAY},
    "http-request": {"body": _STRING, "status_code": _NUMBER, "headers": _OBJECT, "files": _ARRAY},
    "template-transform": {"output": _STRING},
    "document-extractor": {"text": None},
    "list-operator": {"result": _ARRAY, "first_record": None, "last_record": None},
    "if-else": {"result": ValueType.BOOLEAN, "selected_case_id": _STRING},
    "iteration": {"output": _ARRAY, "item": None, "index": _NUMBER},
    "answer": {"answer": _STRING, "files": _ARRAY},
}
CLOSED = _STANDARD.keys() - {"agent", "tool"} | {"start", "code", "variable-aggregator", "variable-assigner"}
"""The types whose every variable the file shows. A plugin may put out more than it says."""

_STRUCTURED = ("structured_output_enabled", "structured_output_switch_on")
_TYPES = {
    **{each.value: each for each in ValueType},
    **dict.fromkeys(("text-input", "paragraph", "select"), _STRING),
    **dict.fromkeys(("checkbox", "bool"), ValueType.BOOLEAN),
    "integer": _NUMBER,
    "file-list": _ARRAY,
    "json_object": _OBJECT,
}


def handles(node: Node) -> list[str]:
    """Those that it may leave by when it succeeds."""
    match node.type:
        case "if-else":
            return [*(_ids(node, "cases", "case_id") or ["true"]), "false"]
        case "question-classifier":
            return _ids(node, "classes", "id") or [OUTPUT]
        case "human-input":
            return [*_ids(node, "user_actions", "id"), "__timeout"]
    return [OUTPUT]


def _ids(node: Node, key: str, id_key: str) -> list[str]:
    return [word_at(each, id_key) for each in list_at(node.config, key)]


def outputs(kind: str, data: Tree, title: Span) -> Iterator[Output]:
    yield from _own(kind, data, title)
    standard = _STANDARD.get(kind, {})
    if text_at(data, "error_strategy"):
        standard = {**standard, "error_message": _STRING, "error_type": _STRING}
    yield from (Output((name,), title, type_) for name, type_ in standard.items())


def _own(kind: str, data: Tree, title: Span) -> Iterator[Output]:
    match kind:
        case "start":
            yield from _listed(data, "variables", "variable", "type")
        case "end":
            yield from _listed(data, "outputs", "variable", "value_type")
        case "parameter-extractor":
            yield from _listed(data, "parameters", "name", "type")
        case "loop":
            yield from _listed(data, "loop_variables", "label", "var_type")
        case "code":
            yield from _schema(data, "outputs", "children", ())
        case "tool" | "agent":
            yield from _schema(find(data, "output_schema"), "properties", "properties", ())
        case "llm" if any(plain_at(data, key) for key in _STRUCTURED):
            yield Output(("structured_output",), title, _OBJECT)
            schema = find(data, "structured_output", "schema")
            yield from _schema(schema, "properties", "properties", ("structured_output",))
        case "variable-aggregator" | "variable-assigner":
            if plain_at(data, "advanced_settings", "group_enabled"):
                for group in list_at(data, "advanced_settings", "groups"):
                    yield from declared(group.get("group_name"), _OBJECT)
            else:
                yield Output(("output",), title, _type(data, "output_type"))


def _listed(data: Tree, key: str, name: str, type_: str) -> Iterator[Output]:
    for each in list_at(data, key):
        yield from declared(each.get(name), _type(each, type_))


def _schema(owner: Tree | None, key: str, nested: str, under: FieldPath) -> Iterator[Output]:
    for name, each in members_at(owner, key).items():
        yield from declared(each.key, _type(each, "type"), under)
        yield from _schema(each, nested, nested, (*under, name))


def _type(tree: Tree, key: str) -> ValueType | None:
    return _TYPES.get(text_at(tree, key).partition("[")[0])
