"""What patching comes to."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from interlock.core import Edit, Fix, Source, apply_edits, diff
from interlock.workflows.model import Node

_MAX_LINE = 400
_CONTEXT = 60


class Criterion(StrEnum):
    STRUCTURE = "structure"
    HONESTY = "honesty"
    REFERENCES = "references"
    CAUSE = "cause"
    SIZE = "size"
    INFERENCE = "inference"
    CAVEAT = "caveat"


@dataclass(frozen=True, slots=True)
class Remark:
    """What the assessment found on one count, in a patch that it let through."""

    criterion: Criterion
    text: str
    confirmed: bool = True
    """False if it could not be told, or speaks against the patch without ruling it out."""


@dataclass(frozen=True, slots=True)
class Patch:
    fix: Fix
    """Its edits hold no secret and cover none, so their offsets fit the file itself."""
    node: Node = field(repr=False)
    """The suspect that it is for."""
    by_claude: bool
    remarks: tuple[Remark, ...]
    was_run: bool = False
    """The user's command passed on a patched copy."""

    @property
    def standing(self) -> str:
        return "assessed, and your command passed on it" if self.was_run else "assessed, not run"

    @property
    def diff(self) -> str:
        """For reading: secrets are masked, and a long line is cut down to what changes."""
        old = self.fix.edits[0].span.source
        lines = diff(old, apply_edits(old, self.fix.edits))
        if max(map(len, lines)) > _MAX_LINE:
            lines[2:] = [line for edit in self.fix.edits for line in _excerpt(edit)]
        return "\n".join(lines)

    def as_json(self) -> dict[str, Any]:
        return {
            "title": self.fix.title,
            "node": self.node.name,
            "author": "Claude" if self.by_claude else "rule",
            "run": self.was_run,
            "standing": self.standing,
            "assessment": [
                {"criterion": each.criterion.value, "confirmed": each.confirmed, "text": each.text}
                for each in self.remarks
            ],
            "diff": self.diff,
        }


@dataclass(frozen=True, slots=True)
class Refused:
    title: str
    reason: str
    """A clause with no full stop."""
    output: str = ""
    """The end of what the user's command printed, with secrets masked."""


@dataclass(frozen=True, slots=True)
class Mending:
    patch: Patch | None
    refused: tuple[Refused, ...] = ()
    """What was tried before it, or in vain."""

    def as_json(self) -> dict[str, Any]:
        refused = [
            {"title": each.title, "reason": each.reason, "output": each.output} for each in self.refused
        ]
        return {"patch": self.patch and self.patch.as_json(), "refused": refused}


def _excerpt(edit: Edit) -> Iterator[str]:
    span = edit.span
    lead = span.source.text[max(span.start - _CONTEXT, span.source.line(span.line).start) : span.start]
    rest = span.source.text[span.end : min(span.end + _CONTEXT, span.source.line(span.after.line).end)]
    yield f"@@ line {span.line}, column {span.column} @@"
    for sign, text in (("-", span.text), ("+", edit.text)):
        yield from (sign + line.rstrip("\r\n") for line in Source("", lead + text + rest).lines)
