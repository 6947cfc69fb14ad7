"""Finds the kinds of personal data that a mask can name. Every pattern takes time linear in its text."""

import re
from collections.abc import Callable, Iterator, Mapping

Stretch = tuple[int, int]

_EMAIL = re.compile(r"(?<![\w.%+-])[\w.%+-]++(?:'[\w.%+-]++)?@[\w-]++(?:\.[\w-]++)+")
_SSN = re.compile(r"(?<!\d)\d{3}([- ])\d\d\1\d{4}(?!\d)")
_PHONE = re.compile(
    r"\+\d(?:[\s.()-]{0,2}\d){7,14}(?!\d)"  # With a country code
    r"|(?<!\d)(?:1[\s.-]?)?(?:\(\d{3}\)\s?|\d{3}[\s.-])\d{3}[\s.-]\d{4}(?!\d)"  # North American
)
_DIGIT_GROUPS = re.compile(r"\d{3,}+(?:[\s-]\d{3,}+)*+")
_DIGITS = re.compile(r"\d+")
_CARD_LENGTHS = range(13, 20)
_MOST_GROUPS = 6
_CARD_STARTS = range(2, 7)
"""So a time in milliseconds, which starts with 1, is none."""


def _matches(pattern: re.Pattern[str]) -> Callable[[str], Iterator[Stretch]]:
    return lambda text: (match.span() for match in pattern.finditer(text))


def _cards(text: str) -> Iterator[Stretch]:
    """Any neighbouring groups may be one, since an order's number or an expiry date can stand beside it."""
    for run in _DIGIT_GROUPS.finditer(text):
        groups = list(_DIGITS.finditer(text, *run.span()))
        for index, first in enumerate(groups):
            digits = ""
            for last in groups[index : index + _MOST_GROUPS]:
                digits += last[0]
                if len(digits) in _CARD_LENGTHS and int(digits[0]) in _CARD_STARTS and _passes_luhn(digits):
                    yield first.start(), last.end()


def _passes_luhn(digits: str) -> bool:
    weighed = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return sum(each // 10 + each % 10 for each in weighed) % 10 == 0


FINDERS: Mapping[str, Callable[[str], Iterator[Stretch]]] = {
    "email": _matches(_EMAIL),
    "card": _cards,
    "phone": _matches(_PHONE),
    "ssn": _matches(_SSN),
}
