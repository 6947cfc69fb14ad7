"""Branches that send items the wrong way, or lose them."""

import re
from collections.abc import Iterator
from dataclasses import replace

from interlock.core import counted
from interlock.workflows.attribute import replies
from interlock.workflows.attribute.evidence import Evidence, Flaw, Hint
from interlock.workflows.attribute.names import is_mistyped
from interlock.workflows.attribute.provenance import model_behind
from interlock.workflows.attribute.scene import Reading, Scene
from interlock.workflows.attribute.silences import finds_nothing, is_side_branch, starved_by
from interlock.workflows.attribute.wiring import is_adrift
from interlock.workflows.causes import Cause
from interlock.workflows.documents import content
from interlock.workflows.model import Condition, Execution, Item, Node, Role, Status
from interlock.workflows.model.values import shown

_MAX_EXECUTIONS = 50


def branches(scene: Scene) -> Iterator[Evidence]:
    for node in scene.workflow.nodes.values():
        executions = [each for each in scene.run.of(node.id) if each.status is Status.SUCCEEDED][
            :_MAX_EXECUTIONS
        ]
        if node.role is Role.BRANCH and executions and not node.disabled:
            readings = [
                each for execution in executions for each in scene.readings(execution) if each.is_whole
            ]
            mismatch = _never_equal(node, readings) or _none_of_the_choices(node, readings)
            loss = _loses_items(scene, node, executions)
            if evidence := replace(mismatch, is_minor=False) if mismatch and loss else mismatch or loss:
                yield evidence


def _literal(condition: Condition) -> str | None:
    value = condition.right.value if condition.equates and condition.right else None
    return (
        value
        if isinstance(value, str) and value and not value.startswith("=") and "{{" not in value
        else None
    )


def _seen(condition: Condition, readings: list[Reading]) -> list[Reading]:
    """The values that it compares as they are, with nothing done to them."""
    left = condition.left
    is_plain = left is not None and "(" not in str(left.value).replace("$(", "").replace("first(", "")
    return [
        each for each in readings if is_plain and each.reference.site is left and isinstance(each.value, str)
    ]


def _never_equal(node: Node, readings: list[Reading]) -> Evidence | None:
    literals = [(condition, literal) for condition in node.conditions if (literal := _literal(condition))]
    allowed = list(dict.fromkeys(literal for _, literal in literals))
    for condition, literal in literals:
        seen = _seen(condition, readings)
        strays = [each for each in seen if each.value not in allowed]
        is_met = any(each.value == literal for each in seen)
        for stray in strays:
            model = model_behind(stray)
            is_near = is_mistyped(stray.value, literal)
            if model and not _is_offered(stray, model.node):
                is_told = all(replies.asks_for(stray.scene.workflow, model.node, word) for word in allowed)
                is_wordy = any(
                    re.search(rf"(?i)(?<!\w){re.escape(word)}(?!\w)", stray.value) for word in allowed
                )
                if is_near or is_wordy or not is_told or len(allowed) > 1:
                    # A fallback branch is there for a reply that fits none.
                    is_foreseen = is_told and not (is_near or is_wordy)
                    return replace(replies.off_list(stray, model, allowed), is_minor=is_foreseen)
            if is_near and condition.right:
                text = f"compares {stray.field} with {shown(literal)}, but the value is {shown(stray.value)}"
                if is_met:
                    return stray.blame_reader(Flaw.WRONG_BRANCH, Cause.CONDITION, text)
                evidence = stray.blame_reader(
                    Flaw.MISSPELT_CONDITION, Cause.CONDITION, text, Hint(words=(stray.value,))
                )
                return replace(evidence, span=content(condition.right))
    return None


def _none_of_the_choices(node: Node, readings: list[Reading]) -> Evidence | None:
    """The branch looks for `yes`, the prompt asks for `yes or no`, and the reply has neither."""
    for condition in node.conditions:
        wanted = condition.right.value if condition.right else None
        for reply in _seen(condition, readings) if isinstance(wanted, str) else ():
            model = model_behind(reply)
            choices = replies.choices_with(str(wanted), model.node) if model else []
            if model and choices and all(each.casefold() not in reply.value.casefold() for each in choices):
                evidence = replies.off_list(reply, model, choices)
                # With a test for each choice, what is left is a fallback for just this.
                return replace(evidence, is_minor=len(node.conditions) >= len(choices))
    return None


def _is_offered(reply: Reading, model: Node) -> bool:
    """If the model says what its prompt offers, the branch is the one that is out of step."""
    word = rf"(?<!\w){re.escape(reply.value)}(?!\w)"
    return reply.value == reply.value.strip() != "" and any(
        re.search(word, each.text.value) for each in model.prompts
    )


def _loses_items(scene: Scene, node: Node, executions: list[Execution]) -> Evidence | None:
    workflow = scene.workflow
    wired = {edge.source_port for edge in workflow.edges_from(node.id)}
    lost = [(each, item) for each in executions for item in _lost(each, wired)]
    if not (wired and lost) or node.id == scene.run.stops_at or scene.run.status is Status.UNFINISHED:
        return None
    execution, item = lost[0]
    is_total = not any(each.outputs.get(port) for each in scene.run.of(node.id) for port in wired)
    is_switch = len({each.port for each in node.conditions}) > 1
    if not is_switch and (not is_total or finds_nothing(scene, execution)):
        return None
    reading = next((each for each in scene.readings(execution, [item]) if each.is_whole and each.path), None)
    example = f" ({reading.field} is {shown(reading.value)})" if reading else ""
    text = f"sends {counted(len(lost), 'item')} nowhere{example}"
    adrift = [each for each in workflow.nodes.values() if is_adrift(workflow, each) and not each.offers]
    if len(adrift) == 1 and any(items and port not in wired for port, items in execution.outputs.items()):
        text += f", while nothing leads to {adrift[0].name}"
        return scene.blame(execution, Flaw.LOOSE_END, Cause.DEPENDENCY, text, hint=Hint(other=adrift[0]))
    if is_total and (starved := starved_by(scene, node)):
        text = f"lets no item through{example}, {starved}"
    cause = Cause.CONDITION if node.conditions or not scene.called_by(execution) else Cause.PROMPT
    evidence = scene.blame(
        execution, Flaw.WRONG_BRANCH, cause, text, reading.reference.span if reading else None
    )
    return replace(evidence, is_minor=not is_switch and is_side_branch(scene, node))


def _lost(execution: Execution, wired: set[str]) -> list[Item]:
    onward = [item for port in wired for item in execution.outputs.get(port, ())]
    if not onward:
        return execution.items_in
    kept = {place for item in onward for place in item.parents}
    return [item for item in execution.items_in if item.place and item.place not in kept]
