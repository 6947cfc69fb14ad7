"""Updates the generated definitions part by part, so that the user's own parts and bounds stay."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from interlock.core import Edit, Span
from interlock.pluscal import Module
from interlock.pluscal.expressions import Apply, Definition, Name, operands
from interlock.protocol.scaffold import templates
from interlock.protocol.scaffold.layout import past_comments
from interlock.protocol.scaffold.templates import AT_END, Conjuncts
from interlock.protocol.standard import DEFAULT_BOUND

# A generated part, with its spaces removed. The group is the variable that it is about.
_FORMS = {
    templates.ALL_DONE: r'\\Ap\\in\{[\w,]*\}:(pc)\[p\]="Done"',
    templates.TYPES: r'\\Ap\\in\{[\w,]*\}:(pc)\[p\]\\inSTRING|(\w+)\\in(?:\{[\w,]*"FREE"\}|Nat|Seq\(\w+\))',
    AT_END[0]: r'(\w+)="FREE"',
    AT_END[1]: r"Len\((\w+)\)=0",
    templates.BOUND: r"Len\((\w+)\)<=?\w+",
}


@dataclass(frozen=True, slots=True)
class Part:
    span: Span
    code: str
    """Without comments or spaces."""
    subject: str
    """Empty if the part is the user's own."""


def generated_parts(module: Module) -> dict[Definition, list[Part]]:
    """A definition that the user has given another form is theirs, and is left out."""
    found = {}
    for definition in module.all_definitions:
        name, body = definition.name.name, definition.body
        match body:
            case _ if name not in _FORMS or definition.parameters:
                continue
            case Apply(form="implies", arguments=(Name(name=templates.ALL_DONE), conclusion)) if (
                name in AT_END
            ):
                body = conclusion
            case _ if name in AT_END:
                continue
        parts = [_part(module, name, expr.span) for expr in operands(body, "land")]
        if name != templates.ALL_DONE or any(part.subject for part in parts):
            found[definition] = [part for part in parts if part.code != "TRUE"]
    return found


def _part(module: Module, name: str, span: Span) -> Part:
    code = _squeezed(module.plain.text[span.start : span.end])
    form = re.fullmatch(_FORMS[name], code)
    return Part(span, code, form[form.lastindex or 0] if form else "")


def _squeezed(text: str) -> str:
    return "".join(text.split())


def usual_bound(parts: dict[Definition, list[Part]]) -> int:
    """The largest bound that is written out, which a new channel gets too."""
    own = [
        part for definition, each in parts.items() if definition.name.name == templates.BOUND for part in each
    ]
    limits = (re.search(r"<=(\d{1,9})$", part.code) for part in own if part.subject)
    return max((int(limit[1]) for limit in limits if limit), default=DEFAULT_BOUND)


def definition_edits(
    module: Module, definition: Definition, parts: list[Part], wanted: Conjuncts, managed: set[str]
) -> Iterator[Edit]:
    """`managed` holds the variables that the topology has or had; parts about others are the user's."""

    def stays(part: Part) -> bool:
        if part.subject not in managed:
            return True
        new = _squeezed(wanted.get(part.subject, ""))
        is_tunable = any(mark in new and mark in part.code for mark in ("\\inSeq(", ")<"))
        return is_tunable or sorted(re.findall(r"\w+", new)) == sorted(re.findall(r"\w+", part.code))

    kept = {part for part in parts if stays(part)}
    covered = {part.subject for part in kept}
    added = {subject: text for subject, text in wanted.items() if subject not in covered}
    if not added and len(kept) == len(parts):
        return
    plain, source = module.plain, module.source
    loose = dict.fromkeys(plain.comments_in(definition.span))
    lines, ends_in_comment = [], False
    for part in parts:
        if text := _dedented(part.span) if part in kept else added.pop(part.subject, ""):
            end = min(past_comments(plain, part.span).end, definition.span.end)
            carried = source.span(part.span.start if part in kept else part.span.end, end)
            for comment in plain.comments_in(carried):
                del loose[comment]
            lines.append(text + source.text[part.span.end : end])
            ends_in_comment = end > part.span.end
    above = "".join(f"{comment.text}\n" for comment in loose)
    text = templates.definition(definition.name.name, [*lines, *added.values()])
    yield Edit(definition.span, above + text + ("\n" if ends_in_comment and not added else ""))


def _dedented(span: Span) -> str:
    """As if it began in the first column, so that a bulleted list in it keeps its shape."""
    indent = span.source.text[span.source.offset(span.line) : span.start].expandtabs(8)
    first, *rest = re.split(r"\r\n|\r|\n", span.text)
    return "\n".join([first, *(re.sub(f"^ {{0,{len(indent)}}}", "", line.expandtabs(8)) for line in rest)])
