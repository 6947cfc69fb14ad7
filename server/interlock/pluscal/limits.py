"""Refuses text that would crash or stall the grammar's scanner, which is C code in our own process.

The scanner keeps every open bulleted list and proof in a buffer of 1 KB, and writes past its end.
It also walks back to the start of the line for each token.
"""

import re
from collections.abc import Callable

from interlock.core import MAX_NESTING, Code, Finding, FindingError, Span

_LONGEST_LINE = 20_000
_LONG_LINE = re.compile(r"^.{1000,}", re.MULTILINE)
_BRACKET = re.compile(r"([(\[{]|<<)|[)\]}]|>>")
_JUNCTION = re.compile(r"/\\|\\/")
_PROOF_STEP = re.compile(r"<(\d+)>|<[+*]>")
# What surely ends a value, so that a /\ after it joins two. A word in capitals may be a keyword.
_VALUE_END = re.compile(
    r"""(?:[)}"']|>>|[\w)}"\]]\]|(?<![\w\\])(?!(?:await|when|assert|print|if|elsif|while)\b)
    (?:TRUE|FALSE|STRING|BOOLEAN|(?![A-Z]+\b|[WS]F_)\w+))\Z""",
    re.VERBOSE,
)


def too_deep(span: Span) -> FindingError:
    message = f"this is nested more than {MAX_NESTING} levels deep"
    return FindingError(Finding(Code.TOO_LARGE, message, span, "split it into smaller parts"))


def refuse_oversized(code: str, span: Callable[[int, int], Span]) -> None:
    """`code` has no comments, and nothing in its strings. `span` maps a range of it to the source."""
    effort = 0
    for line in _LONG_LINE.finditer(code):
        effort += len(line.group().rstrip()) ** 2
        if effort > _LONGEST_LINE**2:
            place = span(line.start(), line.start() + 1)
            raise FindingError(
                Finding(Code.TOO_LARGE, "this line is too long", place, "break it into several")
            )
    depth = 0
    for bracket in _BRACKET.finditer(code):
        depth = depth + 1 if bracket[1] else max(depth - 1, 0)
        if depth > MAX_NESTING:
            raise too_deep(span(*bracket.span()))
    levels: set[str | int] = set()
    for step in _PROOF_STEP.finditer(code):
        levels.add(step[1] or step.start())
        if len(levels) > MAX_NESTING // 2:
            raise too_deep(span(*step.span()))
    if junction := _overflow(code, _may_be_bullet):
        raise too_deep(span(*junction.span()))


def is_safe_to_recover(code: str) -> bool:
    """Whether the parser may go on past an error. It then skips tokens, so any /\\ can become a bullet."""
    return code.count("algorithm") <= 1 and not _overflow(code, lambda _: True)


def _may_be_bullet(junction: re.Match[str]) -> bool:
    before = junction.string[max(0, junction.start() - 200) : junction.start()].rstrip()
    return not _VALUE_END.search(before, max(0, len(before) - 60))


def _overflow(code: str, is_bullet: Callable[[re.Match[str]], bool]) -> re.Match[str] | None:
    """The first bullet that may be inside too many lists. Each list is further right than the last."""
    columns: list[int] = []
    for junction in _JUNCTION.finditer(code):
        column = junction.start() - code.rfind("\n", 0, junction.start())
        while columns and columns[-1] > column:
            columns.pop()
        if columns[-1:] != [column] and is_bullet(junction):
            columns.append(column)
            if len(columns) > MAX_NESTING:
                return junction
    return None
