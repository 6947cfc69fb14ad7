"""One suggestion, and the text that it replaces."""

from dataclasses import dataclass

from interlock.core import Span
from interlock.language.symbols import Kind


@dataclass(frozen=True, slots=True)
class Completion:
    label: str
    kind: Kind
    span: Span
    text: str
    detail: str = ""
    meaning: str = ""
    """In Markdown, with nothing of the user's in it."""
    snippet: str = ""
    """Better than `text`, for an editor that has snippets."""


@dataclass(frozen=True, slots=True)
class Gap:
    """The word or the inside of the string that is being typed, which may be empty."""

    span: Span
    is_opened: bool = False
    is_closed: bool = False

    def word(
        self, text: str, kind: Kind, detail: str = "", meaning: str = "", snippet: str = ""
    ) -> Completion:
        return Completion(text, kind, self.span, text, detail, meaning, snippet)

    def string(self, literal: str, kind: Kind, detail: str = "", meaning: str = "") -> Completion:
        """`literal` has its quotes. Those that are there already are not typed again."""
        text = literal[self.is_opened : len(literal) - self.is_closed]
        return Completion(literal[1:-1], kind, self.span, text, detail, meaning)
