"""Finds known values in a text, in a time that does not grow with how many are known."""

from collections import defaultdict
from collections.abc import Iterator

from interlock.contracts.policies.kinds import Stretch

_SHORTEST = 4
"""A shorter value, such as an age, would be found all over the place."""


class Echoes:
    def __init__(self) -> None:
        self._values: set[str] = set()
        self._lengths: dict[str, set[int]] = defaultdict(set)
        """Of the values that begin with each few characters."""

    def add(self, value: str) -> None:
        if len(value) >= _SHORTEST:
            self._values.add(value)
            self._lengths[value[:_SHORTEST]].add(len(value))

    def within(self, text: str) -> Iterator[Stretch]:
        for start in range(len(text) - _SHORTEST + 1) if self._values else ():
            for length in self._lengths.get(text[start : start + _SHORTEST], ()):
                if start + length <= len(text) and text[start : start + length] in self._values:
                    yield start, start + length
