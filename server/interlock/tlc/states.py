"""Reads the states that TLC prints, under the user's own names."""

import re
from functools import cache

from interlock.core import FindingError
from interlock.pluscal import parse_expression
from interlock.pluscal.config import MODEL_VALUE
from interlock.pluscal.expressions import Apply, Literal, Name, substitute, walk
from interlock.semantics import ExpressionError, Machine, State, Value
from interlock.semantics.operators import index
from interlock.tlc.renames import Renames
from interlock.tlc.strings import decoded

_VARIABLE = re.compile(r"^(?:/\\ )?(\w+) = ", re.MULTILINE)


def read_states(machine: Machine, renames: Renames, texts: tuple[str, ...]) -> tuple[State, ...]:
    """Empty if any of them cannot be read."""

    @cache
    def value(text: str) -> Value:
        expr = parse_expression(decoded(text))
        if expr is None:
            raise ExpressionError(text)
        names = (part for part in walk(expr) if isinstance(part, Name) and part.name.isidentifier())
        models = {
            name.name: Apply(name.span, MODEL_VALUE, (Literal(name.span, name.name),)) for name in names
        }
        return machine.evaluator.value(substitute(expr, models), machine.evaluator.scope(()))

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

    procedures = machine.protocol.algorithm.procedures
    try:
        return tuple(map(state, texts))
    except (ExpressionError, FindingError, KeyError):
        return ()
