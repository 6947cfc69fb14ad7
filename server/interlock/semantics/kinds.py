"""Which values TLC can compare. It fails on two of different kinds, also deep inside a collection."""

from collections.abc import Collection, Hashable, Iterable, Iterator

from interlock.semantics.errors import UndefinedError, UnsupportedError
from interlock.semantics.values import Bool, Function, ModelValue, Value, brief, kind

_SIMPLE = frozenset((int, str, Bool))


def equal(left: Value, right: Value) -> bool:
    if left == right:
        return True
    if type(left) is not type(right) or type(left) not in _SIMPLE:
        _require_comparable(left, right)
        require_alike((left, right))
    return False


def contains(members: frozenset[Value], value: Value) -> bool:
    if value in members:
        return True
    if type(value) not in _SIMPLE or set(map(type, members)) != {type(value)}:
        for member in {_family(member): member for member in members}.values():
            _require_comparable(value, member)
        require_alike((value, *members))
    return False


def set_of(values: Iterable[Value]) -> frozenset[Value]:
    require_alike(members := frozenset(values))
    return members


def require_alike(values: Collection[Value]) -> None:
    """Whether TLC meets a difference of kind among these depends on the order in which it compares."""
    types = set(map(type, values))
    if len(values) < 2 or (len(types) == 1 and types <= _SIMPLE):
        return
    seen: dict[Hashable, Hashable] = {}
    for value in values:
        for place, family in _families(value, ()):
            if seen.setdefault(place, family) != family:
                raise UnsupportedError("values of different kinds in one set or comparison")


def _require_comparable(left: Value, right: Value) -> None:
    if len({_family(left), _family(right)} - {None}) > 1:
        raise UndefinedError(
            f"{brief(left)} is {kind(left)} and {brief(right)} is {kind(right)}: they cannot be compared"
            "; start each variable with a value of the kind that it will hold"
        )


def _family(value: Value) -> Hashable:
    """None for a model value that fits any kind. TLC takes one such as `a_1` to be of the kind `a`."""
    if isinstance(value, ModelValue):
        return value.name[0] if len(value.name) > 2 and value.name[1] == "_" else None
    return "Function" if isinstance(value, tuple) else type(value).__name__


def _families(value: Value, place: Hashable) -> Iterator[tuple[Hashable, Hashable]]:
    """The family of each part of a value. TLC compares only parts that are in the same place."""
    if family := _family(value):
        yield place, family
    if isinstance(value, frozenset):
        for member in value:
            yield from _families(member, (place, "member"))
    elif isinstance(value, tuple) and value:
        yield (place, "key"), _family(1)
        for index, item in enumerate(value):
            yield from _families(item, (place, len(value), index))
    elif isinstance(value, Function):
        for key, item in value.table.items():
            yield from _families(key, (place, "key"))
            yield from _families(item, (place, len(value.table), key))
