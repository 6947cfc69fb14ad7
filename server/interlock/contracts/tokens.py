"""The words of a CEL expression, even a half-typed one. The library parses, but shows no tree."""

import re
from typing import NamedTuple

_TOKEN = re.compile(
    r"""//[^\r\n]*
    | (?P<string> [bB]?[rR] (?P<raw>'''|\"\"\"|'|") .*? (?:(?P=raw)|\Z)
                | [bB]? (?P<quote>'''|\"\"\"|'|") (?:\\.?|[^\\])*? (?:(?P=quote)|\Z) )
    | (?P<name> [A-Za-z_]\w* )
    | (?P<sign> \.?\d[\w.]* | `[^`]*` | [=!<>]= | && | \|\| | \.\? | \S )""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


class Token(NamedTuple):
    kind: str
    """`string`, `name`, `member` (a name after a dot) or `sign` (anything else)."""
    text: str
    start: int
    end: int


def tokens_of(text: str) -> list[Token]:
    tokens: list[Token] = []
    for match in _TOKEN.finditer(text):
        if kind := match.lastgroup:
            is_member = kind == "name" and bool(tokens) and tokens[-1].text in (".", ".?")
            tokens.append(Token("member" if is_member else kind, match[0], *match.span()))
    return tokens


def closer(tokens: list[Token], opener: int) -> int:
    """The index of the bracket that closes this one, or else the number of tokens."""
    depth = 0
    for index in range(opener, len(tokens)):
        depth += (tokens[index].text in _CLOSERS) - (tokens[index].text in _CLOSERS.values())
        if depth == 0:
            return index
    return len(tokens)
