"""Follows the value that an error complains of to the node that made it."""

import re

from interlock.workflows.attribute import replies
from interlock.workflows.attribute.agents import invented_argument
from interlock.workflows.attribute.evidence import Evidence, Flaw, Hint
from interlock.workflows.attribute.provenance import hops_of, mistyped_output, model_behind
from interlock.workflows.attribute.scene import OWN_WORK, Reading, Scene
from interlock.workflows.attribute.violations import not_json
from interlock.workflows.causes import Cause
from interlock.workflows.model import Execution, Failure, Role, ValueType
from interlock.workflows.model.values import as_json, fields_of, is_empty, shown, spelt, type_of

_NOT_JSON = re.compile(r"JSONDecodeError|in JSON|of JSON input|Unexpected token|not valid JSON")
_ALLOWED = re.compile(
    r"(?i)(?:one of|any of|(?:allowed|valid)(?: values)?(?: are)?:)\W{1,4}([^\n]+)",
)
_WANTED = re.compile(
    r"(?:must be|expect\w*|should be)(?: of type)?(?: an?)?"
    r" (number|integer|string|boolean|array|list|object)\b"
)
_TYPES = {"integer": ValueType.NUMBER, "list": ValueType.ARRAY}


def rejected_value(scene: Scene, execution: Execution, failure: Failure) -> Evidence | None:
    if evidence := invented_argument(scene, execution, failure):
        return evidence
    at_hand = scene.run.at_hand(execution)
    items = (
        None
        if failure.item is None or scene.node(execution).once
        else at_hand[failure.item : failure.item + 1]
    )
    readings = [each for each in scene.readings(execution, items) if each.is_whole and each.path]
    if _NOT_JSON.search(failure.text):
        texts = (each for each in readings if isinstance(each.value, str) and as_json(each.value) is None)
        if reading := next((each for each in texts if model_behind(each)), None):
            return not_json(reading)
    named = [each for each in readings if _is_named(each, failure)]
    if not named and scene.node(execution).role in {*OWN_WORK, Role.BRANCH}:
        named = [each for each in readings if is_empty(each.value)]
    return next(filter(None, (_followed(each, failure) for each in named)), None)


def _is_named(reading: Reading, failure: Failure) -> bool:
    value = reading.value
    name = reading.reference.alias or reading.path[-1]
    words = [str(name)] if len(str(name)) > 1 else []
    if isinstance(value, str | int | float) and len(text := str(value).strip()[:60]) > 1:
        words.append(text)
    return any(
        re.search(rf"(?<![\w.]){re.escape(word)}" + r"(?!\w)" * (len(word) < 60), failure.text)
        for word in words
    )


def _followed(reading: Reading, failure: Failure) -> Evidence | None:
    hops, reader = hops_of(reading), reading.reader.name
    wanted = _WANTED.search(failure.text)
    if model := model_behind(reading):
        allowed = _allowed(failure)
        return (
            replies.off_list(reading, model, allowed)
            if allowed
            else replies.unusable(reading, model, is_form=bool(wanted))
        )
    if wanted and (type_ := _TYPES.get(wanted[1]) or ValueType(wanted[1])) is not type_of(reading.value):
        text = f"sends {reading.field} as {shown(reading.value)}, where {type_.words} is needed"
        return mistyped_output(reading, type_) or reading.blame_reader(
            Flaw.WRONG_TYPE, Cause.INTERFACE, text, Hint(wanted=type_)
        )
    for hop, earlier in zip(hops, [*hops[1:], None], strict=False):
        is_copy = earlier is not None and any(each == hop.value for _, each in fields_of(earlier.value))
        if hop.node.role in OWN_WORK and not is_copy and not reading.scene.is_input(hop.execution):
            text = f"puts out {shown(hop.value)} as {spelt(hop.path)}, which {reader} cannot use"
            output = hop.output
            return reading.blame(
                hop.execution, Flaw.BAD_VALUE, Cause.INTERFACE, text, output.span if output else None
            )
    if is_empty(reading.value):
        text = f"uses {reading.field} with no check, and {reading.source} gives {shown(reading.value)}"
        return reading.blame_reader(
            Flaw.UNCHECKED_EMPTY, Cause.UNCHECKED_INPUT, text, Hint(path=reading.path)
        )
    return None


def _allowed(failure: Failure) -> list[str]:
    found = _ALLOWED.search(failure.detail) or _ALLOWED.search(failure.message)
    words = re.split(r",|\||\bor\b", re.split(r"[;(]|\.\s|, (?:got|not|but) ", found[1])[0]) if found else []
    return [word for each in words if (word := each.strip(" \\'\"[]{}."))]
