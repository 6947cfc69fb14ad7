"""Finds the user's line for a place that one of the tools names."""

import re
from collections.abc import Iterator

from interlock.core import Span
from interlock.pluscal.expressions import Expr, walk
from interlock.pluscal.plain import without_strings
from interlock.protocol import steps
from interlock.tlc import checks
from interlock.tlc.private_copy import PrivateCopy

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


def named_place(copy: PrivateCopy, text: str) -> Span | None:
    """For a complaint with no position: the invariant that it names, or the number that it ends with."""
    for name, invariant in checks.invariants(copy.protocol).items():
        if re.search(rf"{name}\b", text):
            return invariant.formula.span
    module, number = copy.protocol.module, re.search(r"\n(\d+\.\d+|\d{10,})$", text)
    found = number and re.search(rf"\b{re.escape(number[1])}\b", without_strings(module.plain.text))
    return module.source.span(*found.span()) if found else None


def without_places(text: str) -> str:
    """Their numbers are the private copy's, and would mislead."""
    return re.sub(rf"[ \t]*(?:\b(?:at|in) +)?{_PLACE.pattern}| (?:starting around|at) line \d+", "", text)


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
    wanted = _essence(copy, copy.source.text[start:end])
    for site, expr in parts:
        for part in walk(expr):
            if _ADDED_BY_TRANSLATOR.sub("", part.span.text) == wanted:
                return part.span if site.contains(part.span) else site
    return whole


def _essence(copy: PrivateCopy, text: str) -> str:
    strings = {alias: string for string, alias in copy.aliases.items()}
    own = re.sub(r"\w+", lambda word: strings.get(word[0]) or copy.renames.original(word[0])[0], text)
    return _ADDED_BY_TRANSLATOR.sub("", own)


def _origin(copy: PrivateCopy, definition: str) -> tuple[Span | None, list[tuple[Span, Expr]]]:
    """What a definition of the translation was made from, and the expressions there."""
    protocol, algorithm = copy.protocol, copy.protocol.algorithm
    if definition == "Init":
        variables = algorithm.variables + tuple(
            v for process in algorithm.processes for v in process.variables
        )
        return algorithm.declarations, [(v.span, v.value) for v in variables if v.value]
    if formula := checks.formulas(protocol).get(definition):
        return formula.span, [(formula.span, formula)]
    for own in algorithm.definitions:
        if own.name.name == definition:
            return own.name.span, [(own.span, own.body)]
    for role in protocol.roles:
        for label, step in role.steps.items():
            if copy.renames.step(role, label) == definition:
                nodes = (node for node in step.nodes if not isinstance(node, steps.Jump))
                return step.span, [(node.site, expr) for node in nodes for expr in steps.expressions(node)]
    return None, []
