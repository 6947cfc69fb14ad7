"""Where a Coze node reads data: values of type `ref`, and `{{block_output_ID.name}}` in an HTTP node."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from interlock.workflows.documents import Tree, content, find, list_at, locate, text_at
from interlock.workflows.model import Node, Pick, Reference, Role, ValueType
from interlock.workflows.platforms.coze.catalogue import body_port, named, ports
from interlock.workflows.platforms.scripts import as_used
from interlock.workflows.platforms.variables import (
    bound,
    dotted,
    plain_at,
    string_at,
    type_of,
    word_at,
)

_EMBEDDED = re.compile(r"\{\{\s*block_output_(\w{1,50})\.([\w.\[\]]{1,200})\s*\}\}")
_BODIES = {
    "JSON": "json",
    "RAW_TEXT": "rawText",
    "FORM_DATA": "formData",
    "FORM_URLENCODED": "formURLEncoded",
    "BINARY": "binary",
}
_PRESENCE_TESTS = frozenset({"9", "10"})  # Is empty, and is not.


def references(node: Node, nodes: Mapping[str, Node], *, joins: bool) -> tuple[Reference, ...]:
    """Those that read another node. `joins` says that several edges lead to this one."""
    found = [each for each in _written(node) if each.node != node.id and not _reads_state(each, node, nodes)]
    if node.script:
        found = list(as_used(found, node.script, holder="params"))
    if node.type == "from-json":
        found = [replace(each, parsed=()) for each in found]
    if node.role is Role.MERGE:
        found = [replace(each, guarded=True, node_guarded=True) for each in found]
    elif joins and len({each.node for each in found}) > 1:
        # Coze gives an empty value for a node that was skipped, so this is how branches are joined.
        found = [replace(each, node_guarded=True) for each in found]
    return tuple(_bound(each, node, nodes.get(each.node or "")) for each in found)


def _written(node: Node) -> Iterator[Reference]:
    roots = [node.config, find(node.tree, "data", "outputs")]
    pending = [(each, "", False) for each in reversed(roots) if each]
    while pending:
        tree, alias, tested = pending.pop()
        if text_at(tree, "source") == "block-output":
            yield from _reference(tree, alias, guarded=tested)
        elif isinstance(tree.value, str) and node.role is Role.HTTP:
            yield from _embedded(tree)
        elif tree.children:
            alias = text_at(tree, "name") or alias
            tested = tested or word_at(tree, "operator") in _PRESENCE_TESTS
            pending += [(child, alias, tested) for child in reversed(_in_force(tree))]


def _in_force(tree: Tree) -> tuple[Tree, ...]:
    """The editor keeps the settings of what has been switched off."""
    if plain_at(tree, "batchEnable") is False or plain_at(tree, "authOpen") is False:
        return ()
    if kind := text_at(tree, "bodyType"):
        body = find(tree, "bodyData", _BODIES.get(kind, ""))
        return (body,) if body else ()
    return tree.children


def _reference(tree: Tree, alias: str, *, guarded: bool) -> Iterator[Reference]:
    name = string_at(tree, "name")
    if name and (node := word_at(tree, "blockID")):
        path, spans = dotted(name, 0, len(name.value))
        named_at = content(tree["blockID"])
        yield Reference(
            node, path, tree.span, tree, node_span=named_at, path_spans=spans, guarded=guarded, alias=alias
        )


def _embedded(string: Tree) -> Iterator[Reference]:
    for found in _EMBEDDED.finditer(string.value):
        path, spans = dotted(string, *found.span(2))
        whole, node = locate(string, *found.span()), locate(string, *found.span(1))
        if path:
            yield Reference(found[1], path, whole, string, node_span=node, path_spans=spans)


def _reads_state(reference: Reference, reader: Node, nodes: Mapping[str, Node]) -> bool:
    """A loop's variables change as it goes, and a run does not say what they held at the time."""
    loop = nodes.get(reader.parent or "")
    variables = named(loop.config, "variableParameters") if loop and loop.id == reference.node else {}
    return bool(reference.path) and reference.path[0] in variables


def _bound(reference: Reference, reader: Node, producer: Node | None) -> Reference:
    if not producer:
        return reference
    path = reference.path
    # A name that goes through a list means that list's first item.
    through_list = any(
        type_of(producer, path[:at]) is ValueType.ARRAY and isinstance(path[at], str)
        for at in range(1, len(path))
    )
    if through_list or (_is_optional(producer, reference) and not reference.expects):
        reference = replace(reference, guarded=True)
    if producer.id == reader.parent:
        reference = replace(reference, port=body_port(producer), pick=Pick.PAIRED)
    elif producer.role is Role.LOOP:
        reference = replace(reference, port=ports(producer)[0])
    return bound(reference, reader, producer)


def _is_optional(producer: Node, reference: Reference) -> bool:
    """An input that the caller may leave out, or the error of a node that may not have failed."""
    if reference.path[:1] == ("errorBody",):
        return True
    return producer.role is Role.TRIGGER and any(
        (text_at(each, "name"),) == reference.path[:1] and not plain_at(each, "required")
        for each in list_at(producer.tree, "data", "outputs")
    )
