"""Something to tell the user, at a place in their text."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches

from interlock.core.codes import Code, Severity
from interlock.core.edit import Edit, Fix
from interlock.core.source import Span
from interlock.core.trace import Trace


@dataclass(frozen=True, slots=True)
class Note:
    """Another place that bears on a finding."""

    span: Span
    text: str


@dataclass(frozen=True, slots=True)
class Finding:
    code: Code
    message: str
    span: Span
    detail: str = ""
    """What happens at the span, or what to do about it. It may have several lines."""
    notes: tuple[Note, ...] = ()
    fixes: tuple[Fix, ...] = ()
    trace: Trace | None = None
    node: str = ""
    """In a workflow: the node that it is about, by the name that the platform shows."""
    cause: str = ""
    """In a workflow: the code of the root cause."""

    @property
    def severity(self) -> Severity:
        return self.code.severity


class FindingError(Exception):
    """Ends a piece of work that cannot go on, with the finding that says why."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding)
        self.finding = finding

    def __str__(self) -> str:
        return self.finding.message


def unknown_name(
    code: Code, message: str, span: Span, known: Iterable[str], *, name: str | None = None, detail: str = ""
) -> Finding:
    """A finding for a name that is not among the known ones, with a fix if one is a near miss.

    The fix replaces all of `span`. `name` is needed only where the span spells it with escapes.
    """
    by_case = {candidate.casefold(): candidate for candidate in known}
    wanted = (span.text if name is None else name).casefold()
    close = get_close_matches(wanted[:200], by_case, n=1)
    if not close:
        return Finding(code, message, span, detail)
    meant = by_case[close[0]]
    fix = Fix(f"Change to {meant}", (Edit(span, meant),))
    return Finding(code, f"{message}; did you mean {meant}?", span, detail, fixes=(fix,))
