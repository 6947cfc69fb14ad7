"""The operators that take values and give a value. Each fails where TLC's does."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import combinations, product
from math import prod
from typing import Any, TypeVar

from interlock.semantics.errors import UndefinedError, UnsupportedError
from interlock.semantics.kinds import equal as equal
from interlock.semantics.kinds import require_alike, set_of
from interlock.semantics.values import (
    FALSE,
    TRUE,
    UNSET,
    Bool,
    Function,
    ModelValue,
    Value,
    brief,
    function,
    is_plain,
    kind,
    show,
    truth,
)

LARGEST_SET = 100_000

_Item = TypeVar("_Item")

# For what Python would have allowed.
_ADVICE: dict[tuple[type, str], str] = {
    (str, "TRUE or FALSE"): 'compare it, as in msg # ""',
    (int, "TRUE or FALSE"): "compare it, as in n > 0",
    (tuple, "TRUE or FALSE"): "test its length, as in Len(items) > 0",
    (str, "a number"): "strings are joined with \\o, and a count starts as 0",
    (tuple, "a number"): "sequences are joined with \\o, and Append(items, x) adds one entry",
    (tuple, "a set"): "to search it, write \\E i \\in DOMAIN items : items[i] = x",
    (frozenset, "a sequence"): "a set's size is Cardinality(items), and items \\cup {x} adds to it",
    (str, "a set"): 'a set is written {"a"}, and a record [label |-> "a"]',
    (str, "a record, function or sequence"): 'only a record, such as [label |-> "a"], has fields',
}


def _wrong(value: Value, wanted: str) -> UndefinedError:
    if value == UNSET:
        advice = "give it a first value, as in variables n = 0;"
        return UndefinedError(f"this variable has no value yet, but {wanted} is needed; {advice}")
    advice = _ADVICE.get((type(value), wanted), "")
    reason = f"{brief(value)} is {kind(value)}, but {wanted} is needed"
    return UndefinedError(f"{reason}; {advice}" if advice else reason)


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


def any_of(items: Iterable[_Item], test: Callable[[_Item], bool]) -> bool:
    """`any`, over items that TLC takes in an order of its own: it may stop before one that fails, or not."""
    found, failure = False, None
    for item in items:
        try:
            found = test(item) or found
        except UndefinedError as error:
            failure = failure or error
    if failure and found:
        raise UnsupportedError("a test that has a value for only some members of a set", failure.span)
    if failure:
        raise failure
    return found


def index(table: Value, key: Value) -> Value:
    if isinstance(table, tuple) and isinstance(key, int) and 1 <= key <= len(table):
        return table[key - 1]  # type: ignore[no-any-return]
    if key not in (entries := as_table(table)):
        is_early = isinstance(table, tuple) and isinstance(key, int) and key < 1
        hint = ": a sequence begins at 1, and ends at its Len" if is_early else ""
        raise UndefinedError(f"{brief(table)} has no entry {brief(key)}{hint}")
    return entries[key]


def updated(base: Value, path: Sequence[Value], replacement: Callable[[Value], Value]) -> Value:
    """`[base EXCEPT ![k1][k2] = ...]`, which changes nothing if a key is absent."""
    if not path:
        return replacement(base)
    table, key = as_table(base), path[0]
    if key in table:
        return function({**table, key: updated(table[key], path[1:], replacement)})
    require_alike([key, *(table or (1,))])
    return base


def _fits(number: int) -> int:
    if not -(2**31) <= number < 2**31:
        raise UndefinedError(f"the result is too large: numbers go up to {2**31 - 1:,}")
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
        raise UndefinedError("the sequence is empty, so it has no Head or Tail")
    return sequence


def _length(value: Value) -> int:
    return len(_plain(value) if isinstance(value, str) else as_sequence(value))


def _plain(text: str) -> str:
    if not is_plain(text):
        raise UnsupportedError("the characters of a string that is not plain ASCII")
    return text


def _concatenate(left: Value, right: Value) -> Value:
    if isinstance(left, str) and isinstance(right, str):
        _require_small(len(left) + len(right))
        return left + right
    _require_small(len(joined := as_sequence(left) + as_sequence(right)))
    return joined


def _subsequence(value: Value, start: Value, end: Value) -> Value:
    sequence = _plain(value) if isinstance(value, str) else as_sequence(value)
    first, last = as_int(start), as_int(end)
    if first <= last and (first < 1 or last > len(sequence)):
        raise UndefinedError(f"{brief(value)} has no entries {first} to {last}")
    return sequence[first - 1 : last] if first <= last else sequence[:0]


def _to_string(value: Value) -> Value:
    if isinstance(value, tuple | frozenset | Function):
        raise UnsupportedError(f"ToString of {kind(value)}")
    return show(_plain(value) if isinstance(value, str) else value)


def _merged(*tables: Value) -> Value:
    entries = {key: value for table in reversed(tables) for key, value in as_table(table).items()}
    require_alike(entries)
    return function(entries)


def _assert(condition: Value, _: Value) -> Value:
    if not as_bool(condition):
        raise UnsupportedError("an Assert that fails")
    return TRUE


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
    "finite_set_literal": lambda *members: set_of(members),
    "cup": lambda a, b: set_of(as_set(a) | as_set(b)),
    "union": lambda sets: set_of(member for members in as_set(sets) for member in as_set(members)),
    "powerset": _subsets,
    "times": _tuples,
    "tuple_literal": lambda *items: items,
    "circ": _concatenate,
    "record_literal": lambda *parts: Function(dict(zip(parts[::2], parts[1::2], strict=True))),
    "set_of_records": lambda *parts: _functions(parts[::2], parts[1::2]),
    "set_of_functions": lambda keys, values: _functions(list(as_set(keys)), [values] * len(as_set(keys))),
    "domain": lambda table: frozenset(as_table(table)),
    "map_to": lambda key, value: function({key: value}),
    "compose": _merged,
    "model_value": ModelValue,
}

NAMED: Mapping[str, Operator] = {
    "Len": _length,
    "Append": lambda sequence, item: (*as_sequence(sequence), item),
    "Head": lambda sequence: _nonempty(sequence)[0],
    "Tail": lambda sequence: _nonempty(sequence)[1:],
    "SubSeq": _subsequence,
    "Cardinality": lambda members: len(as_set(members)),
    "IsFiniteSet": lambda members: truth(as_set(members) is not None),
    "ToString": _to_string,
    "Assert": _assert,
    "TLCEval": lambda value: value,
    "Print": lambda _, value: value,
    "PrintT": lambda _: TRUE,
}
