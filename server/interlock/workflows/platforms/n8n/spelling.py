"""How n8n's JavaScript says a reference, and a change to one."""

import json
import re

from interlock.core import Span
from interlock.workflows.documents.editing import offsets, respelt, spliced
from interlock.workflows.model import EVERY, FieldPath, Pick, Reference, Usage
from interlock.workflows.platforms.patcher import Edits, Wrapping

_NAME = re.compile(r"[A-Za-z_$][\w$]*")
_PICKS = {Pick.PAIRED: ".item", Pick.FIRST: ".first()", Pick.LAST: ".last()", Pick.PARALLEL: ".item"}
_WRAPPINGS = {
    Wrapping.NUMBER: "Number({})",
    Wrapping.JSON: "JSON.stringify({})",
    Wrapping.URL: "encodeURIComponent({})",
    Wrapping.UNFENCED: r"{}.replace(/^[^[{{]*|[^\]}}]*$/g, '')",
}


def spelt(node: str | None, pick: Pick, path: FieldPath) -> str:
    if node is None:
        return ("$json" if pick is Pick.PAIRED else f"$input{_PICKS[pick]}.json") + steps(path)
    return f"$({_string(node)}){_PICKS[pick]}.json{steps(path)}"


def steps(path: FieldPath) -> str:
    return "".join(
        f"[{step}]"
        if isinstance(step, int)
        else f".{step}"
        if _NAME.fullmatch(step)
        else f"[{_string(step)}]"
        for step in path
    )


def redirect(reference: Reference, node: str | None, path: FieldPath, pick: Pick) -> Edits:
    is_same_source = node == reference.node and pick is reference.pick
    if _is_field_name(reference):
        is_plain = is_same_source and all(
            isinstance(step, str) and not set(step) & set(".,") for step in path
        )
        return respelt(reference.site, reference.span, ".".join(map(str, path))) if is_plain else ()
    if is_same_source and (edits := _renamed_steps(reference, path)):
        return edits
    if (path, pick) == (reference.path, reference.pick) and node and reference.node_span:
        return () if set(node) & set("'\"\\{}") else respelt(reference.site, reference.node_span, node)
    if _is_whole(reference) and pick in _PICKS and EVERY not in path:
        return respelt(reference.site, reference.span, spelt(node, pick, path))
    if is_same_source and path[len(path) - len(reference.path) :] == reference.path:
        return _prefixed(reference, path[: len(path) - len(reference.path)])
    return ()


def fall_back(reference: Reference, value: object) -> Edits:
    if not (_is_whole(reference) and reference.node):
        return ()
    test = f"$({_string(reference.node)}).isExecuted"
    return respelt(reference.site, reference.span, f"({test} ? {_text(reference)} : {json.dumps(value)})")


def wrap(reference: Reference, wrapping: Wrapping) -> Edits:
    site, wrapped = reference.site, _WRAPPINGS[wrapping].format(_text(reference))
    if _is_field_name(reference) or not reference.path_spans:
        return ()
    if reference.usage is Usage.QUOTED:
        start, end = offsets(site, reference.span)
        before, after = (
            re.search(r'("?)\{\{\s*$', site.value[:start]),
            re.match(r'\s*\}\}("?)', site.value[end:]),
        )
        if not (before and after and before[1] and after[1]):
            return respelt(site, reference.span, f"{wrapped}.slice(1, -1)")
        return spliced(site, before.start(), end + after.end(), f"{{{{ {wrapped} }}}}")
    return respelt(site, reference.span, wrapped)


def parse_at(reference: Reference, depth: int) -> Edits:
    if not _is_whole(reference) or reference.pick not in _PICKS:
        return ()
    text = spelt(reference.node, reference.pick, reference.path[:depth])
    return respelt(reference.site, reference.span, f"JSON.parse({text}){steps(reference.path[depth:])}")


def _is_whole(reference: Reference) -> bool:
    """It is one chain from a `$` to the data, with no variable in between."""
    is_chain = re.match(r"\$json\b|\$.*\.json\b", _text(reference))
    return bool(is_chain) and not reference.parsed and all(map(reference.span.contains, reference.path_spans))


def _is_field_name(reference: Reference) -> bool:
    """It is a setting such as the field to split out, and no JavaScript."""
    return bool(reference.path_spans) and reference.span.start == reference.path_spans[0].start


def _renamed_steps(reference: Reference, path: FieldPath) -> Edits:
    if len(path) != len(reference.path):
        return ()
    changed = [
        (span, old, new)
        for span, old, new in zip(reference.path_spans, reference.path, path, strict=True)
        if old != new
    ]
    if not all(
        isinstance(new, str) and _NAME.fullmatch(new) and _follows_a_dot(reference, span)
        for span, _, new in changed
    ):
        return ()
    return tuple(edit for span, _, new in changed for edit in respelt(reference.site, span, str(new)))


def _prefixed(reference: Reference, prefix: FieldPath) -> Edits:
    start = offsets(reference.site, reference.path_spans[0])[0] - 1
    is_dotted = reference.site.value[start] == "." and EVERY not in prefix
    return spliced(reference.site, start, start + 1, f"{steps(prefix)}.") if is_dotted else ()


def _follows_a_dot(reference: Reference, step: Span) -> bool:
    """Or a quote. A name in a pattern such as `{ id }` is also a variable, which the code goes on to use."""
    return reference.site.value[offsets(reference.site, step)[0] - 1] in ".'\""


def _text(reference: Reference) -> str:
    return str(reference.site.value[slice(*offsets(reference.site, reference.span))])


def _string(text: str) -> str:
    """Braces are escaped too, since `}}` would end the expression."""
    body = json.dumps(text, ensure_ascii=False)[1:-1].replace('\\"', '"').replace("'", "\\'")
    return "'" + body.replace("}", "\\x7d") + "'"
