"""Small pieces of English."""

from collections.abc import Iterable


def listed(items: Iterable[str], joiner: str = "and") -> str:
    """`a`, `a and b`, `a, b and c`."""
    *first, last = list(items) or [""]
    return f"{', '.join(first)} {joiner} {last}" if first else last


def counted(number: int, noun: str) -> str:
    """`1 state`, `2,048 states`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
