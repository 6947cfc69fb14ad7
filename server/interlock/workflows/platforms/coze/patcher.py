"""How a Coze canvas says a change."""

import re
from collections.abc import Iterator

from interlock.workflows.documents import find, list_at, members_at, text_at
from interlock.workflows.documents.editing import respelt, rewritten
from interlock.workflows.model import FieldPath, Node, OnError, Reference, Role, Workflow
from interlock.workflows.platforms.coze.catalogue import THROW, body_port, ports
from interlock.workflows.platforms.coze.flaws import flaws
from interlock.workflows.platforms.patcher import RETRIES, Edits, Patcher
from interlock.workflows.platforms.scripts import is_in_script, key_edits
from interlock.workflows.platforms.variables import free_port, path_edits, plain_at

_RETRYING = frozenset({Role.MODEL, Role.AGENT, Role.TOOL, Role.HTTP, Role.CODE})
_ERROR_FIELDS = frozenset({"isSuccess", "errorBody"})


class CozePatcher(Patcher):
    guide = """\
A Coze canvas. Each of nodes has a string id, a type (a number as a string), data.inputs and data.outputs.
A loop or a batch has its own blocks and edges. An edge has sourceNodeID, targetNodeID and, if the source has
several outputs, sourcePortID: true, true_1... and false for a selector; branch_0... and default for an
intent; default and branch_error with an error branch; loop-output after a loop. Each output must be
connected. Edges form no cycle. An input is
{name, input: {type, value: {type: "ref", content: {source: "block-output", blockID, name}}}}, where the last
name is a dotted path among the outputs that the other node declares. A prompt reads its own node's inputs as
{{name}}. data.inputs.settingOnError has retryTimes, timeoutMs and processType (1 fail, 2 return dataOnErr,
3 error branch).
"""

    def flaws(self, workflow: Workflow) -> Iterator[str]:
        return flaws(workflow)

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
        if is_in_script(reference):
            return key_edits(reference, path) if node == reference.node else ()
        is_spellable = bool(path) and all(re.fullmatch(r"\w+", str(step)) for step in path)
        if not (node and is_spellable and reference.node_span):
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
        output = free_port(workflow, source, target, [body_port(source)] if source is loop else ports(source))
        if not edges or output is None:
            return ()
        edge = {"sourceNodeID": source.id, "targetNodeID": target.id}
        if output:
            edge["sourcePortID"] = output
        if target is loop:
            edge["targetPortID"] = f"{target.type}-function-inline-input"
        return tuple(rewritten(edges, [*(each.value for each in edges.children), edge]))
