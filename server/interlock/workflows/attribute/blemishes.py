"""Marks that bad data leaves in a run, even where no assertion looks."""

import re
from collections.abc import Iterator
from dataclasses import replace

from interlock.workflows.attribute.evidence import Evidence, Flaw, Hint
from interlock.workflows.attribute.names import meant_path
from interlock.workflows.attribute.scene import OWN_WORK, Scene
from interlock.workflows.causes import Cause
from interlock.workflows.documents.editing import offsets
from interlock.workflows.model import Execution, Item, Node, Role, Setting, Usage
from interlock.workflows.model.values import fields_of, shown, spelt

_LOST_BYTES = re.compile("\ufffd")
_MOJIBAKE = re.compile("[ÃÂ][\x80-\xbf]|â(?:€|\x80)")
_UNDEFINED = re.compile(r"(?<![\w'])(?:undefined|NaN|Invalid Date(?:Time)?)\b|\[object Object\]")
_IN_A_QUERY = re.compile(r"[?&][\w.\[\]-]+=(?:\{\{\s*|\{\{#)?$")
_ENDS_A_PARAMETER = re.compile(r"#|&(?![\w.\[\]-]+=)")
"""`a&b=c` may be meant as two parameters."""
_CHARACTERS_A_MARK = 1_000
"""One stray mark in a long page is no wrong encoding."""
_MAX_ITEMS = 50
_MAX_EXECUTIONS = 20


def blemishes(scene: Scene) -> Iterator[Evidence]:
    for node in scene.workflow.nodes.values():
        executions = [] if node.disabled else scene.run.of(node.id)[:_MAX_EXECUTIONS]
        if executions and node.unevaluated:
            yield replace(unevaluated(node), execution=executions[0], seen_at=executions[0])
        for sign in (_cut_off, _garbled, _undefined, _unencoded, _hidden_slip):
            if evidence := next(filter(None, (sign(scene, node, each) for each in executions)), None):
                yield evidence


def unevaluated(node: Node) -> Evidence:
    span = node.unevaluated[0]
    text = f"takes {shown(span.text)} as plain text, since the value does not start with ="
    return Evidence(node, Flaw.UNEVALUATED, Cause.INTERFACE, text, span)


def _cut_off(scene: Scene, node: Node, execution: Execution) -> Evidence | None:
    limit = node.settings.get(Setting.MAX_TOKENS)
    text = f"is cut off at its limit of {f'{limit.value} ' if limit else ''}tokens"
    return (
        scene.blame(execution, Flaw.CUT_REPLY, Cause.FORMAT, text, limit.span if limit else None)
        if execution.cut_off
        else None
    )


def _garbled(scene: Scene, node: Node, execution: Execution) -> Evidence | None:
    for pattern, encoding in ((_LOST_BYTES, "latin1"), (_MOJIBAKE, "utf8")):
        if node.role is not Role.TRIGGER and (text := _first_shown(scene, execution, pattern)):
            setting = node.settings.get(Setting.ENCODING)
            said = f"reads text in the wrong encoding, as in {shown(text)}"
            return scene.blame(
                execution,
                Flaw.GARBLED_TEXT,
                Cause.ENCODING,
                said,
                setting.span if setting else None,
                Hint(words=(encoding,)),
            )
    return None


def _undefined(scene: Scene, node: Node, execution: Execution) -> Evidence | None:
    is_meant = node.config and _UNDEFINED.search(
        re.sub(r"[=!]=\s*['\"]?undefined|isNaN", "", node.config.span.text)
    )
    if (
        node.role in OWN_WORK
        and not (is_meant or execution.failure)
        and (text := _first_shown(scene, execution, _UNDEFINED))
    ):
        return scene.blame(execution, Flaw.BAD_VALUE, Cause.UNCHECKED_INPUT, f"puts out {shown(text)}")
    return None


def _first_shown(scene: Scene, execution: Execution, mark: re.Pattern[str]) -> str | None:
    """Text with the mark that it puts out, if no earlier node did."""
    text = _marked(execution.items_out, mark)
    if text is None:
        return None
    earlier = (scene.run.executions[index] for index in scene.before(execution))
    is_inherited = any(_marked(each.items_out, mark) for each in earlier)
    return None if is_inherited or _marked(execution.items_in, mark) else text


def _marked(items: list[Item], mark: re.Pattern[str]) -> str | None:
    for item in items[:_MAX_ITEMS]:
        for _, value in fields_of(item.value):
            if (
                isinstance(value, str)
                and (found := mark.search(value))
                and len(mark.findall(value)) * _CHARACTERS_A_MARK > len(value)
            ):
                return value[max(value.rfind("\n", 0, found.start()) + 1, found.start() - 30) :].partition(
                    "\n"
                )[0]
    return None


def _unencoded(scene: Scene, node: Node, execution: Execution) -> Evidence | None:
    url = node.settings.get(Setting.URL)
    for reading in scene.readings(execution) if url else ():
        reference, value = reading.reference, reading.value
        is_as_it_is = reference.site is url and reference.usage is Usage.PRINTED and reading.is_whole
        mark = _ENDS_A_PARAMETER.search(value) if is_as_it_is and isinstance(value, str) else None
        if url and mark and _IN_A_QUERY.search(url.value[: offsets(url, reference.span)[0]]):
            text = f"puts {shown(value)} into its URL unencoded, so the {mark[0]} cuts it short"
            return reading.blame_reader(Flaw.UNENCODED, Cause.ENCODING, text)
    return None


def _hidden_slip(scene: Scene, node: Node, execution: Execution) -> Evidence | None:
    """A default or a test hides that a field is misspelt: no item ever has it, and each has one like it."""
    if not any(each.guarded for each in node.references):
        return None
    readings = list(scene.readings(execution))
    found = {each.reference.path for each in readings if each.is_whole}
    for gap in readings:
        path = gap.reference.path
        if gap.reference.guarded and path not in found:
            meant = meant_path(gap.item.value, path, only_slips=True)
            if meant and all(each.path[: len(meant)] != meant for each in node.references):
                text = f"looks for {gap.field}, but {gap.source} puts out {spelt(meant)}"
                cause = Cause.CONDITION if node.role is Role.BRANCH else Cause.INTERFACE
                return gap.blame_reader(Flaw.WRONG_REFERENCE, cause, text, Hint(path=meant))
    return None
