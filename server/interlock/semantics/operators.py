"""The operators that take values and give a value. Each fails where TLC's does."""

from collections.abc import Callable, Mapping, Sequence
from itertools import combinations, product
from math import prod
from typing import Any

from interlock.semantics.errors import UndefinedError, UnsupportedError
from interlock.semantics.values import (
    FALSE,
    TRUE,
    Bool,
    Function,
    ModelValue,
    Value,
    brief,
    function,
    kind,
    truth,
)

LARGEST_SET = 100_000


def _wrong(value: Value, wanted: str) -> UndefinedError:
    return UndefinedError(f"{brief(value)} is {kind(value)}, but {wanted} is needed")


def as_bool(value: Value) -> bool:
    if not isinstance(value, Bool):
        raise _wrong(value, "TRUE or FALSE")
    return value is TRUE


def as_int(value: Value) -> int:
    if not isinstance(value, int):
        raise _wrong(value, "a number")
    return value


def as_set(value: Value) -> frozenset[Value]:
    if not isinstance(value, frozenset):
        raise _wrong(value, "a set")
    return value


def as_sequence(value: Value) -> tuple[Value, ...]:
    if isinstance(value, str):
        raise UnsupportedError("a string used as a sequence")
    if not isinstance(value, tuple):
        raise _wrong(value, "a sequence")
    return value


def as_table(value: Value) -> Mapping[Value, Value]:
    if isinstance(value, Function):
        return value.table
    if not isinstance(value, tuple):
        raise _wrong(value, "a record, function or sequence")
    return dict(enumerate(value, 1))


def _require_comparable(left: Value, right: Value) -> None:
    kinds = {type(left), type(right)}
    if len(kinds) > 1 and ModelValue not in kinds and kinds != {tuple, Function}:
        raise UndefinedError(
            f"{brief(left)} is {kind(left)} and {brief(right)} is {kind(right)}: they cannot be compared"
        )


def equal(left: Value, right: Value) -> bool:
    _require_comparable(left, right)
    return left == right


def contains(members: Value, value: Value) -> bool:
    if value in (known := as_set(members)):
        return True
    for member in {type(member): member for member in known}.values():
        _require_comparable(value, member)
    return False


def index(table: Value, key: Value) -> Value:
    if isinstance(table, tuple) and isinstance(key, int) and 1 <= key <= len(table):
        return table[key - 1]  # type: ignore[no-any-return]
    if key not in (entries := as_table(table)):
        raise UndefinedError(f"{brief(table)} has no entry {brief(key)}")
    return entries[key]


def updated(base: Value, path: Sequence[Value], replacement: Callable[[Value], Value]) -> Value:
    """`[base EXCEPT ![k1][k2] = ...]`, which changes nothing if a key is absent."""
    if not path:
        return replacement(base)
    table, key = as_table(base), path[0]
    return function({**table, key: updated(table[key], path[1:], replacement)}) if key in table else base


def _fits(number: int) -> int:
    if not -(2**31) <= number < 2**31:
        raise UndefinedError("the result does not fit in the 32 bits of TLC's numbers")
    return number


def _require_small(size: int) -> None:
    if size > LARGEST_SET:
        raise UnsupportedError(f"a set or sequence of more than {LARGEST_SET:,} values")


