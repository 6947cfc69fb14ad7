"""Where to add or remove code so that the comments and lines around it stay as they are."""

import re

from interlock.core import Edit, Span
from interlock.pluscal.plain import PlainText

_SEPARATOR = re.compile(r"\s*[;,]")
_INDENT = re.compile(r"[ \t]*")
_GAP = re.compile(r"\s*")


def removal(plain: PlainText, span: Span) -> Edit:
    """Removes a range, but not the comments in it."""
    kept = "".join(f"{comment.text}\n" for comment in plain.comments_in(span))
    return Edit(span, kept) if kept else Edit(with_its_line(span), "")


def item_removal(plain: PlainText, item: Span, *, is_last: bool = False) -> Edit:
    """Removes one of a list with its separator: the one before it, if it is the last."""
    source = item.source
    if is_last:
        return removal(plain, source.span(plain.text.rindex(",", 0, item.start), item.end))
    separator = _SEPARATOR.match(plain.text, item.end)
    end = separator.end() if separator else item.end
    return removal(plain, source.span(item.start, end + source.text.startswith(" ", end)))


def with_its_line(span: Span) -> Span:
    """The whole line with the ending before it, if the span is all that is on it."""
    source, line = span.source, span.source.line(span.line)
    if span.line > 1 and line.text.strip() == span.text.strip():
        return source.span(source.line(span.line - 1).end, line.end)
    return span


def past_comments(plain: PlainText, span: Span) -> Span:
    """The end of a range, or of the comments that follow it on its line."""
    source, end = span.source, span.after
    for comment in plain.comments_in(source.span(span.end, source.line(end.line).end)):
        if not _INDENT.fullmatch(source.text, end.end, comment.start):
            break
        end = comment.after
    return end


def above_comments(plain: PlainText, span: Span) -> Span:
    """The start of a range, or of the comment lines that introduce it."""
    source, start = span.source, span.before
    for comment in reversed(plain.comments_in(source.span(0, span.start))):
        has_own_line = _INDENT.fullmatch(source.text, source.offset(comment.line), comment.start)
        if not (has_own_line and _GAP.fullmatch(source.text, comment.end, start.start)):
            break
        start = comment.before
    return start
