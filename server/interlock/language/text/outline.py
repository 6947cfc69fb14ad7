"""The processes, macros and definitions of `Protocol.tla`, read from its tokens."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise, takewhile

from interlock.core import Source, Span
from interlock.language.symbols import Kind
from interlock.language.text.tokens import NOTHING, QUANTIFIERS, SECTIONS, Token, plain_text, tokenize

_BOUNDARIES = {
    "(*", "*)", "EXTENDS", "CONSTANT", "CONSTANTS", "VARIABLE", "VARIABLES", "ASSUME", "ASSUMPTION", "AXIOM",
    "THEOREM", "LEMMA", "LOCAL",
}  # fmt: skip
_KINDS = {"macro": Kind.MACRO, "procedure": Kind.PROCEDURE, "process": Kind.PROCESS}


@dataclass(frozen=True, eq=False)
class Unit:
    """A run of tokens. Those between the named units, such as the global variables, have no kind."""

    kind: Kind | None
    name: Token
    tokens: list[Token]
    span: Span

    @property
    def has_statements(self) -> bool:
        return self.kind in _KINDS.values()

    @cached_property
    def parameters(self) -> list[Token]:
        bracket = self.name.after
        return list(heads(bracket.inside())) if bracket.text == "(" and self.kind is not Kind.PROCESS else []

    @cached_property
    def body(self) -> Token:
        """The token that the statements follow."""
        openers = (token for token in self.tokens if token.is_block or token.text == "begin")
        return next(openers, NOTHING) if self.has_statements else NOTHING

    @cached_property
    def variables(self) -> list[Token]:
        keyword = next((token for token in self.tokens if token.text in ("variable", "variables")), NOTHING)
        end = self.body.start if self.body else self.span.end
        return list(heads(takewhile(lambda token: token.start < end, keyword.onwards())))

    @cached_property
    def labels(self) -> list[Token]:
        return [token for token in self.tokens if token.is_label] if self.has_statements else []


class Outline:
    def __init__(self, source: Source) -> None:
        plain = plain_text(source)
        self.source = source
        self.comments = plain.comments
        self.tokens = tokenize(plain.text)
        self.units = list(self._units())

    def named(self, *kinds: Kind) -> list[Unit]:
        return [unit for unit in self.units if unit.kind in kinds and unit.name]

    def unit_at(self, offset: int) -> Unit | None:
        index = bisect_right(self.units, offset, key=lambda unit: unit.span.start)
        return self.units[index - 1] if index else None

    def token_before(self, offset: int) -> Token:
        """The last token that starts before the offset."""
        index = bisect_right(self.tokens, offset - 1, key=lambda token: token.start)
        return self.tokens[index - 1] if index else NOTHING

    def in_comment(self, offset: int) -> bool:
        return any(
            comment.start < offset < comment.end + (not comment.text.startswith("(*"))
            for comment in self.comments
        )

    def _units(self) -> Iterator[Unit]:
        starts = {0: (None, NOTHING)} if self.tokens else {}
        found = {i: beginning for i, token in enumerate(self.tokens) if (beginning := _begins(token))}
        beginnings = starts | found
        for first, following in pairwise([*beginnings, len(self.tokens)]):
            (kind, name), run = beginnings[first], self.tokens[first:following]
            span = self.source.span(run[0].start, run[-1].end)
            yield Unit(kind, name if name.end <= span.end else NOTHING, run, span)


outline_of = lru_cache(maxsize=4)(Outline)


def _begins(token: Token) -> tuple[Kind | None, Token] | None:
    """The kind and name of the unit that begins at this token, if one does."""
    text = token.text
    if text == "fair" and token.before.text != "--":
        keyword = token.after.after if token.after.text == "+" else token.after
        return Kind.PROCESS, _name_after(keyword)
    if text in SECTIONS and token.before.text not in ("end", "fair", "+"):
        return _KINDS.get(text), _name_after(token)
    if (sign := definition_sign(token)) and sign.parent.text != "LET":
        return (Kind.DEFINITION, token) if _may_hold_definitions(sign.parent) else None
    ends_algorithm = (text, token.after.text) in (("}", "*)"), ("end", "algorithm"), ("end", "define"))
    ends_define = token.before.parent.before.text == "define" and token.before.parent.closer is token
    is_rule = text.startswith(("====", "----"))
    return (None, NOTHING) if text in _BOUNDARIES or ends_algorithm or ends_define or is_rule else None


def _may_hold_definitions(bracket: Token) -> bool:
    """Elsewhere, `==` is a comparison that is written as in Python."""
    return not bracket or bracket.before.text == "define"


def _name_after(keyword: Token) -> Token:
    name = keyword.after.after if keyword.after.text == "(" else keyword.after
    return name if name.is_word else NOTHING


def definition_sign(name: Token) -> Token:
    """The `==` of the definition that this token names, if it names one."""
    sign = name.after.closer.after if name.after.text in ("(", "[") else name.after
    return sign if sign.text == "==" and name.is_word else NOTHING


def heads(tokens: Iterable[Token]) -> Iterator[Token]:
    """The names that the items of a list begin with: x, y and z in `x \\in S, <<y, z>> \\in T`."""
    is_first, quantified = True, False
    for token in tokens:
        if is_first:
            yield from (name for name in token.inside() or [token] if name.is_word)
        quantified = token.text in QUANTIFIERS or (quantified and token.text != ":")
        is_first = token.text in (",", ";") and not quantified