def _divide(left: Value, right: Value) -> int:
    if as_int(right) == 0:
        raise UndefinedError("division by zero")
    return _fits(as_int(left) // as_int(right))


def _remainder(left: Value, right: Value) -> int:
    if as_int(right) <= 0:
        raise UndefinedError(f"% needs a positive divisor, not {right}")
    return as_int(left) % as_int(right)


def _power(left: Value, right: Value) -> int:
    base, exponent = as_int(left), as_int(right)
    if exponent < 0 or base == exponent == 0:
        raise UndefinedError(f"{base}^{exponent} is not defined")
    return _fits(base ** (exponent if abs(base) <= 1 else min(exponent, 33)))


def _interval(low: Value, high: Value) -> Value:
    _require_small(as_int(high) - as_int(low))
    return frozenset(range(as_int(low), as_int(high) + 1))


def _tuples(*sets: Value) -> frozenset[tuple[Value, ...]]:
    _require_small(prod(len(as_set(members)) for members in sets))
    return frozenset(product(*map(as_set, sets)))


def _functions(keys: Sequence[Value], ranges: Sequence[Value]) -> Value:
    return frozenset(function(dict(zip(keys, values, strict=True))) for values in _tuples(*ranges))


def _subsets(members: Value) -> Value:
    known = as_set(members)
    _require_small(2 ** len(known))
    return frozenset(frozenset(some) for size in range(len(known) + 1) for some in combinations(known, size))


def _nonempty(value: Value) -> tuple[Value, ...]:
    if not (sequence := as_sequence(value)):
        raise UndefinedError("the sequence is empty, so it has no head or tail")
    return sequence


def _concatenate(left: Value, right: Value) -> Value:
    if isinstance(left, str) and isinstance(right, str):
        _require_small(len(left) + len(right))
        return left + right
    _require_small(len(joined := as_sequence(left) + as_sequence(right)))
    return joined


def _subsequence(value: Value, start: Value, end: Value) -> Value:
    sequence, first, last = as_sequence(value), as_int(start), as_int(end)
    if first <= last and (first < 1 or last > len(sequence)):
        raise UndefinedError(f"{brief(value)} has no entries {first} to {last}")
    return sequence[first - 1 : last] if first <= last else ()


def _to_string(value: Value) -> Value:
    if not isinstance(value, int):
        raise UnsupportedError("ToString of anything but a number")
    return str(value)


Operator = Callable[..., Any]

NOTATION: Mapping[str, Operator] = {
    "eq": lambda a, b: truth(equal(a, b)),
    "neq": lambda a, b: truth(not equal(a, b)),
    "lnot": lambda a: truth(not as_bool(a)),
    "iff": lambda a, b: truth(as_bool(a) == as_bool(b)),
    "equiv": lambda a, b: truth(as_bool(a) == as_bool(b)),
    "lt": lambda a, b: truth(as_int(a) < as_int(b)),
    "gt": lambda a, b: truth(as_int(a) > as_int(b)),
    "leq": lambda a, b: truth(as_int(a) <= as_int(b)),
    "geq": lambda a, b: truth(as_int(a) >= as_int(b)),
    "plus": lambda a, b: _fits(as_int(a) + as_int(b)),
    "minus": lambda a, b: _fits(as_int(a) - as_int(b)),
    "mul": lambda a, b: _fits(as_int(a) * as_int(b)),
    "negative": lambda a: _fits(-as_int(a)),
    "div": _divide,
    "mod": _remainder,
    "pow": _power,
    "dots_2": _interval,
    "boolean_set": lambda: frozenset((TRUE, FALSE)),
    "finite_set_literal": lambda *members: frozenset(members),
    "cup": lambda a, b: as_set(a) | as_set(b),
    "union": lambda sets: frozenset().union(*map(as_set, as_set(sets))),
    "powerset": _subsets,
    "times": _tuples,
    "tuple_literal": lambda *items: items,
    "circ": _concatenate,
    "record_literal": lambda *parts: Function(dict(zip(parts[::2], parts[1::2], strict=True))),
    "set_of_records": lambda *parts: _functions(parts[::2], parts[1::2]),
    "set_of_functions": lambda keys, values: _functions(list(as_set(keys)), [values] * len(as_set(keys))),
    "domain": lambda table: frozenset(as_table(table)),
    "map_to": lambda key, value: function({key: value}),
    "compose": lambda *tables: function(
        {k: v for table in reversed(tables) for k, v in as_table(table).items()}
    ),
    "model_value": ModelValue,
}

NAMED: Mapping[str, Operator] = {
    "Len": lambda sequence: len(as_sequence(sequence)),
    "Append": lambda sequence, item: (*as_sequence(sequence), item),
    "Head": lambda sequence: _nonempty(sequence)[0],
    "Tail": lambda sequence: _nonempty(sequence)[1:],
    "SubSeq": _subsequence,
    "Cardinality": lambda members: len(as_set(members)),
    "IsFiniteSet": lambda members: truth(as_set(members) is not None),
    "ToString": _to_string,
    "TLCEval": lambda value: value,
    "Print": lambda _, value: value,
    "PrintT": lambda _: TRUE,
}
