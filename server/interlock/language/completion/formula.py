"""Completion inside an expression of a contract or policy."""

from collections.abc import Iterator

from interlock.contracts import Variable
from interlock.contracts.complaints import FUNCTIONS, METHODS
from interlock.contracts.mentions import WORDS, is_plain, mentions_in
from interlock.contracts.tokens import tokens_of
from interlock.language.completion.item import Completion, Gap
from interlock.language.rules import Rules
from interlock.language.symbols import Kind
from interlock.topology import Formula

_BEFORE_A_VALUE = (*"([{,?:!<>+-*/%", "&&", "||", "==", "!=", "<=", ">=", "in")


def complete_formula(
    rules: Rules, formula: Formula, variables: tuple[Variable, ...], offset: int
) -> Iterator[Completion]:
    text, at = formula.text, formula.index(offset)
    tokens = tokens_of(text)
    word = next((each for each in tokens if each.kind != "sign" and each.start < at <= each.end), None)
    start, end = (word.start, word.end) if word else (at, at)
    before = [each.text for each in tokens if each.end <= start]
    if word and word.kind == "string":
        quote = word.text[0]
        is_closed = len(word.text) > 1 and word.text.endswith(quote)
        if not (is_closed and at == end):
            gap = Gap(formula.part(start + 1, end - 1 if is_closed else at), True, is_closed)
            yield from _names(rules, text[:start], gap, quote)
        return
    gap = Gap(formula.part(start, end))
    if before[-1:] in (["."], [".?"]):
        # What follows these is a key of the user's data, which only a run can tell.
        methods = () if before[-2:-1] in (["args"], ["result"]) else METHODS
        yield from (gap.word(name, Kind.DEFINITION, snippet=f"{name}($1)") for name in methods)
    elif names := list(_names(rules, text[:start], gap, "'")):
        yield from names
    elif not before or before[-1] in _BEFORE_A_VALUE:
        yield from (gap.word(each.name, Kind.VARIABLE, each.type, each.meaning) for each in variables)
        yield from (gap.word(name, Kind.DEFINITION, snippet=f"{name}($1)") for name in FUNCTIONS)
        yield from (gap.word(name, Kind.KEYWORD) for name in ("true", "false", "null"))


def _names(rules: Rules, before: str, gap: Gap, quote: str) -> Iterator[Completion]:
    """Those that a string would name, if one came next."""
    mentions = mentions_in(f"{before}''")
    field = next((each.field for each in mentions if each.start == len(before) + 1), "")
    known = {name: symbols[0].kind for name, symbols in rules.named.get(field, {}).items()}
    for name, kind in (known | dict.fromkeys(WORDS.get(field, ()), Kind.VALUE)).items():
        if is_plain(name):
            closer = "" if gap.is_closed else quote.replace('"', '\\"')
            text = f"{'' if gap.is_opened else quote}{name}{closer}"
            yield Completion(name, kind, gap.span, text, "" if kind is Kind.VALUE else kind)
