"""Respells what the PlusCal translator accepts and the grammar does not. No character moves."""

import re

from interlock.pluscal.plain import STRING, PlainText, blank, without_strings

RECURSIVE = re.compile(r"\bRECURSIVE\s+(\w+(?:\s*\([\s_,]*\))?(?:\s*,\s*\w+(?:\s*\([\s_,]*\))?)*)")

_SECTION = r"(?:define|macro|procedure|fair|process)\b"
_QUOTED_TARGET = re.compile(rf'(\bgoto\s+)"(\w+)"|{STRING.pattern}')
_MEANS_NOTHING = re.compile(
    rf";(?=\s*(?:else|or)\b)|\bdefine\s*\{{\s*\}}\s*;?|\bvariables?(?=\s*(?:\{{|{_SECTION}))"
)
_LAST_COMMA = re.compile(rf",(?=\s*{_SECTION})")
_DEFINE_BLOCK = re.compile(rf"\bdefine\b.*?(?=\b{_SECTION}|\Z)", re.DOTALL)
# The grammar also knows || and := as operators, and would read `x := 1 + y || y := 2` as one value.
# So it is shown `x [ 1 + y ]. y := 2`, one long target, which the reader takes apart again.
_NOT_LAST_VALUE = re.compile(r":=((?:(?!:=|\|\|)[^;])*+)\|\|(?=\s*+\w+\s*+(?:[.\[][^;|]*?)?:=)")


def respelt(plain: PlainText) -> str:
    """The code, with its strings emptied."""
    if plain.algorithm is None:
        return without_strings(plain.text)
    text, start, end = plain.text, plain.algorithm.start, plain.algorithm.end
    code = _QUOTED_TARGET.sub(
        lambda found: f"{found[1]} {found[2]} " if found[1] else found[0], text[start:end]
    )
    code = _MEANS_NOTHING.sub(lambda found: blank(found[0]), without_strings(code))
    code = _LAST_COMMA.sub(";", code)
    code = _DEFINE_BLOCK.sub(lambda block: _without_recursive(block[0]), code)
    if "||" in code:
        code = _NOT_LAST_VALUE.sub(r"[ \1].", code)
    return without_strings(text[:start]) + code + without_strings(text[end:])


def _without_recursive(block: str) -> str:
    def respell(found: re.Match[str]) -> str:
        is_local = block[max(0, found.start() - 200) : found.start()].rstrip().endswith("LET")
        return found[0] if is_local else blank(found[0])

    return RECURSIVE.sub(respell, block)
