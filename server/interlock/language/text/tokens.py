"""The tokens of `Protocol.tla`, with their brackets paired as well as the text allows."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import pairwise

from interlock.core import FindingError, Source, Span
from interlock.pluscal.plain import STRING, PlainText, blank, strip_comments

QUANTIFIERS = frozenset(["\\A", "\\E", "\\AA", "\\EE", "\\forall", "\\exists", "CHOOSE", "LAMBDA"])
SECTIONS = frozenset(["define", "macro", "procedure", "process"])

_LONE_QUOTE = "\x01"
_QUOTES = re.compile(rf'{STRING.pattern}(?!\w)|\\\*.*|(")')
_TOKEN = re.compile(
    rf"{STRING.pattern}|{_LONE_QUOTE}[\w-]*|[WS]F_|\\?\w+|\(\*|\*\)|={{4,}}|-{{2,}}|<<|>>|\|->|<=>"
    r"|:[=:>]|==|=>|=<|[/<>]=|\.\.|/\\|\\/|\S"
)
_WORD = re.compile(r"\d*_*[A-Za-z]\w*", re.ASCII)
_OPENER_OF = {")": "(", "]": "[", "}": "{", ">>": "<<", "IN": "LET"}
_BEFORE_VALUE = {"await", "when", "assert", "print", "IF", "THEN", "ELSE", "IN", "CASE", "SUBSET", "UNION"}
_BEFORE_STATEMENT = {";", "}", ")", "either", "or", "else", "begin", "then", "do"}


class Token:
    """Where there is no neighbour or bracket, `NOTHING` stands in."""

    __slots__ = "after", "before", "closer", "end", "is_block", "is_label", "parent", "start", "text"

    def __init__(self, text: str, start: int) -> None:
        self.text, self.start, self.end = text, start, start + len(text)
        self.before: Token = NOTHING if text else self
        self.after: Token = self.before
        self.parent: Token = self.before
        """The innermost bracket that is open here."""
        self.closer: Token = self
        """For an opening bracket its partner, or failing that the last token inside."""
        self.is_block = False
        """A `{` around statements or declarations, as opposed to a set."""
        self.is_label = False

    def __bool__(self) -> bool:
        return bool(self.text)

    @property
    def is_word(self) -> bool:
        return _WORD.fullmatch(self.text) is not None

    @property
    def is_string(self) -> bool:
        return self.text.startswith(('"', _LONE_QUOTE))

    @property
    def is_closed_string(self) -> bool:
        return self.text.startswith('"')

    @property
    def is_opener(self) -> bool:
        return self.text in _OPENER_OF.values()

    @property
    def is_field(self) -> bool:
        """The `a` of `r.a`, `[a |-> 1]` or `[a : S]`."""
        heads_entry = self.parent.text == "[" and self.before.text in ("[", ",")
        return self.before.text == "." or (heads_entry and self.after.text in ("|->", ":"))

    @property
    def precedes_statement(self) -> bool:
        between_statements = not self.parent or self.parent.is_block
        return (
            self.is_block or self.before.is_label or (self.text in _BEFORE_STATEMENT and between_statements)
        )

    def onwards(self) -> Iterator[Token]:
        """The later tokens in the same bracket, stepping over inner brackets."""
        token = self.closer.after
        while token and token.parent is self.parent:
            yield token
            token = token.closer.after

    def inside(self) -> list[Token]:
        """The tokens directly in this bracket."""
        first = self.after
        return [first, *first.onwards()] if first and first.parent is self else []

    def span(self, source: Source) -> Span:
        return Span(source, self.start, self.end)


NOTHING = Token("", 0)


def plain_text(source: Source) -> PlainText:
    """As the parser's, but an unclosed quote, comment, algorithm or module is no obstacle."""
    with suppress(FindingError):
        return strip_comments(source)
    text = _QUOTES.sub(lambda found: _LONE_QUOTE if found[1] else found[0], source.text.replace("\r", "\n"))
    for closers in range(3):
        with suppress(FindingError):
            plain = strip_comments(Source(source.name, text + "\n*)" * closers + "\n===="))
            comments = (source.span(each.start, min(each.end, len(text))) for each in plain.comments)
            return PlainText(plain.text[: len(text)], tuple(comments))
    return PlainText(blank(source.text))


def tokenize(code: str) -> list[Token]:
    tokens = [Token(found[0], found.start()) for found in _TOKEN.finditer(code)]
    for first, second in pairwise(tokens):
        first.after, second.before = second, first
    pairing = _Pairing()
    for token in tokens:
        pairing.add(token)
    pairing.close_to(NOTHING, tokens[-1] if tokens else NOTHING)
    return tokens


class _Pairing:
    """A bracket that is left open ends with its statement, and a block with its process."""

    def __init__(self) -> None:
        self.open = NOTHING
        self.in_algorithm = False
        self.quantifiers: list[Token] = []
        """Those that still wait for their colon."""

    def add(self, token: Token) -> None:
        text = token.text
        token.is_label = token.is_word and token.after.text == ":" and self._takes_label()
        token.is_block = text == "{" and self.in_algorithm and self._takes_block(token.before)
        if text in ("(*", "*)"):
            self.in_algorithm = text == "(*"
            self.close_to(NOTHING, token.before)
        elif text in SECTIONS and self.in_algorithm:
            outermost = self._enclosing(lambda bracket: not bracket.parent and bracket.is_block)
            self.close_to(outermost, token.before)
        elif token.is_label or token.is_block or (text == ";" and self.open.before.text != "with"):
            self.close_to(self._enclosing(lambda bracket: bracket.is_block), token.before)
            self.quantifiers.clear()
        elif text == "==":
            self.close_to(self._enclosing(lambda each: each.is_block or each.text == "LET"), token.before)
        elif wanted := _OPENER_OF.get(text):
            opener = self._enclosing(lambda bracket: bracket.is_block or bracket.text == wanted)
            if opener.text == wanted:
                self.close_to(opener, token.before)
                self.close_to(opener.parent, token)
        elif text in QUANTIFIERS:
            self.quantifiers.append(token)
        elif text == ":" and self._awaits_colon():
            self.quantifiers.pop()
        token.parent = self.open
        if token.is_opener:
            self.open = token

    def close_to(self, outer: Token, last: Token) -> None:
        while self.open is not outer:
            self.open.closer, self.open = last, self.open.parent

    def _enclosing(self, is_wanted: Callable[[Token], bool]) -> Token:
        bracket = self.open
        while bracket and not is_wanted(bracket):
            bracket = bracket.parent
        return bracket

    def _awaits_colon(self) -> bool:
        return bool(self.quantifiers) and self.quantifiers[-1].parent is self.open

    def _takes_label(self) -> bool:
        in_statement = self.open.is_block or self.open.text in ("", "(")
        return self.in_algorithm and in_statement and not self._awaits_colon()

    def _takes_block(self, before: Token) -> bool:
        ends_value = before.is_string or before.text[-1:].isalnum() or before.text in ("]", ">>", "}", ")")
        is_operator = before.text in _BEFORE_VALUE or before.text.startswith("\\")
        ends_declarations = before.text == "," and self.open.is_block
        return before.precedes_statement or ends_declarations or (ends_value and not is_operator)
