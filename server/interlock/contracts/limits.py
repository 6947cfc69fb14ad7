"""Refuses an expression that could exhaust the process. The library bounds only depth and iterations."""

import re

from interlock.contracts.complaints import ExpressionError
from interlock.contracts.tokens import Token, closer

MAX_LENGTH = 4000
LOOPS = ("all", "exists", "exists_one", "filter", "map", "optMap", "optFlatMap")

_MAX_GROWTH = 10_000
_MULTIPLYING = ("replace", "join", "quote")
"""Each can make a string many times longer, with no loop."""
_UNFIT = re.compile("[\0\ud800-\udfff]")


def check_limits(text: str, tokens: list[Token]) -> None:
    if len(text) > MAX_LENGTH:
        raise ExpressionError(f"an expression may have {MAX_LENGTH:,} characters at most", 0, len(text))
    if unfit := _UNFIT.search(text):
        raise ExpressionError("an expression cannot hold this character", *unfit.span())
    growth = 1
    for index, token in enumerate(tokens[:-2]):
        if token.kind != "member" or tokens[index + 1].text != "(":
            continue
        if token.text in _MULTIPLYING:
            raise ExpressionError(f"there is no function {token.text}", token.start, token.end)
        if token.text in LOOPS:
            # Each use of a loop's variable can copy its value, and the next loop can copy those copies.
            inside = tokens[index + 2 : closer(tokens, index + 1)]
            item = next((each.text for each in inside if each.kind == "name"), "")
            growth *= max(1, sum(each.text == item for each in inside) - 1)
            if growth > _MAX_GROWTH:
                message = "these loops could build too large a value; split the expression"
                raise ExpressionError(message, token.start, token.end)
