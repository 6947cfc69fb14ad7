"""Finds the user's line for a place that one of the tools names."""

import re
from collections.abc import Iterator

from interlock.core import Span
from interlock.pluscal.expressions import Expr, walk
from interlock.protocol import steps
from interlock.tlc.private_copy import PrivateCopy
from interlock.tlc.strings import decoded

_PLACE = re.compile(
    r"[Ll]ine (\d+),\s+col(?:umn)? (\d+)"
    r"(?:\s+to\s+line (\d+),\s+col(?:umn)? (\d+)(?: (?:in|of module) (\w+))?)?"
)
_DEFINITION = re.compile(r"^(\w+)(?:\(.*?\))? *==", re.MULTILINE)
_ADDED_BY_TRANSLATOR = re.compile(r"\[self\]|[\s()']")


def first_place(copy: PrivateCopy, text: str) -> Span | None:
    return next(_places(copy, text), None)


def last_place(copy: PrivateCopy, text: str) -> Span | None:
    """TLC lists nested expressions from the outside in, so the last is the most exact."""
    return next(reversed(list(_places(copy, text))), None)


def without_places(text: str) -> str:
    """Their numbers are the private copy's, and would mislead."""
    return re.sub(rf"[ \t]*(?:\b(?:at|in) +)?{_PLACE.pattern}", "", text)


def _places(copy: PrivateCopy, text: str) -> Iterator[Span]:
    for line, column, end_line, end_column, module in _PLACE.findall(text):
        if module in ("", "Protocol"):
            start = copy.offset(int(line), int(column))
            end = copy.offset(int(end_line or line), int(end_column or column)) + 1
            if span := copy.in_source(start, end) or _in_algorithm(copy, start, end):
                yield span


def _in_algorithm(copy: PrivateCopy, start: int, end: int) -> Span | None:
    """For a place in the translation: the same expression in what it was made from, or else all of that."""
    names = _DEFINITION.findall(copy.source.text, 0, end)
    if not names:
        return None
    whole, parts = _origin(copy, names[-1])
    wanted = _essence(copy, decoded(copy.source.text[start:end]))
    for site, expr in parts:
        for part in walk(expr):
            if _ADDED_BY_TRANSLATOR.sub("", part.span.text) == wanted:
                return part.span if site.contains(part.span) else site
    return whole


def _essence(copy: PrivateCopy, text: str) -> str:
    return _ADDED_BY_TRANSLATOR.sub(
        "", re.sub(r"\w+", lambda word: copy.renames.original(word.group())[0], text)
    )


def _origin(copy: PrivateCopy, definition: str) -> tuple[Span | None, list[tuple[Span, Expr]]]:
    """What a definition of the translation was made from, and the expressions there."""
    protocol, algorithm = copy.protocol, copy.protocol.algorithm
    if definition == "Init":
        variables = algorithm.variables + tuple(
            v for process in algorithm.processes for v in process.variables
        )
        return algorithm.declarations or algorithm.header, [(v.span, v.value) for v in variables if v.value]
    for own in algorithm.definitions:
        if own.name.name == definition:
            return own.name.span, [(own.span, own.body)]
    for role in protocol.roles:
        for label, step in role.steps.items():
            if copy.renames.label(role, label) == definition:
                nodes = (node for node in step.nodes if not isinstance(node, steps.Jump))
                return step.span, [(node.site, expr) for node in nodes for expr in steps.expressions(node)]
    return None, []
