"""Evidence as a finding."""

from collections.abc import Sequence

from interlock.core import Code, Finding, Note
from interlock.workflows.attribute.evidence import Evidence, Suspect

_MAX_NOTES = 8


def suspect_of(evidence: Sequence[Evidence], code: Code) -> Suspect:
    """From all that stands against one node, the strongest first."""
    first, *more = evidence
    node, cause = first.node, first.cause
    notes = [*first.notes, *(Note(each.span, f"{node.name} also {each.text}") for each in more)]
    finding = Finding(
        code,
        f"{node.name} {first.text}",
        first.span,
        f"cause {cause}, {cause.words}: {cause.strategy}",
        tuple(notes if len(notes) <= _MAX_NOTES else [*notes[: _MAX_NOTES - 1], notes[-1]]),
        node=node.name,
        cause=cause.value,
    )
    return Suspect(node, tuple(evidence), finding)
