"""What a name that nothing declares was probably meant to be, by someone who is used to Python."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from interlock.core import Code, Edit, Finding, Fix
from interlock.pluscal import tree
from interlock.pluscal.expressions import Apply, Literal, Name
from interlock.protocol.acts import ACTS, outputs_of
from interlock.protocol.findings import Findings
from interlock.protocol.lints.names import Kind, Symbol
from interlock.protocol.standard import OPS, Op

DECLARE = 'add it to the list under the first line of the process, as in variables n = 0, {} = "";'
_WANTS_LABEL = re.compile(r"(?:\bsend\(\w+,|[=#]|\|->) *$")
_CALL_SO_FAR = re.compile(rf"\b(?:{'|'.join([*OPS, *ACTS])})\((?:[^()]*, *)?$")
_PYTHON_NAMES = {
    "None": 'there is no None: for "nothing yet", use a value of the kind that will follow, such as "" or 0',
    "max": "write IF a > b THEN a ELSE b",
    "min": "write IF a < b THEN a ELSE b",
    "range": "range(3) is written 0..2",
    "str": "write ToString(x)",
    "all": "write \\A x \\in items : condition",
    "any": "write \\E x \\in items : condition",
}
_EMPTY = {bool: "FALSE", int: "0", str: '""'}


def undeclared(
    name: Name, visible: Mapping[str, Symbol], owner: tree.Owner | None, labels: set[str]
) -> Finding:
    """`owner` is the process or procedure that the name is in, and `labels` are those of all channels."""
    word, span = name.name, name.span
    finding = Finding(Code.UNKNOWN_NAME, f"{word} is not declared", span)
    before = span.source.text[max(span.source.line(span.line).start, span.start - 200) : span.start]
    after = span.source.text[span.end : span.end + 1]
    if before.strip() == "#":
        return replace(finding, detail="# means 'is not equal to'; a comment begins with \\*")
    if word in labels and _WANTS_LABEL.search(before):
        fix = Fix(f'Change to "{word}"', (Edit(span, f'"{word}"'),))
        return replace(finding, detail="a message's label goes in double quotes", fixes=(fix,))
    if word in _PYTHON_NAMES and (after == "(" or word == "None"):
        return replace(finding, detail=_PYTHON_NAMES[word])
    if after == "=" and _CALL_SO_FAR.search(before):
        return replace(finding, detail="arguments have no names: give only the values, in order")
    unlikely = (Kind.STEP,) if after == "(" else (Kind.STEP, Kind.OPERATOR)
    known = ["TRUE", "FALSE", *(each for each, symbol in visible.items() if symbol.kind not in unlikely)]
    if is_constant := word[0].isupper() and after != "(":
        known = [each for each in known if each[0].isupper() or each.lower() == word.lower()]
    guessed = Findings()
    guessed.unknown(finding.code, finding.message, span, known)
    [finding] = guessed
    if owner and is_constant and not finding.fixes:
        return replace(finding, detail=f"to name a value, write {word} == 3 above the line (* --algorithm")
    if not owner or after == "(" or not word.islower() or word in map(str.lower, known):
        return finding
    return replace(finding, detail=DECLARE.format(word), fixes=(*finding.fixes, *_declaring(owner, name)))


def _declaring(owner: tree.Owner, name: Name) -> list[Fix]:
    """Nothing unless the body shows what kind of value it holds, since kinds cannot be mixed."""
    value = next(_first_values(owner, name.name), None)
    if value is None or not owner.variables:
        return []
    last = max((variable.span for variable in owner.variables), key=lambda span: span.end)
    # A value's span leaves out the parentheses around it.
    if last.source.text[last.end :].lstrip()[:1] not in (";", ","):
        return []
    declaration = f"{name.name} = {value}"
    return [Fix(f"Declare {declaration} in {owner.name.name}", (Edit(last.after, f", {declaration}"),))]


def _first_values(owner: tree.Owner, name: str) -> Iterator[str]:
    for statement in tree.statements(owner.body):
        if isinstance(statement, tree.MacroCall) and statement.macro.name == Op.RECEIVE:
            yield from ('""' for target in outputs_of(statement) if target.span.text == name)
        elif isinstance(statement, tree.Assign):
            for target, value in zip(statement.targets, statement.values, strict=True):
                match value if target.span.text == name else None:
                    case Literal(value=literal):
                        yield _EMPTY[type(literal)]
                    case Apply(form="plus" | "minus"):
                        yield "0"
