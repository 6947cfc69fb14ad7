"""Which name was probably meant."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import Any

from interlock.workflows.model import EVERY, FieldPath
from interlock.workflows.model.values import fields_of, has_path

_ALIKE = 0.8
_MAX_NAME = 100
_SHORTEST_SLIP = 4
_OPPOSITES = ("un", "in", "non", "not", "dis", "de", "re", "no")


def is_misspelling(one: str, other: str) -> bool:
    """They differ in case or punctuation, or by a slip; not as `paid` and `unpaid` do, or `a1` and `a2`."""
    first, second = sorted((_bare(one), _bare(other)), key=len)
    if one == other or not first or len(second) > _MAX_NAME:
        return False
    if second.removesuffix(first) in _OPPOSITES or re.findall(r"\d+", first) != re.findall(r"\d+", second):
        return False
    return sorted(first) == sorted(second) or SequenceMatcher(None, first, second).ratio() >= _ALIKE


def is_mistyped(one: str, other: str) -> bool:
    """Only a slip of the hand, since a set of values often has near ones, such as `TeamA` and `TeamB`."""
    first, second = sorted((_bare(one), _bare(other)), key=len)
    if not is_misspelling(one, other):
        return False
    places = range(len(second)) if len(first) >= _SHORTEST_SLIP else ()
    dropped = (second[:at] + second[at + 1 :] for at in places)
    swapped = (second[:at] + second[at : at + 2][::-1] + second[at + 2 :] for at in places)
    return first in {second, *dropped, *swapped}


def is_akin(one: str, other: str) -> bool:
    """A misspelling, or one is part of the other, as with `email` and `customerEmail`."""
    first, second = sorted((_words(one), _words(other)), key=len)
    return is_misspelling(one, other) or (one != other and bool(first) and set(first) <= set(second))


def closest(name: str, names: Iterable[str]) -> str | None:
    akin = [each for each in names if is_akin(name, each)]
    return max(akin, key=lambda each: SequenceMatcher(None, name, each).ratio(), default=None)


def meant_path(value: Any, path: FieldPath, *, only_slips: bool = False) -> FieldPath | None:
    """The path in a value that is most like one that it lacks."""
    if (respelt := _respelt(value, path, only_slips=True)) or only_slips:
        return respelt
    keys = [step for step in path if isinstance(step, str)]
    if not keys:
        return None
    # The same field at another depth, such as `body.email` for `email`.
    tail = path[path.index(EVERY) :] if EVERY in path else ()
    head = path[: len(path) - len(tail)]
    places = [
        each
        for each, _ in fields_of(value)
        if each and not any(step for step in each if isinstance(step, int))
    ]
    same = [each for each in places if head and each[-1] == head[-1] and has_path(value, each + tail)]
    if same:
        return max(same, key=lambda each: (len(set(each) & set(head)), -len(each))) + tail
    joined = "".join(map(str, head))
    flat = (each + tail for each in places if _bare("".join(map(str, each))) == _bare(joined))
    return next(flat, None) or _respelt(value, path, only_slips=False)


def _respelt(value: Any, path: FieldPath, *, only_slips: bool) -> FieldPath | None:
    meant: list[str | int] = []
    for step in path:
        key = 0 if step == EVERY else step
        if isinstance(key, str) and isinstance(value, dict) and key not in value:
            slips = [each for each in value if not only_slips or is_misspelling(key, each)]
            key = closest(key, slips) or key
        if not has_path(value, (key,)):
            return None
        meant.append(step if step == EVERY else key)
        value = value[key]
    return tuple(meant) if tuple(meant) != path else None


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def _words(name: str) -> list[str]:
    return [
        word.casefold().removesuffix("s")
        for word in re.findall(r"[A-Z]+(?![a-z])|[^\W_A-Z]+|[A-Z][^\W_A-Z]*", name[:_MAX_NAME])
    ]
