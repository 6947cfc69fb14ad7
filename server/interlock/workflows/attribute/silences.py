"""Runs that come to nothing with no error: empty results that no branch provides for."""

import re
from collections.abc import Iterator
from dataclasses import replace

from interlock.core import listed
from interlock.workflows.attribute import replies
from interlock.workflows.attribute.evidence import Evidence, Flaw, Hint
from interlock.workflows.attribute.provenance import Hop, hops_of, mistyped_output
from interlock.workflows.attribute.scene import MODELS, Reading, Scene
from interlock.workflows.causes import Cause
from interlock.workflows.model import Execution, Node, Role, Setting, Status
from interlock.workflows.model.values import is_empty, is_void, shown, spelt, type_of

_SEARCH = re.compile(r"search|retriev", re.IGNORECASE)
_MAX_NAMES = 3
_CAUSES = {
    Role.HTTP: Cause.TOOL,
    Role.TOOL: Cause.TOOL,
    Role.MERGE: Cause.DEPENDENCY,
    Role.CODE: Cause.CONDITION,
}


def silences(scene: Scene) -> Iterator[Evidence]:
    for node in scene.workflow.nodes.values():
        executions = scene.run.of(node.id)
        if not executions or any(
            each.status is not Status.SUCCEEDED or each.failure or each.partial for each in executions
        ):
            continue
        if scene.host(executions[0]) is not executions[0]:
            continue
        if any(each.items_out for each in executions):
            yield from _empty_payloads(scene, node, executions[0])
        elif node.role not in {Role.BRANCH, Role.LOOP} and (starved := starved_by(scene, node)):
            yield replace(_nothing(scene, executions[0], starved), is_minor=is_side_branch(scene, node))


def starved_by(scene: Scene, node: Node) -> str:
    """A clause on the nodes after it that never ran. Empty if there are none."""
    if node.id == scene.run.stops_at or scene.run.status is Status.UNFINISHED:
        return ""
    later = scene.workflow.downstream(node.id)
    idle = [
        each.name for each in scene.workflow.nodes.values() if each.id in later and not scene.run.of(each.id)
    ]
    names = (
        idle if len(idle) <= _MAX_NAMES else [*idle[: _MAX_NAMES - 1], f"{len(idle) - _MAX_NAMES + 1} more"]
    )
    return f"so {listed(names)} never {'run' if len(idle) > 1 else 'runs'}" if idle else ""


def is_side_branch(scene: Scene, node: Node) -> bool:
    """The run did its work on another path."""
    workflow = scene.workflow
    apart = workflow.nodes.keys() - workflow.upstream(node.id) - {node.id}
    ends = (
        workflow.nodes[each]
        for each in apart
        if scene.run.of(each) and not workflow.edges_from(each, capability=True)
    )
    return any(each.has_effect for each in ends)


def _nothing(scene: Scene, execution: Execution, starved: str) -> Evidence:
    node, readings = scene.node(execution), list(scene.readings(execution))
    if lack := next((each for each in readings if each.path and each.value == []), None):
        text = f"gets an empty {spelt(lack.path)} from {lack.source}, which no branch checks, {starved}"
        return lack.blame_reader(Flaw.UNCHECKED_EMPTY, Cause.UNCHECKED_INPUT, text, Hint(path=lack.path))
    if node.role is Role.MERGE and (evidence := _no_match(readings, starved)):
        return evidence
    unfed = [port for port in node.required_inputs if port.isdigit() and not execution.inputs.get(port)]
    why = f"gets no item at its input {int(unfed[0]) + 1} and " if unfed else ""
    return scene.blame(
        execution,
        Flaw.EMPTY_RESULT,
        _CAUSES.get(node.role, Cause.UNCHECKED_INPUT),
        f"{why}puts out nothing, {starved}",
    )


def _no_match(readings: list[Reading], starved: str) -> Evidence | None:
    sides = {each.reference.port: each for each in reversed(readings) if each.is_whole}
    if len(sides) != 2:
        return None
    first, second = sides.values()
    if type_of(first.value) is not type_of(second.value):
        for one, other in ((first, second), (second, first)):
            if (
                (wanted := type_of(other.value))
                and isinstance(one.value, str)
                and (own := mistyped_output(one, wanted))
            ):
                return own
    text = f"finds no match between values such as {shown(first.value)} and {shown(second.value)}, {starved}"
    return first.blame_reader(Flaw.EMPTY_RESULT, Cause.INTERFACE, text)


def _empty_payloads(scene: Scene, node: Node, execution: Execution) -> Iterator[Evidence]:
    """A search or a model came back with nothing, and a node that no branch protects took that."""
    if node.role is Role.BRANCH or any(_tests_emptiness(scene, index) for index in scene.before(execution)):
        return
    readings = [
        each
        for each in scene.readings(execution)
        if each.is_whole and each.path and not each.reference.guarded
    ]
    is_all_empty = node.role is Role.END and all(is_empty(each.value) for each in readings)
    for reading in readings:
        hops = hops_of(reading) if is_empty(reading.value) else []
        if not hops or hops[-1].execution.failure:
            continue
        origin = next((hop for hop in reversed(hops) if is_empty(hop.value)), hops[0])
        if origin.node.role in MODELS and origin.value == "" and len(origin.path) == 1:
            yield replies.unusable(reading, origin, is_form=False)
        elif _is_a_search_in_vain(origin, node):
            text = f"finds nothing, and {node.name} goes on with that"
            yield reading.blame(origin.execution, Flaw.EMPTY_RESULT, Cause.TOOL, text)
        elif is_all_empty and not scene.is_input(origin.execution):
            text = f"puts out an empty {spelt(origin.path)}, so the run ends with no result"
            yield reading.blame(
                origin.execution,
                Flaw.EMPTY_RESULT,
                _CAUSES.get(origin.node.role, Cause.UNCHECKED_INPUT),
                text,
            )


def _is_a_search_in_vain(origin: Hop, reader: Node) -> bool:
    if origin.node.role is Role.TOOL:
        return all(is_void(item.value) for item in origin.execution.items_out)
    # Many a request rightly gets an empty list. A model that is to answer from a search has only that.
    url = origin.node.settings.get(Setting.URL)
    is_search = url is not None and bool(_SEARCH.search(f"{origin.node.name} {url.value}"))
    return is_search and origin.value == [] and reader.role in MODELS


def _tests_emptiness(scene: Scene, index: int) -> bool:
    execution = scene.run.executions[index]
    return scene.node(execution).role is Role.BRANCH and finds_nothing(scene, execution)


def finds_nothing(scene: Scene, branch: Execution) -> bool:
    """It asks about something that is absent, empty, zero or false."""
    return any(
        (not each.value if each.is_whole else each.reference.guarded)
        for each in scene.readings(branch)
        if each.reference.path
    )
