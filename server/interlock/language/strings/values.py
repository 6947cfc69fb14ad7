"""A value, reduced to the strings that may be in it."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from enum import Enum, auto
from itertools import combinations
from typing import Generic, NamedTuple, TypeVar

from interlock.core import Span
from interlock.language.symbols import Symbol
from interlock.pluscal.expressions import Literal

_T = TypeVar("_T", bound=Hashable)


class Part(Enum):
    ELEMENT = auto()
    """Any member of a set or sequence, or any value of a function."""
    KEY = auto()


Step = Part | str
"""A string is a record's field."""


class Held(NamedTuple):
    path: tuple[Step, ...]
    text: str
    origin: Literal | Symbol


Value = frozenset[Held]
EMPTY: Value = frozenset()


def strings_of(symbols: Iterable[Symbol]) -> Value:
    return frozenset(Held((), symbol.name, symbol) for symbol in symbols)


def under(step: Step, value: Value) -> Value:
    return frozenset(Held((step, *path), text, origin) for path, text, origin in value)


def at(step: Step, value: Value) -> Value:
    return frozenset(
        Held(path[1:], text, origin) for path, text, origin in value if path and _fit(path[0], step)
    )


def _fit(first: Step, second: Step) -> bool:
    return first == second or (Part.ELEMENT in (first, second) and Part.KEY not in (first, second))


class Groups(Generic[_T]):
    """Disjoint sets."""

    def __init__(self) -> None:
        self._groups: dict[_T, list[_T]] = {}

    def of(self, member: _T) -> list[_T]:
        return self._groups.setdefault(member, [member])

    def join(self, first: _T, second: _T) -> None:
        small, large = sorted((self.of(first), self.of(second)), key=len)
        if small is not large:
            large += small
            self._groups |= dict.fromkeys(small, large)


class Meetings:
    def __init__(self) -> None:
        self.groups = Groups[Literal | Symbol]()
        self.literals: dict[Literal, None] = {}
        """Every string that was followed."""
        self.lost: dict[str, Span] = {}
        """The strings that could not be followed further, and where. An empty one stands for all."""

    def meet(self, *values: Value) -> Value:
        """Joins the strings that are spelt alike and stand at the same place in these values."""
        together = EMPTY.union(*values)
        by_text: dict[str, dict[tuple[Step, ...], Literal | Symbol]] = defaultdict(dict)
        for path, text, origin in together:
            self.groups.join(by_text[text].setdefault(path, origin), origin)
        for places in by_text.values():
            for first, second in combinations(places, 2):
                if len(first) == len(second) and all(map(_fit, first, second)):
                    self.groups.join(places[first], places[second])
        return together

    def compare(self, left: Value, right: Value) -> None:
        """Only a string that both sides may hold can decide the outcome."""
        common = {held.text for held in left} & {held.text for held in right}
        self.meet(frozenset(held for held in left | right if held.text in common))

    def lose(self, value: Iterable[Held], span: Span) -> None:
        for held in value:
            if held.text:
                self.lost.setdefault(held.text, span)

    def symbols_of(self, origin: Literal | Symbol) -> tuple[Symbol, ...]:
        symbols = (member for member in self.groups.of(origin) if isinstance(member, Symbol))
        return tuple(sorted(symbols, key=lambda symbol: (symbol.span.source.name, symbol.span.start)))
