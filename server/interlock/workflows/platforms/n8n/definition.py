"""An n8n workflow as a graph."""

import re
from collections.abc import Iterator
from typing import Any

from interlock.core import Code, Finding, FindingError, Source
from interlock.topology.jsonsyntax import quoted
from interlock.workflows.documents import Document, Tree, content, find, list_at, members_at, text_at, walk
from interlock.workflows.documents.records import decode
from interlock.workflows.model import (
    Condition,
    Edge,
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
from interlock.workflows.platforms.n8n import catalogue
from interlock.workflows.platforms.n8n.catalogue import MAIN
from interlock.workflows.platforms.n8n.references import reads_of
from interlock.workflows.platforms.reader import malformed
from interlock.workflows.platforms.variables import count_at, dotted, plain_at, string_at, word_at

_SETTINGS: dict[Setting, list[tuple[str, ...]]] = {
    Setting.MODEL: [("model",), ("model", "value"), ("modelName",), ("modelId", "value")],
    Setting.URL: [("url",)],
    Setting.METHOD: [("method",), ("requestMethod",)],
    Setting.ENCODING: [("options", "encoding")],
    Setting.TIMEOUT: [("options", "timeout")],
    Setting.MAX_TOKENS: [
        ("options", key) for key in ("maxTokens", "maxTokensToSample", "maxOutputTokens", "numPredict")
    ],
    Setting.MAX_ITERATIONS: [("options", "maxIterations")],
    Setting.SESSION: [("sessionKey",)],
    Setting.CLASH: [("options", "clashHandling", "values", "resolveClash")],
}
_PROMPTS = (
    ("user", ("text",)),
    ("user", ("prompt",)),
    ("system", ("options", "systemMessage")),
    ("system", ("options", "systemPromptTemplate")),
)
_SCRIPTS = {"jsCode": "javascript", "functionCode": "javascript", "pythonCode": "python"}
_ON_ERROR = {"continueRegularOutput": OnError.CONTINUE, "continueErrorOutput": OnError.BRANCH}
_EQUALITIES = ("equals", "notEquals", "equal", "notEqual")
_DEFAULT_TRIES = 3


def owns_workflow(value: Any) -> bool:
    value = value[0] if isinstance(value, list) and value else value
    return isinstance(value, dict) and isinstance(value.get("nodes"), list) and "connections" in value


def carried_workflow(source: Source) -> tuple[int, int] | None:
    """Where an execution holds the workflow that it ran. Raises FindingError."""
    key = re.search(r'"workflowData"\s*:\s*(?=\{)', source.text)
    return key and (key.end(), decode(source, key.end())[1])


def read_workflow(document: Document) -> Workflow:
    tree = document.root
    if isinstance(tree.value, list):  # As `n8n export:workflow` writes it.
        if len(tree.children) > 1:
            raise malformed(
                tree.children[1], f"the file holds {len(tree.children)} workflows; export one alone"
            )
        tree = tree.children[0]
    nodes: dict[str, Node] = {}
    for each in list_at(tree, "nodes"):
        if not text_at(each, "type").endswith(".stickyNote"):
            node = _node(each)
            if nodes.setdefault(node.id, node) is not node:
                message = f"two nodes have the name {quoted(node.name)}"
                raise FindingError(Finding(Code.DUPLICATE_NAME, message, node.span))
    return Workflow(
        Platform.N8N, word_at(tree, "name"), document, tree, nodes, tuple(_edges(tree)), word_at(tree, "id")
    )


def _node(tree: Tree) -> Node:
    name, type_, parameters = text_at(tree, "name"), text_at(tree, "type"), tree.get("parameters")
    if not (name and type_):
        raise malformed(tree, "a node needs a name and a type")
    kind, role = catalogue.kind_of(type_), catalogue.role_of(type_)
    script = _script(parameters) if role is Role.CODE else None
    for_all = (
        role is Role.CODE and kind != "functionItem" and text_at(parameters, "mode") != "runOnceForEachItem"
    )
    once = for_all or plain_at(tree, "executeOnce") is True
    reads = reads_of(kind, parameters, script, has_item=not once)
    assigned = list(_assigned(parameters)) if kind == "set" else []
    is_spelt_out = all(not str(each.path[0]).startswith("=") for each in assigned)
    return Node(
        name,
        name,
        type_,
        role,
        content(tree["name"]),
        tree,
        config=parameters,
        references=tuple(reads.references),
        prompts=tuple(_prompts(role, parameters)),
        script=script,
        conditions=tuple(_conditions(parameters)) if role is Role.BRANCH else (),
        settings=dict(_settings(parameters)),
        handling=_handling(kind, tree),
        outputs=(*assigned, *reads.outputs, *_extracted(parameters)),
        closed=kind == "set" and text_at(parameters, "mode") != "raw" and is_spelt_out,
        passes_input=catalogue.passes_input(kind, tree),
        required_inputs=catalogue.required_inputs(kind, parameters),
        offers=catalogue.offers(kind),
        body_port=catalogue.body_port(tree) if role is Role.LOOP else None,
        disabled=plain_at(tree, "disabled") is True,
        once=once,
        unevaluated=tuple(reads.unevaluated),
        syntax_error=reads.syntax_error,
    )


def _settings(parameters: Tree | None) -> Iterator[tuple[Setting, Tree]]:
    for setting, paths in _SETTINGS.items():
        found = (find(parameters, *path) for path in paths)
        yield from ((setting, each) for each in found if each and not each.children)


def _script(parameters: Tree | None) -> Script | None:
    is_python = text_at(parameters, "language").startswith("python")
    for key, language in _SCRIPTS.items():
        if (text := string_at(parameters, key)) and is_python == (language == "python"):
            return Script(language, text)
    return None


def _prompts(role: Role, parameters: Tree | None) -> Iterator[Prompt]:
    if role in {Role.MODEL, Role.AGENT}:
        yield from (Prompt(who, text) for who, path in _PROMPTS if (text := string_at(parameters, *path)))
        for message in (
            *list_at(parameters, "messages", "messageValues"),
            *list_at(parameters, "messages", "values"),
        ):
            if text := string_at(message, "message") or string_at(message, "content"):
                yield Prompt(
                    text_at(message, "role") or ("system" if message.get("message") else "user"), text
                )
    if role is Role.TOOL and (
        text := string_at(parameters, "toolDescription") or string_at(parameters, "description")
    ):
        yield Prompt("tool", text)


def _assigned(parameters: Tree | None) -> Iterator[Output]:
    """The fields of a Set node, in each of the forms that it has had."""
    entries = [
        *((each, text_at(each, "type")) for each in list_at(parameters, "assignments", "assignments")),
        *(
            (each, text_at(each, "type").removesuffix("Value"))
            for each in list_at(parameters, "fields", "values")
        ),
        *((each, "") for group in members_at(parameters, "values").values() for each in group.children),
    ]
    is_flat = plain_at(parameters, "options", "dotNotation") is False
    for entry, type_ in entries:
        if (name := string_at(entry, "name")) and name.value:
            path = (name.value,) if is_flat else dotted(name, 0, len(name.value))[0] or (name.value,)
            value = entry.get("value") or entry.get(f"{type_ or 'string'}Value")
            yield Output(path, content(name), ValueType(type_) if type_ in tuple(ValueType) else None, value)


def _extracted(parameters: Tree | None) -> Iterator[Output]:
    """The attributes of an Information Extractor."""
    names = (string_at(each, "name") for each in list_at(parameters, "attributes", "attributes"))
    yield from (Output(("output", name.value), content(name)) for name in names if name)


def _conditions(parameters: Tree | None) -> Iterator[Condition]:
    rules = list_at(parameters, "rules", "values") or [parameters]
    for port, rule in enumerate(rules):
        is_exact = plain_at(rule, "conditions", "options", "caseSensitive") is not False
        for each in walk(find(rule, "conditions")):
            operator = find(each, "operator", "operation") or each.get("operation")
            left = each.get("leftValue") or each.get("value1")
            if left and (operator or each.get("value1")):
                equates = is_exact and (not operator or operator.value in _EQUALITIES)
                yield Condition(
                    str(port), each, left, operator, each.get("rightValue") or each.get("value2"), equates
                )


def _handling(kind: str, tree: Tree) -> Handling:
    older = OnError.CONTINUE if plain_at(tree, "continueOnFail") is True else OnError.STOP
    on_error = _ON_ERROR.get(text_at(tree, "onError"), older)
    count = catalogue.output_count(kind, tree)
    tries = count_at(tree, "maxTries") or _DEFAULT_TRIES
    return Handling(
        retries=tries - 1 if plain_at(tree, "retryOnFail") is True else 0,
        on_error=on_error,
        error_port=str(count) if on_error is OnError.BRANCH and count else None,
        ignores_status=plain_at(tree, "parameters", "options", "response", "response", "neverError") is True,
    )


def _edges(workflow: Tree) -> Iterator[Edge]:
    for source, kinds in members_at(workflow, "connections").items():
        for kind, slots in members_at(kinds).items():
            for port, slot in enumerate(list_at(slots)):
                yield from (_edge(source, kind, port, each) for each in list_at(slot))


def _edge(source: str, kind: str, port: int, end: Tree) -> Edge:
    if not (target := string_at(end, "node")):
        raise malformed(end, "a connection needs the name of a node")
    span = content(target)
    if kind == MAIN:
        return Edge(source, target.value, span, str(port), str(count_at(end, "index")))
    return Edge(source, target.value, span, kind, kind, capability=True)
