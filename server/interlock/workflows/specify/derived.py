"""The assertions that follow from a workflow's own references."""

import re
from collections.abc import Callable, Iterator

from interlock.workflows.model import (
    EVERY,
    FieldPath,
    Node,
    Pick,
    Platform,
    Reference,
    Usage,
    ValueType,
    Workflow,
)
from interlock.workflows.model.values import spelt
from interlock.workflows.specify.assertion import Assertion, Claim, Kind
from interlock.workflows.specify.scope import literal

_KINDS = {
    Claim.RAN: Kind.TEMPORAL,
    Claim.PAIRED: Kind.TEMPORAL,
    Claim.PRESENT: Kind.EXISTENCE,
    Claim.JSON_KEY: Kind.EXISTENCE,
}
_TYPES = {
    ValueType.STRING: "type(v) == string",
    ValueType.NUMBER: "type(v) in [int, double]",
    ValueType.BOOLEAN: "type(v) == bool",
    ValueType.ARRAY: "type(v) == list",
    ValueType.OBJECT: "type(v) == map",
}
_USAGES = {
    Usage.ADDED: (
        r'type(v) != string || !v.matches(r"^-?[0-9]+(\.[0-9]+)?$")',
        "is no number written as text",
    ),
    Usage.PRINTED: ("type(v) != map", "is no object, as it goes into text"),
    Usage.QUOTED: (r"""type(v) != string || !v.matches(r'["\n]')""", "needs no escaping in JSON"),
}
_LOOKS_LIKE_JSON = (
    r"""type(v) != string || v.matches(r'(?s)^\s*(\{.*\}|\[.*\]|".*"|[-0-9.eE]+|true|false|null)\s*$')"""
)
_PLAIN_KEY = re.compile(r"(?!(?:in|true|false|null)$)[A-Za-z_][A-Za-z0-9_]*")


def derived(workflow: Workflow) -> list[Assertion]:
    found: dict[tuple[str, str, str | None], Assertion] = {}
    for node in workflow.nodes.values():
        for reference in () if node.disabled else node.references:
            for claim, text, meaning in _claims(workflow, node, reference):
                kind = _KINDS.get(claim, Kind.CAUSAL)
                assertion = Assertion(
                    node.id, kind, text, meaning, reference.span, reference=reference, claim=claim
                )
                found.setdefault((node.id, text, reference.port), assertion)
    return list(found.values())


def source_name(workflow: Workflow, reference: Reference) -> str | None:
    producer = workflow.nodes.get(reference.node or "")
    return producer.name if producer else reference.node


def _claims(workflow: Workflow, node: Node, reference: Reference) -> Iterator[tuple[Claim, str, str]]:
    name, path = source_name(workflow, reference), reference.path
    if name is not None and not reference.node_guarded:
        yield Claim.RAN, f"{literal(name)} in nodes", f"{name} has run before it"
        if reference.pick is Pick.PAIRED:
            yield Claim.PAIRED, f"{literal(name)} in paired", f"each item was made from one of {name}"
    if reference.guarded or not path:
        return
    field = f"{spelt(path)} from {name or 'its input'}"

    def that(test: str) -> str:
        return _about(name, reference, lambda value: f"{value}.optMap(v, {test}).orValue(true)")

    yield Claim.PRESENT, _about(name, reference, lambda value: f"{value}.hasValue()"), f"{field} is there"
    if reference.expects:
        yield (
            Claim.TYPE,
            that(f"v == null || {_TYPES[reference.expects]}"),
            f"{field} is {reference.expects.words}",
        )
    if reference.parsed == ():
        yield Claim.JSON, that(_LOOKS_LIKE_JSON), f"{field} is JSON and nothing else"
    # JSON may write any other character as an escape.
    for key in (step for step in reference.parsed or () if isinstance(step, str) and step.isascii()):
        test = f"type(v) != string || v.contains({literal(literal(key))})"
        yield Claim.JSON_KEY, that(test), f"the JSON in {field} has the key {key}"
    if reference.usage:
        test, meaning = _USAGES[reference.usage]
        yield Claim.USAGE, that(test), f"{field} {meaning}"
    if _takes_one_for_all(workflow, node, reference):
        own = "item" if name is None else f"paired[{literal(name)}]"
        same = f"{own}{_steps(path)} == {_subject(name, reference.pick)}{_steps(path)}"
        yield Claim.OWN_ITEM, same, f"{field} is that of the item at hand"


def _takes_one_for_all(workflow: Workflow, node: Node, reference: Reference) -> bool:
    """A node that also reads each item's own value means to compare the two."""
    is_one = reference.pick in {Pick.FIRST, Pick.LAST} and EVERY not in reference.path
    compares = any(each.path == reference.path and each.pick is Pick.PAIRED for each in node.references)
    return workflow.platform is Platform.N8N and is_one and not node.once and not compares


def _about(name: str | None, reference: Reference, test: Callable[[str], str]) -> str:
    if reference.pick is Pick.ALL:
        return f"{_items(name)}.all(i, {_along('i', reference.path, test)})"
    return _along(_subject(name, reference.pick), reference.path, test)


def _along(subject: str, path: FieldPath, test: Callable[[str], str]) -> str:
    if EVERY not in path:
        return test(subject + _steps(path) if path else f"optional.of({subject})")
    at = path.index(EVERY)
    elements = f"{subject}{_steps(path[:at])}.orValue([])" if at else subject
    return f"{elements}.all(e, {_along('e', path[at + 1 :], test)})"


def _subject(name: str | None, pick: Pick) -> str:
    if pick is Pick.PAIRED:
        return "item" if name is None else f"paired[{literal(name)}]"
    return f"{_items(name)}[size({_items(name)}) - 1]" if pick is Pick.LAST else f"{_items(name)}[0]"


def _items(name: str | None) -> str:
    return "input" if name is None else f"nodes[{literal(name)}]"


def _steps(path: FieldPath) -> str:
    return "".join(
        f"[?{step}]"
        if isinstance(step, int)
        else f".?{step}"
        if _PLAIN_KEY.fullmatch(step)
        else f"[?{literal(step)}]"
        for step in path
    )
