"""Tests membership by a set's form, as TLC does, so that the set may be huge or infinite."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from interlock.pluscal.expressions import Apply, Binder, Bound, Call, Expr, Name
from interlock.semantics import kinds
from interlock.semantics.errors import ExpressionError, UnsupportedError
from interlock.semantics.operators import any_of, as_int, as_set, as_table
from interlock.semantics.values import Function, ModelValue, Value, brief, ordered

if TYPE_CHECKING:
    from interlock.semantics.evaluator import Evaluator, Scope

Members = frozenset[Value] | Callable[[Value], bool]
"""A set, or a test for one that has not been listed."""


def has(members: Members, value: Value) -> bool:
    return kinds.contains(members, value) if isinstance(members, frozenset) else members(value)


def members_of(evaluator: Evaluator, whole: Expr, outer: Scope) -> Members:
    expr, scope = evaluator.resolved(whole, outer)

    def of(part: Expr) -> Members:
        return members_of(evaluator, part, scope)

    try:
        match expr:
            case Apply(form="cup" | "cap" | "setminus" as form, arguments=(left, right)):
                return combined(form, of(left), of(right))
            case Binder(form="set_filter", bounds=(Bound(domain=domain) as bound,), body=body) if domain:
                base = of(domain)
                if not isinstance(base, frozenset | _Interval):
                    return lambda v: has(base, v) and evaluator.holds(body, scope.matching([bound], [v]))
            case Apply(form="dots_2", arguments=ends):
                return _Interval(*(as_int(evaluator.value(end, scope)) for end in ends))
            case Apply(form="nat_number_set"):
                return _having(int, lambda v: as_int(v) >= 0, 0)
            case Apply(form="int_number_set"):
                return _having(int, lambda _: True, 0)
            case Apply(form="string_set"):
                return _having(str, lambda _: True, "")
            case Apply(form="powerset", arguments=(part,)):
                base = of(part)
                return lambda value: includes(base, as_set(value))
            case Call(operator=Name(name="Seq"), arguments=(part,)):
                base = of(part)
                return _having(tuple, lambda v: all(has(base, item) for item in as_table(v).values()), ())
            case Apply(form="times", arguments=parts):
                return _tables(dict(enumerate(map(of, parts), 1)))
            case Apply(form="set_of_functions", arguments=(keys, part)):
                return _tables(dict.fromkeys(ordered(as_set(evaluator.value(keys, scope))), of(part)))
            case Apply(form="set_of_records", arguments=parts):
                fields = (evaluator.value(field, scope) for field in parts[::2])
                return _tables(dict(zip(fields, map(of, parts[1::2]), strict=True)))
        return as_set(evaluator.value(expr, scope))
    except ExpressionError as error:
        error.span = error.span or expr.span
        raise


def combined(form: str, left: Members, right: Members) -> Members:
    """`cup`, `cap` or `setminus`."""
    if form != "cup" and isinstance(left, frozenset):
        return frozenset(item for item in ordered(left) if has(right, item) == (form == "cap"))
    if form != "cup":
        return lambda value: has(left, value) and has(right, value) == (form == "cap")
    if isinstance(left, frozenset) and isinstance(right, frozenset):
        return kinds.set_of(left | right)
    return lambda value: has(left, value) or has(right, value)


def includes(members: Members, values: frozenset[Value]) -> bool:
    return (isinstance(members, frozenset) and values <= members) or _all_in(
        [(members, value) for value in ordered(values)]
    )


class _Interval:
    def __init__(self, low: int, high: int) -> None:
        self.numbers = range(low, high + 1)

    def __call__(self, value: Value) -> bool:
        if isinstance(value, int):
            return value in self.numbers
        return bool(self.numbers) and kinds.equal(value, self.numbers[0])


def _having(wanted: type, test: Callable[[Value], bool], example: Value) -> Members:
    """A value of another kind is no member, or is an error, just as when compared with an example."""

    def is_member(value: Value) -> bool:
        if isinstance(value, wanted):
            return test(value)
        if isinstance(value, Function | str) and wanted is tuple:
            raise UnsupportedError(f"a test of whether {brief(value)} is a sequence")
        return kinds.equal(value, example)

    return is_member


def _tables(entries: Mapping[Value, Members]) -> Members:
    def is_member(value: Value) -> bool:
        if isinstance(value, ModelValue):
            return kinds.equal(value, ())
        table = as_table(value)
        kinds.require_alike([*table, *entries])
        return table.keys() == entries.keys() and _all_in([(entries[key], table[key]) for key in entries])

    return is_member


def _all_in(pairs: list[tuple[Members, Value]]) -> bool:
    return not any_of(pairs, lambda pair: not has(*pair))
