"""A state as one integer: a field for each slot, holding the number that its value was given."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import TypeVar

from interlock.explorer.footprints import members
from interlock.semantics import State, Value

Packed = int
_Result = TypeVar("_Result")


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

    def mask(self, slots: int) -> int:
        return sum(self.field << slot * self.bits for slot in members(slots))

    def put(self, slot: int, value: Value) -> Packed:
        """The value in its field, and zeros elsewhere."""
        number = self.numbers[slot].setdefault(value, len(self.values[slot]))
        if number == len(self.values[slot]):
            if number > self.field:
                raise FieldFullError
            self.values[slot].append(value)
            self.bytes_kept += 2 * sys.getsizeof(value) + 100
        return number << slot * self.bits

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
