"""A state as one integer: a field for each slot, holding the number that its value was given."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import TypeVar

from interlock.explorer.footprints import members
from interlock.semantics import State, Value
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
        self._weighed: set[int] = set()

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
            self._weigh(value)
        return number << slot * self.bits

    def _weigh(self, value: Value) -> None:
        """Values share most of their parts, so each part is counted once."""
        pending: list[object] = [value]
        self.bytes_kept += _BYTES_PER_ENTRY
        while pending:
            if id(part := pending.pop()) not in self._weighed:
                self._weighed.add(id(part))
                self.bytes_kept += sys.getsizeof(part) + _BYTES_PER_ENTRY
                if isinstance(part, Function):
                    self.bytes_kept += sys.getsizeof(part.table) + len(part.table) * _BYTES_PER_ENTRY
                    pending += (*part.table, *part.table.values())
                elif isinstance(part, tuple | frozenset):
                    pending += part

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
