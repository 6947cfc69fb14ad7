"""What is marked on a workflow, also once it has been edited and its run is of an older text."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from interlock.core import Code, Finding, Span
from interlock.workflows.attribute import Suspect
from interlock.workflows.diagnosis import Diagnosis, diagnose
from interlock.workflows.model import Workflow


@dataclass(frozen=True, slots=True)
class Mark:
    finding: Finding
    diagnosis: Diagnosis
    suspect: Suspect | None = None
    """None if there is nothing to patch."""


def marks_of(diagnosis: Diagnosis) -> list[Mark]:
    suspects = {id(each.finding): each for each in (*diagnosis.suspects, *diagnosis.advice)}
    return [Mark(finding, diagnosis, suspects.get(id(finding))) for finding in diagnosis.result.findings]


def edited_nodes(before: Workflow, now: Workflow) -> frozenset[str]:
    """Those that were added, removed, set up or connected otherwise. Moving one is no edit."""
    names = {*before.nodes, *now.nodes}
    return frozenset(name for name in names if _substance(before, name) != _substance(now, name))


def marks_after_edits(past: Diagnosis, present: Diagnosis, edited: frozenset[str]) -> Iterator[Mark]:
    """Both diagnoses are of one run: on the text that ran, and on the present one.

    The second alone would mislead. It takes a new retry for one that did not help, or blames the next node
    for old data. So it counts only where it agrees with the first about nodes that are as they were.
    """
    claims = {(each.node.id, each.cause, each.finding.code) for each in (*past.suspects, *past.advice)}
    codes = {Code.UNDECIDED_ASSERTION, *(finding.code for finding in past.result.findings)}
    standing = [
        mark
        for mark in marks_of(present)
        if (suspect := mark.suspect)
        and (suspect.node.id, suspect.cause, suspect.finding.code) in claims
        and edited.isdisjoint(_involved(suspect))
    ]
    marked = {mark.suspect.node.id for mark in standing if mark.suspect}
    yield from standing
    yield from (
        Mark(_former(each, present.workflow), present) for each in past.suspects if each.node.id not in marked
    )
    yield from (mark for mark in marks_of(present) if not mark.suspect and mark.finding.code in codes)
    advice = marks_of(diagnose(present.workflow))
    yield from (mark for mark in advice if mark.suspect and mark.suspect.node.id not in marked)


def _involved(suspect: Suspect) -> Iterator[str]:
    first = suspect.evidence[0]
    return (node.id for node in (first.node, first.reader) if node)


def _former(suspect: Suspect, workflow: Workflow) -> Finding:
    def place(name: str) -> Span:
        node = workflow.nodes.get(name)
        return node.span if node else workflow.document.source.span()

    old = suspect.finding
    trace = old.trace and replace(
        old.trace, steps=tuple(replace(step, span=place(step.label)) for step in old.trace.steps)
    )
    message = f"before your edits, {old.message}"
    detail = "only a new run can show whether that is mended"
    return Finding(Code.STALE_RUN, message, place(suspect.node.id), detail, trace=trace, node=old.node)


def _substance(workflow: Workflow, name: str) -> object:
    node = workflow.nodes.get(name)
    edges = (*workflow.edges_into(name), *workflow.edges_into(name, capability=True))
    feeds = {(edge.source, edge.source_port, edge.target_port) for edge in edges}
    return node and (node.config and node.config.value, node.handling, node.disabled, feeds)
