"""Reads the states that TLC prints, under the user's own names."""

import re
from functools import cache

from interlock.core import FindingError
from interlock.pluscal import parse_expression
from interlock.pluscal.expressions import Apply, Expr, Literal, Name
from interlock.pluscal.plain import STRING
from interlock.semantics import ExpressionError, Machine, State, Value
from interlock.semantics.operators import NOTATION, index
from interlock.semantics.values import Function, ModelValue, truth
from interlock.tlc.renames import Renames
from interlock.tlc.strings import decoded

_VARIABLE = re.compile(r"^(?:/\\ )?(\w+) = ", re.MULTILINE)
_NOT_TLA = re.compile(rf"{STRING.pattern}|(?P<field>\w+ \|->)|(?P<least>-{2**31})")


def read_states(machine: Machine, renames: Renames, texts: tuple[str, ...]) -> tuple[State, ...]:
    """Empty if any of them cannot be read."""
    value = cache(_read_value)
    procedures = machine.protocol.algorithm.procedures

    def state(text: str) -> State:
        _, *parts = _VARIABLE.split(text)
        printed = {renames.original(name): text for name, text in zip(parts[::2], parts[1::2], strict=True)}
        values = []
        for slot in machine.layout.slots:
            if slot.agent is None:
                values.append(value(printed[slot.name, ""]))
                continue
            process = machine.protocol.role_of[slot.agent].process
            is_own = slot.variable in process.variables
            callers = (p.name.name for p in procedures if slot.variable in p.parameters + p.variables)
            owner = process.name.name if is_own else next(callers, "")
            whole = value(printed.get((slot.name, owner)) or printed[slot.name, ""])
            own = whole if is_own and not process.is_set else index(whole, slot.agent)
            values.append(own if slot.variable else renames.original(str(own))[0])
        return tuple(values)

    try:
        return tuple(map(state, texts))
    except (ExpressionError, FindingError, KeyError):
        return ()


def _read_value(text: str) -> Value:
    expr = parse_expression(_NOT_TLA.sub(_mended, decoded(text)))
    if expr is None:
        raise ExpressionError(text)
    return _value(expr)


def _mended(found: re.Match[str]) -> str:
    """TLC prints fields that are keywords, such as `[OTHER |-> 1]`, and a number that is too long to read."""
    return f"_{found[0]}" if found["field"] else f"(-{2**31 - 1} - 1)" if found["least"] else found[0]


def _value(expr: Expr) -> Value:
    match expr:
        case Literal(value=value):
            return truth(value) if isinstance(value, bool) else value
        case Name():
            return ModelValue(expr.name)
        case Apply(form="record_literal", arguments=parts):
            fields = (field.span.text.removeprefix("_") for field in parts[::2])
            return Function(dict(zip(fields, map(_value, parts[1::2]), strict=True)))
        case Apply(form="finite_set_literal"):
            return frozenset(map(_value, expr.arguments))
        case Apply() if expr.form in NOTATION:
            return NOTATION[expr.form](*map(_value, expr.arguments))  # type: ignore[no-any-return]
    raise ExpressionError(expr.span.text)
