"""The names that an expression or a `with` introduces.

TLA+ lets no name hide another, so a scope that reaches a little too far does no harm.
"""

from collections.abc import Iterator
from itertools import takewhile

from interlock.language.text.outline import Unit, definition_sign, heads
from interlock.language.text.tokens import QUANTIFIERS, Token


def bound_names(unit: Unit) -> Iterator[tuple[Token, int, int]]:
    """Each name, with the start and end of its scope."""
    for token in unit.tokens:
        if names := list(_introduced(token)):
            end = min(_reach(token), unit.span.end)
            yield from ((name, token.start, end) for name in names)


def _introduced(token: Token) -> Iterator[Token]:
    if token.text in QUANTIFIERS:
        yield from heads(takewhile(lambda each: each.text not in (":", ";"), token.onwards()))
    elif token.text == "with":
        bare = takewhile(lambda each: each.text not in ("do", "{"), token.onwards())
        yield from heads(token.after.inside() if token.after.text == "(" else bare)
    elif token.text in ("[", "{") and not token.is_block:
        yield from heads(_bounds(token))
    elif token.parent.text == "LET" and definition_sign(token):
        yield token
        yield from heads(token.after.inside() if token.after.text == "(" else ())


def _bounds(bracket: Token) -> list[Token]:
    """The `x \\in S` of a function, a filtered set or a mapped set."""
    inside = bracket.inside()
    texts = [token.text for token in inside]
    if bracket.text == "[":
        bounds = inside[: texts.index("|->")] if "|->" in texts else []
        bounds = inside if definition_sign(bracket.before) else bounds
        return bounds if any(token.text == "\\in" for token in bounds) else []
    waiting = 0
    for index, text in enumerate(texts):
        waiting += (text in QUANTIFIERS) - (text == ":")
        if waiting < 0:
            return inside[:index] if texts[1:2] == ["\\in"] else inside[index + 1 :]
    return []


def _reach(token: Token) -> int:
    if token.text in ("[", "{") and not definition_sign(token.before):
        return token.closer.end
    if token.text == "with":
        block = token.after.closer.after
        if token.after.text == "(" and block.is_block:
            return block.closer.end
    elif token.parent.text == "LET":
        token = token.parent
    return token.parent.closer.end if token.parent else _ANYWHERE


_ANYWHERE = 2**62
