"""A place where a script reads a variable, in words that are the same in every language."""

from __future__ import annotations

from dataclasses import dataclass, replace

from interlock.workflows.model import FieldPath, ValueType

Range = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Read:
    """Such as `order["lines"][0]`. Ranges are offsets in the script."""

    path: FieldPath = ()
    """The variable's name, and the steps into its value."""
    steps: tuple[Range, ...] = ()
    """Where each of `path` is written."""
    parsed: FieldPath | None = None
    """The steps into the result, if the value is parsed as JSON."""
    place: Range = (0, 0)
    guarded: bool = False
    """It is a test, has a default, or may not be reached."""
    expects: ValueType | None = None
    """Annotations do not count, as nothing enforces them."""

    @property
    def is_bare(self) -> bool:
        return len(self.path) <= 1 and self.parsed is None

    def member(self, step: str | int, at: Range) -> Read:
        if self.parsed is not None:
            return replace(self, parsed=(*self.parsed, step))
        return replace(self, path=(*self.path, step), steps=(*self.steps, at))
