"""Plots of shares, from 0 to 1. They need no script, and tell things apart by shape as well as by colour.

Places are percentages, so a plot takes the width that it is given while its text keeps its size.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, pairwise

from interlock.report.estimate import NO_DATA, Estimate, interval, percent
from interlock.report.markup import Markup, joined, tag
from interlock.report.sheet import table

_QUARTERS = 0, 0.25, 0.5, 0.75, 1
_SHAPES = "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0", "M-5-5H5V5H-5Z", "M0-7L7 5H-7Z", "M0-7L7 0L0 7L-7 0Z"
_MOST_TICKS = 10


@dataclass(frozen=True, slots=True)
class Row:
    label: str
    estimate: Estimate | None
    basis: str
    """What was counted, such as `3 of 40 runs`."""


def interval_plot(heading: str, rows: Sequence[Row]) -> Markup:
    """A table whose rows each draw their share as a dot, on a bar that spans its interval."""
    ticks = (tag("text", percent(each), x=_at(each), y=12, class_="tick") for each in _QUARTERS[::2])
    columns = heading, "Share", "95% interval", _drawing("scale", *ticks), "Counted"
    return table(columns, map(_interval_row, rows), kind="intervals")


def curve_plot(across: str, up: str, curves: Mapping[str, Mapping[int, Estimate]]) -> Markup:
    """Each named curve gives a share at some whole numbers, and keeps that level up to its next one."""
    numbers = sorted({number for curve in curves.values() for number in curve})
    if not numbers:
        return tag("p", NO_DATA, class_="faint")
    first, last = numbers[0], numbers[-1]
    ticks = _ticks(first, last)
    places = {each: (each - first + 0.5) / (last - first + 1) for each in (*numbers, *ticks)}
    layers, keys = [], []
    for index, (name, curve) in enumerate(curves.items()):
        kind, shape = f"series-{index % len(_SHAPES)}", _SHAPES[index % len(_SHAPES)]
        points = [(places[number], curve[number]) for number in sorted(curve)]
        layers.append(tag("g", *_curve(points, shape), class_=kind))
        sample = _drawing(f"key {kind}", _line("level", 0, 0.5, 1, 0.5), _mark(shape, 0.5))
        keys.append(tag("li", sample, name))
    cells = ([str(each), *(_told(curve.get(each)) for curve in curves.values())] for each in numbers)
    return tag(
        "figure",
        tag("figcaption", tag("span", up), tag("ul", *keys, class_="keys")),
        # The first curve has the smallest marks and lies on top, so that equal curves both show.
        _drawing("curves", *_axes({each: places[each] for each in ticks}), *reversed(layers)),
        tag("p", across, class_="across"),
        tag("details", tag("summary", "The numbers"), table([across, *curves], cells)),
    )


def length_bar(share: float) -> Markup:
    """For a table's cell."""
    return _drawing("strip", _line("length", 0, 0.5, share, 0.5))


def _interval_row(row: Row) -> list[Markup | str]:
    grid = joined(*(_line("grid", each, 0, each, 1) for each in _QUARTERS))
    if not (known := row.estimate):
        return [row.label, tag("span", NO_DATA, class_="faint"), "", _drawing("strip", grid), row.basis]
    bar = _line("range", known.low, 0.5, known.high, 0.5)
    drawing = _drawing("strip", grid, bar, _mark(_SHAPES[0], known.value))
    return [row.label, tag("b", percent(known.value)), interval(known), drawing, row.basis]


def _axes(ticks: Mapping[int, float]) -> Iterator[Markup]:
    for number, x in ticks.items():
        yield tag("text", str(number), x=_at(x), y="100%", dy=22, class_="tick")
    for share in _QUARTERS:
        yield _line("grid", 0, 1 - share, 1, 1 - share)
        yield tag("text", percent(share), x=-8, y=_at(1 - share), dy=4, class_="level")


def _curve(points: Sequence[tuple[float, Estimate]], shape: str) -> Iterator[Markup]:
    for x, each in points:
        yield _line("range", x, 1 - each.low, x, 1 - each.high)
    for (x, this), (next_x, following) in pairwise(points):
        yield _line("level", x, 1 - this.value, next_x, 1 - this.value)
        yield _line("level", next_x, 1 - this.value, next_x, 1 - following.value)
    for x, each in points:
        yield _mark(shape, x, 1 - each.value)


def _ticks(first: int, last: int) -> range:
    strides = (digit * 10**power for power in count() for digit in (1, 2, 5))
    stride = next(each for each in strides if each * _MOST_TICKS >= last - first)
    return range(first + -first % stride, last + 1, stride)


def _told(estimate: Estimate | None) -> str:
    if estimate is None:
        return NO_DATA
    is_exact = estimate.low == estimate.high
    return percent(estimate.value) + ("" if is_exact else f" ({interval(estimate)})")


def _drawing(kind: str, *parts: Markup) -> Markup:
    """A screen reader has the same numbers as text."""
    return tag("svg", *parts, class_=kind, aria_hidden="true")


def _line(kind: str, x1: float, y1: float, x2: float, y2: float) -> Markup:
    return tag("line", class_=kind, x1=_at(x1), y1=_at(y1), x2=_at(x2), y2=_at(y2))


def _mark(shape: str, x: float, y: float = 0.5) -> Markup:
    return tag("svg", tag("path", d=shape, class_="mark"), x=_at(x), y=_at(y))


def _at(share: float) -> str:
    return f"{share:.2%}"
