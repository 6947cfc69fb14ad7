"""A module's code without its comments.

The parser and TLC both read this, not the user's text. So they agree on what is a comment, and
nothing in a comment, outside the module or in an old translation can affect either.
"""

import re
from bisect import bisect_left
from dataclasses import dataclass

from interlock.core import Code, Finding, FindingError, Source, Span

STRING = re.compile(r'"(?:[^"\\\n]|\\.)*"')

_HEADER = re.compile(r"(?<!-)-{4,}+\s*MODULE\b")
_IN_CODE = re.compile(rf"{STRING.pattern}|\\\*.*|\(\*|\*\)|====+|\"")
_IN_COMMENT = re.compile(r"\(\*|\*\)|--(?:fair\s+)?algorithm\b")
_PYTHON_COMMENT = re.compile(r"(?:^|;) *(#)")
_OLD_TRANSLATION = re.compile(r"\\\*+\s*BEGIN\s+TRANSLATION")
_OLD_TRANSLATION_END = re.compile(r"\\\*++\s*END\s+TRANSLATION.*")


@dataclass(frozen=True, slots=True)
class PlainText:
    text: str
    """As long as the source, with spaces in place of all that is not code, and only `\\n` line endings."""
    comments: tuple[Span, ...] = ()
    algorithm: Span | None = None
    """The comment that holds the algorithm."""
    translation: Span | None = None
    """An old translation, with its two marker lines."""

    def comments_in(self, span: Span) -> tuple[Span, ...]:
        """Those that begin in a range."""
        first, last = (bisect_left(self.comments, at, key=lambda c: c.start) for at in (span.start, span.end))
        return self.comments[first:last]


def blank(text: str) -> str:
    return "\n".join(" " * len(line) for line in text.split("\n"))


def without_strings(text: str) -> str:
    return STRING.sub(lambda string: f'"{" " * (len(string.group()) - 2)}"', text)


def strip_comments(source: Source) -> PlainText:
    """Raises `FindingError` for text that is no module."""
    return _Stripper(source).strip()


class _Stripper:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.text = source.text.replace("\r\n", " \n").replace("\r", "\n")
        self.blanks: list[tuple[int, int]] = []
        self.comments: list[Span] = []

    def strip(self) -> PlainText:
        header = _HEADER.search(self.text)
        if not header:
            detail = (
                "the file must begin with ---- MODULE Protocol ----; `interlock scaffold` writes a new one"
            )
            raise self._error("the module's first line is missing", self.source.line(1), detail)
        self.blanks.append((0, header.start()))
        position, opened, algorithm, translation = header.end(), None, None, None
        while token := _IN_CODE.search(self.text, position):
            start, position = token.span()
            if token.group() == "(*":
                position, is_algorithm = self._skip_comment(start, opened is None and algorithm is None)
                opened = start if is_algorithm else opened
            elif token.group() == "*)" and opened is not None:
                algorithm, opened = self.source.span(opened, position), None
            elif token.group().startswith("=") and opened is None:
                self.blanks.append((position, len(self.text)))
                return PlainText(self._blanked(), tuple(self.comments), algorithm, translation)
            elif token.group() == '"':
                raise self._open_quote(start)
            elif opened is None and _OLD_TRANSLATION.match(token.group()):
                translation = self._skip_translation(start, position)
                position = translation.end
            elif token.group().startswith("\\"):
                self._comment(start, start + len(token.group().rstrip(" ")))
        if opened is not None:
            span = self.source.span(opened, opened + 2)
            raise self._error("the algorithm is never closed", span, "put *) after its last }")
        last = self.source.line(self.source.position(len(self.text.rstrip()))[0])
        raise self._error("the module's last line is missing", last, "put ==== on a line after this one")

    def _open_quote(self, quote: int) -> FindingError:
        line_start = self.text.rfind("\n", 0, quote) + 1
        if mark := _PYTHON_COMMENT.search(self.text[line_start:quote]):
            span = self.source.span(line_start + mark.start(1), line_start + mark.end(1))
            return self._error("a comment begins with \\*", span, "write \\* in place of this")
        span = self.source.span(quote, quote + 1)
        return self._error("this text has no closing quote", span, 'end it with " on the same line')

    def _skip_comment(self, start: int, may_hold_algorithm: bool) -> tuple[int, bool]:
        """Where code goes on: after the comment, or at the algorithm that it holds."""
        depth = 0
        for token in _IN_COMMENT.finditer(self.text, start):
            depth += {"(*": 1, "*)": -1}.get(token.group(), 0)
            if depth == 0:
                self._comment(start, token.end())
                return token.end(), False
            if depth == 1 and may_hold_algorithm and token.group().startswith("-"):
                self.blanks.append((start + 2, token.start()))
                return token.end(), True
        raise self._error(
            "this comment is never closed", self.source.span(start, start + 2), "end it with *)"
        )

    def _skip_translation(self, start: int, marker_end: int) -> Span:
        end = _OLD_TRANSLATION_END.search(self.text, marker_end)
        if not end:
            detail = "delete the generated translation, or restore its \\* END TRANSLATION line"
            raise self._error("this translation has no end", self.source.span(start, marker_end), detail)
        self.blanks.append((start, end.end()))
        return self.source.span(start, end.end())

    def _comment(self, start: int, end: int) -> None:
        self.comments.append(self.source.span(start, end))
        self.blanks.append((start, end))

    def _blanked(self) -> str:
        pieces, done = [], 0
        for start, end in self.blanks:
            pieces += [self.text[done:start], blank(self.text[start:end])]
            done = end
        return "".join(pieces) + self.text[done:]

    @staticmethod
    def _error(message: str, span: Span, detail: str) -> FindingError:
        return FindingError(Finding(Code.SYNTAX, message, span, detail))
