"""Changes to the user's text."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import unified_diff

from interlock.core.source import Source, Span


@dataclass(frozen=True, slots=True)
class Edit:
    """Put `text` in place of `span`: an empty span inserts, and an empty text removes."""

    span: Span
    text: str


@dataclass(frozen=True, slots=True)
class Fix:
    title: str
    edits: tuple[Edit, ...]


def apply_edits(source: Source, edits: Iterable[Edit]) -> Source:
    """Apply those of the edits that are for this file. Insertions at one place keep their order."""
    own = [edit for edit in edits if edit.span.source.name == source.name]
    pieces, done = [], 0
    for edit in sorted(own, key=lambda edit: (edit.span.start, edit.span.end)):
        if edit.span.source != source:
            raise ValueError(f"{source.name} has changed since the edit was made")
        if edit.span.start < done:
            raise ValueError(f"two edits overlap at {source.name}:{edit.span.line}")
        pieces += [source.text[done : edit.span.start], edit.text]
        done = edit.span.end
    return Source(source.name, "".join(pieces) + source.text[done:])


def diff(old: Source, new: Source) -> list[str]:
    """The lines of a unified diff, for reading: line endings are left out."""
    before, after = ([line.rstrip("\r\n") for line in each.lines] for each in (old, new))
    return list(unified_diff(before, after, old.name, new.name, n=2, lineterm=""))
