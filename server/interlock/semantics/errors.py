"""The two ways in which an expression can fail to give a value."""

from interlock.core import Span


class ExpressionError(Exception):
    """The evaluator fills in the span of the innermost expression."""

    def __init__(self, text: str, span: Span | None = None) -> None:
        super().__init__(text)
        self.text = text
        self.span = span


class UndefinedError(ExpressionError):
    """It has no value, like the head of an empty sequence. TLC fails on it too."""


class UnsupportedError(ExpressionError):
    """It may have a value, but only TLC can tell. The text names the construct."""
