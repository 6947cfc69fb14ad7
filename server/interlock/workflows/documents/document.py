"""A workflow's file: the text that may be shown, and the text that is edited."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum

from interlock.core import Edit, Source, apply_edits
from interlock.workflows.documents.tree import Tree

MASK = "•"
_JSON_START = re.compile(r"[\ufeff\s]*(?:[\[{]|/[/*])")
_MASKED = re.compile(f"{MASK}+")


class Syntax(StrEnum):
    JSON = "JSON"
    YAML = "YAML"


def syntax_of(text: str) -> Syntax:
    return Syntax.JSON if _JSON_START.match(text) else Syntax.YAML


class MovedSecretError(ValueError):
    """An edit would write a mask into the file, in place of the secret that it hides."""


@dataclass(frozen=True, eq=False)
class Document:
    source: Source
    """The file with a mask on each character of a secret. Every span and value of `root` is from this."""
    root: Tree = field(repr=False)
    syntax: Syntax
    original: Source = field(repr=False)
    """The file itself, with the same offsets. It is never shown or sent anywhere."""
    secrets: frozenset[str] = field(default=frozenset(), repr=False)

    def sparing_secrets(self, edits: Iterable[Edit]) -> tuple[Edit, ...]:
        """The same change to `source`, cut around the masks that it keeps, so that it fits the file too.

        Raises MovedSecretError.
        """
        return tuple(piece for edit in edits for piece in self._around_masks(edit))

    def edited(self, edits: Iterable[Edit]) -> Source:
        """The file itself, secrets and all, after edits to `source`. Raises MovedSecretError."""
        spared = self.sparing_secrets(edits)
        real = [Edit(self.original.span(edit.span.start, edit.span.end), edit.text) for edit in spared]
        return apply_edits(self.original, real)

    def _around_masks(self, edit: Edit) -> Iterator[Edit]:
        if edit.span.source != self.source:
            raise ValueError(f"{self.source.name} has changed since the edit was made")
        old = _MASKED.finditer(self.source.text, edit.span.start, edit.span.end)
        start, done = edit.span.start, 0
        for new in _MASKED.finditer(edit.text):
            if len(new[0]) == 1:  # One alone is a bullet.
                continue
            kept = next((each for each in old if each[0] == new[0]), None)
            if kept is None:
                raise MovedSecretError("the change would copy or move a credential")
            yield Edit(self.source.span(start, kept.start()), edit.text[done : new.start()])
            start, done = kept.end(), new.end()
        yield Edit(self.source.span(start, edit.span.end), edit.text[done:])
