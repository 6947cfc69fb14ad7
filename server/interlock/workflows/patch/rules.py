"""The fixes that are mechanical, for each flaw that has any. The likeliest comes first."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from interlock.core import listed
from interlock.workflows.attribute import Evidence, Flaw
from interlock.workflows.attribute.replies import prompt_span
from interlock.workflows.attribute.wiring import port_name
from interlock.workflows.documents.editing import rewritten, spliced
from interlock.workflows.model import Node, Pick, Role, Setting, Surfaced, Usage, ValueType, Workflow
from interlock.workflows.model.values import shown, spelt
from interlock.workflows.platforms import Edits, Patcher, Wrapping

_RAW_JSON = "Reply with raw JSON only: no Markdown code fence, and no other text."
_ENOUGH_TOKENS = 1024
_TIMEOUT_FACTOR = 10
_DEFAULTS = {ValueType.NUMBER: 0, ValueType.STRING: "", ValueType.BOOLEAN: False, ValueType.ARRAY: []}


@dataclass(frozen=True, slots=True)
class Candidate:
    title: str
    edits: Edits
    caveat: str = ""
    """What the user has to judge, as a clause."""


Rule = Callable[[Workflow, Patcher, Evidence], Iterator[Candidate]]


def candidates(workflow: Workflow, patcher: Patcher, evidence: Evidence) -> Iterator[Candidate]:
    """Raises MovedSecretError."""
    for rule in _RULES.get(evidence.flaw, ()):
        yield from (each for each in rule(workflow, patcher, evidence) if each.edits)


def _retry(_: Workflow, patcher: Patcher, evidence: Evidence) -> Iterator[Candidate]:
    node, failure = evidence.node, evidence.execution and evidence.execution.failure
    if not failure or (evidence.flaw is Flaw.FAILED and failure.http_status != 500):
        return
    method, timeout = node.settings.get(Setting.METHOD), node.settings.get(Setting.TIMEOUT)
    is_safe = node.role is Role.MODEL or (
        node.role is Role.HTTP and str(method.value if method else "GET").upper() in {"GET", "HEAD", "PUT"}
    )
    caveat = (
        "" if is_safe else "if a call that fails has taken effect all the same, a retry repeats the effect"
    )
    timed_out = re.search(r"timeout|timed out|ECONNABORTED", failure.text, re.IGNORECASE)
    if timed_out and timeout and type(timeout.value) is int and timeout.value:
        longer = timeout.value * _TIMEOUT_FACTOR
        yield Candidate(f"Raise the timeout of {node.name} to {longer}", rewritten(timeout, longer))
    also = "" if failure.surfaced in {Surfaced.THROWN, Surfaced.ROUTED} else ", and stop if it still fails"
    yield Candidate(f"Retry {node.name}{also}", patcher.retry(node), caveat)


def _redirect(workflow: Workflow, patcher: Patcher, evidence: Evidence) -> Iterator[Candidate]:
    reader, reference, hint = evidence.reader, evidence.reference, evidence.hint
    if not (reader and reference) or reference.parsed or not (hint.other or hint.path):
        return
    if evidence.flaw is Flaw.NOT_RUN and not hint.other:
        return
    source, path = hint.other.id if hint.other else reference.node, hint.path or reference.path
    if evidence.flaw is Flaw.RENAMED_FIELD and hint.output:
        path = (*hint.output.path, *reference.path[len(hint.output.path) :])
    alike = [each for each in reader.references if (each.node, each.path) == (reference.node, reference.path)]
    edits = [edit for each in alike for edit in patcher.redirect(each, source, path)]
    if reference.node and reference.node not in workflow.nodes:
        others = (each for each in reader.references if each.node == reference.node and each not in alike)
        edits += (edit for each in others for edit in patcher.redirect(each, source, each.path))
    origin = f" from {hint.other.name}" if hint.other else ""
    yield Candidate(f"Read {spelt(path)}{origin} in {reader.name}", tuple(dict.fromkeys(edits)))


def _fall_back(_: Workflow, patcher: Patcher, evidence: Evidence) -> Iterator[Candidate]:
    node, reference = evidence.node, evidence.reference
    if not reference:
        return
    fed = (each.type for each in node.outputs if each.value and each.value.span.contains(reference.span))
    type_ = ValueType.STRING if reference.usage is Usage.PRINTED else next(fed, None) or reference.expects
    value = 0 if reference.usage is Usage.ADDED else _DEFAULTS.get(type_) if type_ else None
    title = f"Use {shown(value)} for {spelt(reference.path)} when {reference.node} has not run"
    yield Candidate(title, patcher.fall_back(reference, value), f"{shown(value)} is a guess at what is meant")


def _pick(_: Workflow, patcher: Patcher, evidence: Evidence) -> Iterator[Candidate]:
    if (reference := evidence.reference) and evidence.reader:
        alike = [
            each
            for each in evidence.reader.references
            if (each.node, each.pick) == (reference.node, reference.pick)
        ]
        edits = tuple(edit for each in alike for edit in patcher.pick(each, Pick.PAIRED))
        yield Candidate(f"Read each item's own {spelt(reference.path)} in {evidence.node.name}", edits)


def _rename(_: Workflow, patcher: Patcher, evidence: Evidence) -> Iterator[Candidate]:
    node, output, path = evidence.node, evidence.hint.output, evidence.hint.path
    if output and path:
        yield Candidate(
            f"Rename {spelt(output.path)} to {spelt(path)} in {node.name}",
            patcher.rename(node, output, str(path[-1])),
        )


def _keep_input(_: Workflow, patcher: Patcher, evidence: Evidence) -> Iterator[Candidate]:
    yield Candidate(f"Pass on the other fields in {evidence.node.name}", patcher.keep_input(evidence.node))


def _parse(_: Workflow, patcher: Patcher, evidence: Evidence) -> Iterator[Candidate]:
    reference, text = evidence.reference, evidence.hint.path
    if reference and text:
        alike = [
            each
            for each in evidence.node.references
            if each.node == reference.node and len(each.path) > len(text)
        ]
        edits = tuple(
            edit
            for each in alike
            if each.path[: len(text)] == text
            for edit in patcher.parse(each, len(text))
        )
        yield Candidate(f"Parse {spelt(text)} as JSON in {evidence.node.name}", edits)


def _convert(_: Workflow, patcher: Patcher, evidence: Evidence) -> Iterator[Candidate]:
    node, hint = evidence.node, evidence.hint
    if hint.output and hint.wanted:
        title = f"Make {spelt(hint.output.path)} {hint.wanted.words} in {node.name}"
        yield Candidate(title, patcher.retype(node, hint.output, hint.wanted))
    if hint.wanted is ValueType.NUMBER and (reference := evidence.reference) and evidence.reader:
        title = f"Convert {spelt(reference.path)} to a number in {evidence.reader.name}"
        yield Candidate(title, patcher.wrap(reference, Wrapping.NUMBER))


def _escape(_: Workflow, patcher: Patcher, evidence: Evidence) -> Iterator[Candidate]:
    if reference := evidence.reference:
        title = f"Write {spelt(reference.path)} as JSON in {evidence.node.name}"
        yield Candidate(title, patcher.wrap(reference, Wrapping.JSON))


def _encode(_: Workflow, patcher: Patcher, evidence: Evidence) -> Iterator[Candidate]:
    if reference := evidence.reference:
        title = f"Encode {spelt(reference.path)} for the URL of {evidence.node.name}"
        yield Candidate(title, patcher.wrap(reference, Wrapping.URL))


def _evaluate(_: Workflow, patcher: Patcher, evidence: Evidence) -> Iterator[Candidate]:
    yield Candidate(f"Make the text an expression in {evidence.node.name}", patcher.evaluate(evidence.node))


def _enable(_: Workflow, patcher: Patcher, evidence: Evidence) -> Iterator[Candidate]:
    yield Candidate(f"Enable {evidence.node.name}", patcher.enable(evidence.node))


def _unfence(_: Workflow, patcher: Patcher, evidence: Evidence) -> Iterator[Candidate]:
    if (reference := evidence.reference) and evidence.reader and reference.parsed == ():
        title = f"Drop what stands around the JSON before {evidence.reader.name} parses it"
        yield Candidate(title, patcher.wrap(reference, Wrapping.UNFENCED))


def _tighten_prompt(_: Workflow, __: Patcher, evidence: Evidence) -> Iterator[Candidate]:
    node, words = evidence.node, evidence.hint.words
    if evidence.flaw is Flaw.OFF_LIST_REPLY:
        title, sentence = (
            "List the allowed replies",
            f"Reply with exactly one of these, and nothing else: {', '.join(words)}.",
        )
    else:
        keys = (
            f"The JSON object has the {'keys' if len(words) > 1 else 'key'} {listed(words)}. "
            if words
            else ""
        )
        title, sentence = "Ask for raw JSON", keys + _RAW_JSON
    yield Candidate(
        f"{title} in the prompt of {node.name}",
        _appended(node, sentence),
        "only a run shows whether the model complies",
    )


def _appended(node: Node, sentence: str) -> Edits:
    """At the end of the first paragraph of instructions, so that it is not taken for part of the data."""
    span = prompt_span(node)
    prompt = next((each.text for each in node.prompts if each.text.span.contains(span)), None)
    if not prompt or sentence in prompt.value or re.search(r"\{\{|\}\}", sentence):
        return ()
    text = prompt.value
    instructions = text[: text.find("{{")] if "{{" in text else text
    end = (
        len(instructions.rstrip())
        if instructions == text
        else max(instructions.rfind(mark) + 1 for mark in (". ", ".\n", "?\n"))
    )
    return (
        spliced(prompt, end, end, f" {sentence}")
        if end
        else spliced(prompt, len(text), len(text), f"\n\n{sentence}")
    )


def _allow_more_tokens(_: Workflow, __: Patcher, evidence: Evidence) -> Iterator[Candidate]:
    if (limit := evidence.node.settings.get(Setting.MAX_TOKENS)) and type(limit.value) is int:
        more = max(2 * limit.value, _ENOUGH_TOKENS)
        yield Candidate(f"Allow {evidence.node.name} {more} tokens", rewritten(limit, more))


def _decode(_: Workflow, patcher: Patcher, evidence: Evidence) -> Iterator[Candidate]:
    [encoding] = evidence.hint.words
    caveat = "the bytes are lost, so latin1 is a guess; it is the commonest" if encoding == "latin1" else ""
    yield Candidate(
        f"Read the text as {encoding} in {evidence.node.name}",
        patcher.decode(evidence.node, encoding),
        caveat,
    )


def _guard(workflow: Workflow, patcher: Patcher, evidence: Evidence) -> Iterator[Candidate]:
    node, path = evidence.node, evidence.hint.path
    if path is not None and evidence.reference and evidence.reference.node is None:
        title = f"Let only items with {f'something in {spelt(path)}' if path else 'fields'} reach {node.name}"
        yield Candidate(
            title,
            patcher.guard(workflow, node, path),
            "the others go no further, until you connect the new branch's second output",
        )


def _connect(workflow: Workflow, patcher: Patcher, evidence: Evidence) -> Iterator[Candidate]:
    node, other, port = evidence.node, evidence.hint.other, evidence.hint.port
    if other and port and evidence.flaw is Flaw.MISSING_CONNECTION:
        where = f"{port_name(port)} of " if len(node.required_inputs) > 1 else ""
        yield Candidate(
            f"Connect {other.name} to {where}{node.name}", patcher.connect(workflow, other, node, port)
        )
    elif other:
        port = next((each for each in other.required_inputs if not each.startswith("ai_")), "0")
        yield Candidate(f"Connect {node.name} to {other.name}", patcher.connect(workflow, node, other, port))


def _swap_outputs(workflow: Workflow, patcher: Patcher, evidence: Evidence) -> Iterator[Candidate]:
    node = evidence.node
    yield Candidate(
        f"Swap the outputs of {node.name}", patcher.reconnect(workflow, node, {"0": "1", "1": "0"})
    )


def _respell(_: Workflow, __: Patcher, evidence: Evidence) -> Iterator[Candidate]:
    [value] = evidence.hint.words
    for condition in evidence.node.conditions:
        if (
            condition.right
            and condition.right.span.contains(evidence.span)
            and not value.startswith("=")
            and "{{" not in value
        ):
            yield Candidate(
                f"Compare with {shown(value)} in {evidence.node.name}", rewritten(condition.right, value)
            )


_RULES: dict[Flaw, tuple[Rule, ...]] = {
    Flaw.TRANSIENT: (_retry,),
    Flaw.FAILED: (_retry,),
    Flaw.WRONG_REFERENCE: (_redirect,),
    Flaw.WRONG_ITEM: (_pick,),
    Flaw.NOT_RUN: (_redirect, _fall_back),
    Flaw.RENAMED_FIELD: (_rename, _redirect),
    Flaw.DROPPED_FIELD: (_keep_input, _redirect),
    Flaw.UNPARSED: (_parse,),
    Flaw.WRONG_TYPE: (_convert,),
    Flaw.UNESCAPED: (_escape,),
    Flaw.UNENCODED: (_encode,),
    Flaw.UNEVALUATED: (_evaluate,),
    Flaw.DISABLED: (_enable,),
    Flaw.FENCED_REPLY: (_unfence, _tighten_prompt),
    Flaw.MALFORMED_REPLY: (_tighten_prompt,),
    Flaw.OFF_LIST_REPLY: (_tighten_prompt,),
    Flaw.CUT_REPLY: (_allow_more_tokens,),
    Flaw.GARBLED_TEXT: (_decode,),
    Flaw.UNCHECKED_EMPTY: (_guard,),
    Flaw.MISSING_CONNECTION: (_connect,),
    Flaw.LOOSE_END: (_connect,),
    Flaw.SWAPPED_OUTPUTS: (_swap_outputs,),
    Flaw.MISSPELT_CONDITION: (_respell,),
}
