"""Source lines with carets under a span."""

from collections.abc import Iterable, Iterator

from rich.cells import cell_len
from rich.text import Text

from interlock.cli.console.terminal import MIN_WIDTH, Terminal
from interlock.core import Span

FRAME = "bold blue"
_MAX_LINES = 4
_CUT = "..."


def margin_width(span: Span) -> int:
    return max(len(str(span.after.line)), 2)


def excerpt(span: Span, detail: str, style: str, terminal: Terminal) -> Iterator[Text]:
    """`detail` stands beside the last carets if it fits there, and otherwise under them."""
    margin = margin_width(span)
    width = max(terminal.width - margin - len(" | "), MIN_WIDTH)

    def row(label: object, content: Text) -> Text:
        return Text.assemble((f"{label:>{margin}} | ", FRAME), content)

    remarks = [terminal.printable(line) for line in detail.splitlines()]
    numbers = _line_numbers(span)
    for number in numbers:
        if number is None:
            yield Text.assemble((f"{_CUT:>{margin}}", FRAME))
            continue
        before, marked, after = _window(map(terminal.printable, _parts(span, number)), width)
        yield row(number, Text(before + marked + after))
        carets = " " * cell_len(before) + "^" * max(cell_len(marked), 1)
        if number == numbers[-1] and remarks and _fits(f"{carets} {remarks[0]}", width, terminal):
            carets += f" {remarks.pop(0)}"
        if marked or number in (numbers[0], numbers[-1]):
            yield row("", Text.assemble((carets, style)))
    for remark in remarks:
        for line in terminal.wrapped(Text.assemble((remark, style)), terminal.width - width):
            yield row("", line)


def _fits(text: str, width: int, terminal: Terminal) -> bool:
    return not terminal.is_terminal or cell_len(text) <= width


def _line_numbers(span: Span) -> list[int | None]:
    """None stands for the lines that are left out."""
    first, last = span.line, span.source.position(span.start + len(span.text.rstrip()))[0]
    return [*range(first, last + 1)] if last - first < _MAX_LINES else [first, first + 1, None, last]


def _parts(span: Span, number: int) -> tuple[str, str, str]:
    """A line's text before, in and after the span. The indent of a later line is not marked."""
    line, text = span.source.line(number), span.source.text
    start = min(span.start, line.end) if number == span.line else line.end - len(line.text.lstrip())
    end = max(start, min(span.end, line.end))
    return text[line.start : start], text[start:end], text[end : line.end].rstrip()


def _window(parts: Iterable[str], width: int) -> tuple[str, str, str]:
    """Cut a long line down to `width` cells around the start of its marked part."""
    before, marked, after = parts
    if cell_len(before + marked + after) <= width:
        return before, marked, after
    lead = max(width // 4, width - cell_len(marked) - width // 2)
    before = _shortened(before[::-1], lead)[::-1]
    room = width - cell_len(before)
    if cell_len(marked) + len(_CUT) > room:
        return before, _shortened(marked + after, room), ""
    return before, marked, _shortened(after, room - cell_len(marked))


def _shortened(text: str, width: int) -> str:
    if cell_len(text) <= width:
        return text
    kept = text[: width - len(_CUT)]
    while cell_len(kept) > width - len(_CUT):
        kept = kept[:-1]
    return kept + _CUT
