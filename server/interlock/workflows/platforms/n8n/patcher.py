"""How an n8n workflow says a change, and what n8n would refuse to load."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from copy import deepcopy
from itertools import count
from typing import Any
from uuid import NAMESPACE_URL, uuid5

from interlock.workflows.documents import list_at, members_at, walk
from interlock.workflows.documents.editing import offsets, rewritten, spliced
from interlock.workflows.model import (
    FieldPath,
    Node,
    OnError,
    Output,
    Pick,
    Reference,
    Role,
    ValueType,
    Workflow,
)
from interlock.workflows.platforms.n8n import catalogue, spelling
from interlock.workflows.platforms.n8n.catalogue import MAIN
from interlock.workflows.platforms.patcher import RETRIES, RETRY_PAUSE_MS, Edits, Patcher, Wrapping
from interlock.workflows.platforms.variables import plain_at, word_at

_MOST_TRIES = 5
_DECODING = re.compile(r"\.toString\(['\"](latin1|binary|ascii|utf-?8)['\"]\)")


class N8nPatcher(Patcher):
    guide = """\
An n8n workflow. Each of `nodes` has a unique name and id, a type, a typeVersion, a position and parameters.
connections[source name][kind][output index] is a list of {node, type: kind, index: input index}. The kind
is main for items; a model, tool, memory or parser is connected to the node that uses it, with a kind such
as ai_languageModel or ai_tool. An If leaves by output 0 for true and 1 for false. Loop Over Items leaves by
0 when done and by 1 with each batch, and its last node must lead back to it. A parameter is an expression
only if it starts with =, and then has JavaScript in {{ }}. $json is the item at hand, and
$('Name').item.json is the item of an earlier node that it was made from; reading a node that has not run
fails, unless .isExecuted is tested. Retries are set on the node: retryOnFail, maxTries (5 at most) and
waitBetweenTries in ms.
"""

    def flaws(self, workflow: Workflow) -> Iterator[str]:
        ids = Counter(word_at(node.tree, "id") for node in workflow.nodes.values())
        yield from (f"{number} nodes have the id {id_}" for id_, number in ids.items() if id_ and number > 1)
        for node in workflow.nodes.values():
            yield from (f"{node.name} {flaw}" for flaw in _flaws(node, workflow))

    def off_limits(self, workflow: Workflow) -> Iterator[tuple[str, object]]:
        for key, member in members_at(workflow.tree).items():
            if key not in {"nodes", "connections"}:
                yield f"the workflow's {key}", member.value
        for node in workflow.nodes.values():
            if credentials := plain_at(node.tree, "credentials"):
                yield f"the credentials of {node.name}", credentials

    def retry(self, node: Node) -> Edits:
        value = deepcopy(node.tree.value)
        if not node.handling.retries:
            value |= {"retryOnFail": True, "maxTries": RETRIES + 1}
            value.setdefault("waitBetweenTries", RETRY_PAUSE_MS)
        if node.handling.on_error is OnError.CONTINUE:
            value = {key: each for key, each in value.items() if key not in {"onError", "continueOnFail"}}
        if node.handling.ignores_status:
            value["parameters"]["options"]["response"]["response"]["neverError"] = False
        return rewritten(node.tree, value)

    def redirect(self, reference: Reference, node: str | None, path: FieldPath) -> Edits:
        return spelling.redirect(reference, node, path, reference.pick)

    def pick(self, reference: Reference, pick: Pick) -> Edits:
        return spelling.redirect(reference, reference.node, reference.path, pick)

    def fall_back(self, reference: Reference, value: object) -> Edits:
        return spelling.fall_back(reference, value)

    def wrap(self, reference: Reference, wrapping: Wrapping) -> Edits:
        return spelling.wrap(reference, wrapping)

    def parse(self, reference: Reference, depth: int) -> Edits:
        return spelling.parse_at(reference, depth)

    def rename(self, node: Node, output: Output, name: str) -> Edits:
        if not node.script:
            string = next(
                each for each in walk(node.config) if not each.children and each.span.contains(output.span)
            )
            return rewritten(string, string.value.removesuffix(str(output.path[-1])) + name)
        code = node.script.text
        start, end = offsets(code, output.span)
        is_shorthand = code.value[end:].lstrip()[:1] in {",", "}"}
        return (
            spliced(code, start, end, f"{name}: {output.path[0]}" if is_shorthand else name)
            if name.isidentifier()
            else ()
        )

    def retype(self, node: Node, output: Output, type_: ValueType) -> Edits:
        entries = list_at(node.config, "assignments", "assignments")
        declared = next((each.get("type") for each in entries if each.span.contains(output.span)), None)
        return rewritten(declared, type_.value) if declared else ()

    def keep_input(self, node: Node) -> Edits:
        is_recent_set = catalogue.kind_of(node.type) == "set" and catalogue.version_of(node.tree) >= 3.3
        return _with(node, includeOtherFields=True) if is_recent_set else ()

    def evaluate(self, node: Node) -> Edits:
        strings = (each for each in walk(node.config) if isinstance(each.value, str))
        literal = (each for each in strings if any(map(each.span.contains, node.unevaluated)))
        return tuple(edit for string in literal for edit in spliced(string, 0, 0, "="))

    def enable(self, node: Node) -> Edits:
        return rewritten(node.tree, {key: each for key, each in node.tree.value.items() if key != "disabled"})

    def decode(self, node: Node, encoding: str) -> Edits:
        if node.script:
            code = node.script.text
            return tuple(
                edit
                for each in _DECODING.finditer(code.value)
                for edit in spliced(code, *each.span(1), encoding)
            )
        options = {key: each.value for key, each in members_at(node.config, "options").items()}
        decodes = "encoding" in options or catalogue.kind_of(node.type) == "extractFromFile"
        return _with(node, options={**options, "encoding": encoding}) if decodes else ()

    def connect(self, workflow: Workflow, source: Node, target: Node, port: str) -> Edits:
        connections = _connections(workflow)
        kind, index = (MAIN, int(port)) if port.isdigit() else (port, 0)
        taken = {edge.source_port for edge in workflow.edges_from(source.id)}
        outputs = range(catalogue.output_count(catalogue.kind_of(source.type), source.tree) or 1)
        output = next((each for each in outputs if str(each) not in taken), 0)
        _slot(connections, source.id, kind, output).append({"node": target.id, "type": kind, "index": index})
        return rewritten(workflow.tree["connections"], connections)

    def reconnect(self, workflow: Workflow, node: Node, ports: Mapping[str, str]) -> Edits:
        connections = _connections(workflow)
        moved = {new: _slot(connections, node.id, MAIN, int(old))[:] for old, new in ports.items()}
        for old in ports:
            _slot(connections, node.id, MAIN, int(old)).clear()
        for new, ends in moved.items():
            _slot(connections, node.id, MAIN, int(new)).extend(ends)
        return rewritten(workflow.tree["connections"], connections)

    def guard(self, workflow: Workflow, node: Node, path: FieldPath) -> Edits:
        names = (
            f"Has {path[-1] if path else 'Result'}{f' {number}' if number > 1 else ''}" for number in count(1)
        )
        name = next(each for each in names if each not in workflow.nodes)
        connections = _connections(workflow)
        for edge in workflow.edges_into(node.id):
            for end in _slot(connections, edge.source, MAIN, int(edge.source_port)):
                end["node"] = name if end["node"] == node.id else end["node"]
        _slot(connections, name, MAIN, 0).append({"node": node.id, "type": MAIN, "index": 0})
        nodes = workflow.tree["nodes"]
        added = rewritten(nodes, [*nodes.value, _presence_test(name, path, node)])
        return (*added, *rewritten(workflow.tree["connections"], connections))


def _flaws(node: Node, workflow: Workflow) -> Iterator[str]:
    if not isinstance(plain_at(node.tree, "parameters"), dict):
        yield "has no parameters"
    if not isinstance(plain_at(node.tree, "typeVersion"), int | float):
        yield "has no typeVersion"
    if not isinstance(plain_at(node.tree, "position"), list):
        yield "has no position"
    if "n8n-nodes-" not in node.type:
        yield f"has the unknown type {node.type}"
    if node.handling.retries >= _MOST_TRIES:
        yield f"has a maxTries above {_MOST_TRIES}"
    outputs = catalogue.output_count(catalogue.kind_of(node.type), node.tree)
    for edge in workflow.edges_from(node.id):
        if outputs and int(edge.source_port) >= outputs and edge.source_port != node.handling.error_port:
            yield f"has no output {edge.source_port}"
    inputs = {each for each in node.required_inputs if each.isdigit()} or {"0"}
    for edge in workflow.edges_into(node.id):
        if node.role is Role.TRIGGER or (node.role is not Role.OPAQUE and edge.target_port not in inputs):
            yield f"has no input {edge.target_port}"


def _with(node: Node, **parameters: object) -> Edits:
    return rewritten(node.config, {**node.config.value, **parameters}) if node.config else ()


def _connections(workflow: Workflow) -> dict[str, Any]:
    return {name: deepcopy(each.value) for name, each in members_at(workflow.tree, "connections").items()}


def _slot(connections: dict[str, Any], source: str, kind: str, output: int) -> list[Any]:
    """The ends that an output leads to. What is missing or null on the way there is made."""
    if not isinstance(connections.get(source), dict):
        connections[source] = {}
    if not isinstance(connections[source].get(kind), list):
        connections[source][kind] = []
    slots: list[list[Any]] = connections[source][kind]
    slots += [[] for _ in range(output + 1 - len(slots))]
    if not isinstance(slots[output], list):
        slots[output] = []
    return slots[output]


def _presence_test(name: str, path: FieldPath, before: Node) -> dict[str, Any]:
    position = plain_at(before.tree, "position")
    x, y = (
        position if isinstance(position, list) and [type(each) for each in position] == [int, int] else (0, 0)
    )
    id_ = str(uuid5(NAMESPACE_URL, name))
    condition = {
        "id": id_,
        "leftValue": f"={{{{ {spelling.spelt(None, Pick.PAIRED, path)} }}}}",
        "rightValue": "",
        "operator": {"type": "array" if path else "object", "operation": "notEmpty", "singleValue": True},
    }
    options = {"caseSensitive": True, "leftValue": "", "typeValidation": "strict", "version": 2}
    return {
        "id": id_,
        "name": name,
        "type": "n8n-nodes-base.if",
        "typeVersion": 2.2,
        "position": [x - 100, y + 160],
        "parameters": {
            "conditions": {"options": options, "conditions": [condition], "combinator": "and"},
            "options": {},
        },
    }
