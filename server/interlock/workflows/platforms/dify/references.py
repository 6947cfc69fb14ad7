"""Where a Dify node reads data: selectors such as `[node, variable]`, and `{{#node.variable#}}` in text."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from interlock.workflows.documents import Tree, content, list_at, locate, text_at
from interlock.workflows.model import Node, Pick, Reference, Role, ValueType
from interlock.workflows.platforms.dify.catalogue import BODY, OUTPUT
from interlock.workflows.platforms.scripts import as_used, is_in_script
from interlock.workflows.platforms.steps import word
from interlock.workflows.platforms.variables import (
    bound,
    dotted,
    enclosing,
    plain_at,
    type_of,
    word_at,
)

TEMPLATE = re.compile(r"\{\{#(\w{1,50})\.([A-Za-z_]\w{0,29}(?:\.[A-Za-z_]\w{0,29}){0,9})#\}\}", re.ASCII)
_PSEUDO_NODES = frozenset({"sys", "env", "conversation", "rag"})
_INERT = frozenset({"title", "desc", "code", "template", "jinja2_text", "default_value", "paramSchemas"})
_FILE_ATTRIBUTES = frozenset(
    {"type", "size", "name", "mime_type", "transfer_method", "url", "extension", "related_id"}
)
_PRESENCE_TESTS = frozenset(
    {"empty", "not empty", "null", "not null", "is null", "is not null", "exists", "not exists"}
)
_COMPARED_AS = {
    **dict.fromkeys("=≠><≥≤", ValueType.NUMBER),
    **dict.fromkeys(("start with", "end with"), ValueType.STRING),
}


def references(node: Node, nodes: Mapping[str, Node], *, joins: bool) -> tuple[Reference, ...]:
    """Those that read a node. `joins` says that several edges lead to this one."""
    found = [each for each in written(node) if not _reads_state(each, node, nodes)]
    if node.script:
        found = list(as_used(found, node.script))
    if node.role is Role.MERGE:
        found = [replace(each, guarded=True, node_guarded=True) for each in found]
    if node.role is Role.END and joins and len({each.node for each in found}) > 1:
        # One End often serves several branches, and gives null for those that were not taken.
        found = [replace(each, node_guarded=True) for each in found]
    return tuple(_bound(each, node, nodes.get(each.node or "")) for each in found)


def written(node: Node) -> Iterator[Reference]:
    """All that are in force, including those of system, environment and conversation variables."""
    pending = [(each, node.config) for each in reversed(node.config.children)] if node.config else []
    while pending:
        tree, owner = pending.pop()
        if _is_inert(tree, owner, node):
            continue
        if isinstance(tree.value, str):
            yield from _templates(tree)
        elif _is_selector(tree, owner, node):
            yield _selector(tree, owner, node)
        else:
            pending += [(child, tree) for child in reversed(tree.children)]


def _key(tree: Tree) -> str:
    return word(tree.key.value) if tree.key else ""


def _is_inert(tree: Tree, owner: Tree, node: Node) -> bool:
    """The editor keeps the settings of what has been switched off."""
    match _key(tree):
        case key if key in _INERT and owner is node.config:
            return True
        case "variables" if owner is node.config:
            return _is_grouped(node) or not (node.script or node.role is Role.MERGE)
        case "advanced_settings":
            return not _is_grouped(node)
        case "conditions" if owner is node.config:
            return bool(list_at(owner, "cases"))
        case "text" | "jinja2_text" if owner.get("edition_type"):
            return text_at(owner, "edition_type") == "jinja2" or _key(tree) == "jinja2_text"
        case "prompt_config":
            return all(_key(each.text) != "jinja2_text" for each in node.prompts)
        case "body" | "authorization":
            return text_at(tree, "type") in {"none", "no-auth"}
        case "metadata_filtering_conditions":
            return text_at(owner, "metadata_filtering_mode") != "manual"
    return plain_at(tree, "enabled") is False


def _is_grouped(aggregator: Node) -> bool:
    return bool(plain_at(aggregator.config, "advanced_settings", "group_enabled"))


def _is_selector(tree: Tree, owner: Tree, node: Node) -> bool:
    if not (isinstance(tree.value, list) and len(tree.value) > 1 and all(map(word, tree.value))):
        return False
    match _key(tree):
        case "":
            return node.role is Role.MERGE
        case "value":
            return "variable" in {text_at(owner, key) for key in ("type", "input_type", "value_type")}
        case key:
            return key.endswith("selector") or key in {"query", "variable", "file"}


def _selector(tree: Tree, owner: Tree, reader: Node) -> Reference:
    node, *steps = tree.children
    operator = text_at(owner, "comparison_operator")
    listed = _key(tree) == "iterator_selector" or (reader.type, _key(tree)) == ("list-operator", "variable")
    return Reference(
        word(node.value),
        tuple(word(step.value) for step in steps),
        tree.span,
        tree,
        node_span=content(node),
        path_spans=tuple(map(content, steps)),
        guarded=operator in _PRESENCE_TESTS,
        expects=ValueType.ARRAY if listed else _COMPARED_AS.get(operator),
        alias=word_at(owner, "variable"),
    )


def _templates(string: Tree) -> Iterator[Reference]:
    for found in TEMPLATE.finditer(string.value):
        path, spans = dotted(string, *found.span(2))
        whole, node = locate(string, *found.span()), locate(string, *found.span(1))
        yield Reference(found[1], path, whole, string, node_span=node, path_spans=spans, alias=found[0][2:-2])


def _reads_state(reference: Reference, reader: Node, nodes: Mapping[str, Node]) -> bool:
    """Variables of the system, the app or a running loop. A run does not say what they held at the time."""
    producer = nodes.get(reference.node or "")
    if not producer:
        return reference.node in _PSEUDO_NODES
    if producer.type == "loop" and producer.id in {reader.id, *enclosing(reader, nodes)}:
        return reference.path[:1] in {("index",), *(output.path for output in producer.outputs)}
    return producer.type == "start" and str(reference.path[0]).partition(".")[0] == "sys"


def _bound(reference: Reference, reader: Node, producer: Node | None) -> Reference:
    if not producer:
        return reference
    is_optional = _is_optional(producer, reference) and not reference.expects
    if is_optional or _is_of_a_file(producer, reference):
        reference = replace(reference, guarded=True)
    if producer.type == "iteration" and reference.path[0] != "output":
        reference = replace(reference, port=BODY, pick=Pick.PAIRED)
    elif producer.type == "iteration":
        reference = replace(reference, port=OUTPUT)
    return bound(reference, reader, producer)


def _is_of_a_file(producer: Node, reference: Reference) -> bool:
    """A run records a file's attributes under other names than those that selectors use."""
    variable, *steps = reference.path
    is_attribute = bool(steps) and steps[-1] in _FILE_ATTRIBUTES and not is_in_script(reference)
    return is_attribute and type_of(producer, (variable,)) is None


def _is_optional(producer: Node, reference: Reference) -> bool:
    return producer.type == "start" and any(
        (word_at(each, "variable"),) == reference.path and not plain_at(each, "required")
        for each in list_at(producer.config, "variables")
    )
