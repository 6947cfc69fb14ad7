"""A state as one integer: a field for each slot, holding the number that its value was given."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import TypeVar

from interlock.core import MAX_NESTING
from interlock.explorer.footprints import members
from interlock.semantics import State, UnsupportedError, Value
from interlock.semantics.values import Function

Packed = int
_Result = TypeVar("_Result")
_BYTES_PER_ENTRY = 120


class FieldFullError(Exception):
    """A slot has had more values than its field can number. The search starts again with wider fields."""


def with_wide_enough_fields(search: Callable[[int], _Result]) -> _Result:
    """Narrow fields make small states, so they are tried first. Memory runs out before 32 bits do."""
    for bits in (8, 16):
        with suppress(FieldFullError):
            return search(bits)
    return search(32)


class Packing:
    def __init__(self, slots: int, bits: int) -> None:
        self.bits = bits
        self.field = (1 << bits) - 1
        self.values: list[list[Value]] = [[] for _ in range(slots)]
        self.numbers: list[dict[Value, int]] = [{} for _ in range(slots)]
        self.bytes_kept = 0
        self._depths: dict[int, int] = {}

    def mask(self, slots: int) -> int:
        return sum(self.field << slot * self.bits for slot in members(slots))

    def put(self, slot: int, value: Value) -> Packed:
        """The value in its field, and zeros elsewhere."""
        number = self.numbers[slot].get(value)
        if number is None:
            if (number := len(self.values[slot])) > self.field:
                raise FieldFullError
            self.numbers[slot][value] = number
            self.values[slot].append(value)
            self.bytes_kept += _BYTES_PER_ENTRY
            self._weigh(value)
        return number << slot * self.bits

    def _weigh(self, value: Value, level: int = 0) -> int:
        """Gives its depth. Values share most of their parts, so each part is counted once."""
        depth = self._depths.get(id(value), 0)
        if level + depth > MAX_NESTING:
            raise UnsupportedError(f"a value nested more than {MAX_NESTING} deep")
        if not depth:
            parts: Iterable[Value] = value if isinstance(value, tuple | frozenset) else ()
            if isinstance(value, Function):
                parts = (*value.table, *value.table.values())
                self.bytes_kept += sys.getsizeof(value.table) + len(value.table) * _BYTES_PER_ENTRY
            self.bytes_kept += sys.getsizeof(value) + _BYTES_PER_ENTRY
            depth = 1 + max((self._weigh(part, level + 1) for part in parts), default=0)
            self._depths[id(value)] = depth
        return depth

    def get(self, state: Packed, slot: int) -> Value:
        return self.values[slot][state >> slot * self.bits & self.field]

    def pack(self, state: State) -> Packed:
        return sum(self.put(slot, value) for slot, value in enumerate(state))

    def unpack(self, state: Packed) -> State:
        return tuple(self.get(state, slot) for slot in range(len(self.values)))


class PackedView(Mapping[int, Value]):
    """Unpacks only the slots that are read."""

    def __init__(self, packing: Packing, state: Packed) -> None:
        self.packing, self.state = packing, state

    def __getitem__(self, slot: int) -> Value:
        return self.packing.get(self.state, slot)

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self)))

    def __len__(self) -> int:
        return len(self.packing.values)
