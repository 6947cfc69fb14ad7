"""Puts masks in the place of personal data, in plain JSON values."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any, Self

from interlock.contracts.policies.echoes import Echoes
from interlock.contracts.policies.kinds import FINDERS
from interlock.contracts.policies.patterns import stretches_of
from interlock.topology.policies import PATTERN_NAME, Mask

_MASK = re.compile(r"\[[^\[\]]{1,80} \d+\.\d+\]")
_Find = tuple[int, int, str]
"""Where something starts and ends in a text, and what to call it."""


class Hidden(str):
    """Masked text that carries the real value. Whatever copies, formats or writes it gets only the mask."""

    __slots__ = ("real",)
    real: Any

    @classmethod
    def of(cls, masked: str, real: Any) -> Self:
        hidden = cls(masked)
        hidden.real = real
        return hidden


def revealed(value: Any) -> Any:
    """A copy, with the real value for each that is `Hidden`."""
    if isinstance(value, Hidden):
        return revealed(value.real)
    if isinstance(value, dict):
        return {revealed(key): revealed(part) for key, part in value.items()}
    return [revealed(part) for part in value] if isinstance(value, list | tuple) else value


def are_alike(first: Any, second: Any) -> bool:
    """Whether two values are the same but for their masks."""
    return len({_MASK.sub("", json.dumps(each, sort_keys=True)) for each in (first, second)}) == 1


def joined(masks: Iterable[Mask]) -> Mask:
    parts = [(mask.fields, mask.kinds, mask.patterns) for mask in masks]
    return Mask(*(tuple(dict.fromkeys(sum(column, ()))) for column in zip(*parts, strict=True)))


class Masker:
    """For one run, in which a value always gets the same mask, and no two values share one.

    A mask is numbered by its step, so a resumed run repeats none. A hash could be undone by guessing.
    """

    def __init__(self, step: Callable[[], int]) -> None:
        self._step, self._counts = step, Counter[int]()
        self._masks: dict[str, str] = {}
        self._issued: set[str] = set()
        self._seen: dict[str, Echoes] = defaultdict(Echoes)
        """By field: the values that it has had."""

    def masked(self, value: Any, mask: Mask) -> Any:
        """For good."""
        self.learn(value, mask)
        return self._replaced(value, mask, keeps_real=False)

    def hidden(self, value: Any, mask: Mask) -> Any:
        """Until it is `revealed`."""
        self.learn(value, mask)
        return self._replaced(value, mask, keeps_real=True)

    def learn(self, value: Any, mask: Mask, field: str = "") -> None:
        """Notes the values of the mask's fields, so as to know them wherever they are repeated."""
        if isinstance(value, dict):
            for key, part in value.items():
                self.learn(part, mask, _field(key, mask) or field)
        elif isinstance(value, list):
            for part in value:
                self.learn(part, mask, field)
        elif field and value is not None and not isinstance(value, bool):
            if (text := str(value).strip()) not in self._issued:
                self._seen[field].add(text)
        elif isinstance(value, str):
            for start, end, name in _quoted_fields(value, mask):
                self.learn(value[start:end], mask, name)

    def _replaced(self, value: Any, mask: Mask, *, keeps_real: bool) -> Any:
        def walk(part: Any, field: str = "") -> Any:
            if part is None or (isinstance(part, str) and part in self._issued):
                return part
            if field:
                shown = self._mask_for(field, part if isinstance(part, str) else json.dumps(part))
            elif isinstance(part, dict):
                return {walk(key): walk(each, _field(key, mask)) for key, each in part.items()}
            elif isinstance(part, list):
                return [walk(each) for each in part]
            elif isinstance(part, bool | float) or (shown := self._text(str(part), mask)) == str(part):
                return part
            return Hidden.of(shown, part) if keeps_real else shown

        return walk(value)

    def _text(self, text: str, mask: Mask) -> str:
        finds = sorted(self._finds(text, mask), key=lambda find: (find[0], -find[1]))
        if not finds:
            return text
        ours = (each.span() for each in _MASK.finditer(text) if each[0] in self._issued)
        taken = {place for span in ours for place in range(*span)}
        pieces, done = list[str](), 0
        for start, end, name in _merged(find for find in finds if not taken.issuperset(range(*find[:2]))):
            pieces += text[done:start], self._mask_for(name, text[start:end])
            done = end
        return "".join([*pieces, text[done:]])

    def _finds(self, text: str, mask: Mask) -> Iterator[_Find]:
        yield from _quoted_fields(text, mask)
        for field in map(str.casefold, mask.fields):
            yield from ((*stretch, field) for stretch in self._seen[field].within(text))
        for kind in mask.kinds:
            yield from ((*stretch, kind) for stretch in FINDERS[kind](text))
        for pattern in mask.patterns:
            yield from (
                (start, end, PATTERN_NAME) for start, end in stretches_of(pattern, text) if start < end
            )

    def _mask_for(self, name: str, value: str) -> str:
        if value not in self._masks:
            self._counts[step := self._step()] += 1
            self._masks[value] = f"[{name} {step}.{self._counts[step]}]"
            self._issued.add(self._masks[value])
        return self._masks[value]


def _field(key: str, mask: Mask) -> str:
    return name if (name := key.casefold()) in map(str.casefold, mask.fields) else ""


def _quoted_fields(text: str, mask: Mask) -> Iterator[_Find]:
    """A model may pass JSON as text, and an exception may quote a dict."""
    for match in _members(mask.fields).finditer(text) if mask.fields else ():
        yield *match.span(match.lastindex or 0), match[1].casefold()


@cache
def _members(fields: tuple[str, ...]) -> re.Pattern[str]:
    names = "|".join(map(re.escape, fields))
    value = r""""((?:[^"\\]|\\.)++)|'((?:[^'\\]|\\.)++)|(-?\d[\d.]*+)"""
    return re.compile(rf"""["']({names})["']\s*+:\s*+(?:{value})""", re.IGNORECASE)


def _merged(finds: Iterable[_Find]) -> list[_Find]:
    """Those that overlap become one, so that no end of either is left showing."""
    merged: list[_Find] = []
    for start, end, name in finds:
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1]), merged[-1][2]
        else:
            merged.append((start, end, name))
    return merged
