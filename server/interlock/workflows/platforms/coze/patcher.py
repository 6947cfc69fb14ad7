"""How a Coze canvas says a change, and what Coze would refuse to run."""

import re
from collections.abc import Iterator

from interlock.workflows.documents import find, list_at, members_at, text_at
from interlock.workflows.documents.editing import respelt, rewritten
from interlock.workflows.model import FieldPath, Node, OnError, Reference, Role, Workflow
from interlock.workflows.platforms.coze.catalogue import DEFAULT, PLAIN, THROW, body_port, named, ports
from interlock.workflows.platforms.patcher import RETRIES, Edits, Patcher
from interlock.workflows.platforms.variables import path_edits, plain_at, scope_flaws

_FIXED_IDS = {"100001": "start", "900001": "end"}
_RETRYING = frozenset({Role.MODEL, Role.AGENT, Role.TOOL, Role.HTTP, Role.CODE})
_ERROR_FIELDS = frozenset({"isSuccess", "errorBody"})
_PLACEHOLDER = re.compile(r"\{\{\s*([A-Za-z_]\w*)[\w.\[\]]*\s*\}\}")


class CozePatcher(Patcher):
    guide = """\
A Coze canvas. Each of nodes has a string id, a type (a number as a string), data.inputs and data.outputs. A loop
or a batch has its own blocks and edges. An edge has sourceNodeID, targetNodeID and, if the source has several
outputs, sourcePortID: true, true_1... and false for a selector; branch_0... and default for an intent; default and
branch_error with an error branch; loop-output after a loop. Each output must be connected. Edges form no cycle.
An input is {name, input: {type, value: {type: "ref", content: {source: "block-output", blockID, name}}}}, where the
last name is a dotted path among the outputs that the other node declares. A prompt reads its own node's inputs as
{{name}}. data.inputs.settingOnError has retryTimes, timeoutMs and processType (1 fail, 2 dataOnErr, 3 error branch).
"""

    def flaws(self, workflow: Workflow) -> Iterator[str]:
        for key, kind in _FIXED_IDS.items():
            if [node.id for node in workflow.nodes.values() if node.type == kind] != [key]:
                yield f"there is not exactly one {kind} node, with the id {key}"
        yield from scope_flaws(workflow)
        for node in workflow.nodes.values():
            yield from (f"{node.name} {flaw}" for flaw in _flaws(node, workflow))

    def off_limits(self, workflow: Workflow) -> Iterator[tuple[str, object]]:
        outer = members_at(workflow.tree)
        yield from (
            (f"the canvas's {key}", each.value)
            for key, each in outer.items()
            if key not in {"nodes", "edges"}
        )
        for node in workflow.nodes.values():
            if plain_at(node.config, "auth", "authOpen"):
                yield f"the credentials of {node.name}", plain_at(node.config, "auth")

    def retry(self, node: Node) -> Edits:
        data = node.tree.get("data")
        if not (data and members_at(node.config)) or (node.role not in _RETRYING and node.type != "intent"):
            return ()
        setting = {key: each.value for key, each in members_at(node.config, "settingOnError").items()}
        setting["retryTimes"] = node.handling.retries or RETRIES
        changed = {**data.value, "inputs": {**data.value["inputs"], "settingOnError": setting}}
        if node.handling.on_error is not OnError.BRANCH:
            setting["processType"] = THROW
        if node.handling.on_error is OnError.CONTINUE:
            setting["switch"] = False
            changed["outputs"] = [
                each.value for each in list_at(data, "outputs") if text_at(each, "name") not in _ERROR_FIELDS
            ]
        return tuple(rewritten(data, changed))

    def redirect(self, reference: Reference, node: str | None, path: FieldPath) -> Edits:
        site, node = reference.site, node or reference.node
        if not (
            node and path and reference.node_span and all(re.fullmatch(r"\w+", str(step)) for step in path)
        ):
            return ()
        if isinstance(site.value, dict):
            name = ".".join(step for step in path if isinstance(step, str))
            # A name goes through a list by its first item, and can reach no other.
            fits = not any(step for step in path if isinstance(step, int)) and isinstance(path[-1], str)
            return tuple(rewritten(site, {**site.value, "blockID": node, "name": name})) if fits else ()
        renamed = respelt(site, reference.node_span, node) if node != reference.node else ()
        return (*renamed, *path_edits(reference, site, path))

    def connect(self, workflow: Workflow, source: Node, target: Node, port: str) -> Edits:
        loop = workflow.nodes.get(source.parent or target.parent or "")
        edges = find(loop.tree if loop else workflow.tree, "edges")
        leaving = workflow.edges_from(source.id)
        choices = [body_port(source)] if source is loop else ports(source)
        output = next(
            (each for each in choices if each not in {edge.source_port for edge in leaving}), choices[0]
        )
        if not edges or any((edge.target, edge.source_port) == (target.id, output) for edge in leaving):
            return ()
        edge = {"sourceNodeID": source.id, "targetNodeID": target.id}
        if output:
            edge["sourcePortID"] = output
        if target is loop:
            edge["targetPortID"] = f"{target.type}-function-inline-input"
        return tuple(rewritten(edges, [*(each.value for each in edges.children), edge]))


def _flaws(node: Node, workflow: Workflow) -> Iterator[str]:
    if not all(isinstance(plain_at(node.tree, key), str) for key in ("id", "type")):
        yield "has an id or a type that is not a string"
    if node.role is Role.OPAQUE:
        yield f"has the unknown type {node.type}"
        return
    if node.role is Role.LOOP and node.parent:
        yield "is a loop inside a loop"
    expected = {*ports(node), *filter(None, [node.handling.error_port])}
    if node.role is Role.LOOP:
        expected.add(body_port(node))
    connected = {edge.source_port for edge in workflow.edges_from(node.id)}
    if PLAIN in expected and DEFAULT in connected:  # What is left when an error branch is switched off.
        connected = connected - {DEFAULT} | {PLAIN}
    yield from (f"has no output {port or 'without a name'}" for port in sorted(connected - expected))
    if node.type not in {"end", "break", "continue"}:
        yield from (
            f"has nothing connected to its output {port}".rstrip() for port in sorted(expected - connected)
        )
    inputs = named(node.config, "inputParameters")
    for prompt in node.prompts:
        missing = (name for name in _PLACEHOLDER.findall(prompt.text.value) if name not in inputs)
        yield from (f"has {{{{{name}}}}} in a prompt, but no input of that name" for name in missing)
