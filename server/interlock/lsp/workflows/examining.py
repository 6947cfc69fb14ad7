"""In a worker: from the editor's text to a diagnosis, with as much of the input as can be used."""

from dataclasses import dataclass, replace
from pathlib import Path

from interlock.core import Finding, FindingError, Fix, Source, counted
from interlock.llm import Model
from interlock.lsp.workflows.cards import cards_of
from interlock.lsp.workflows.inputs import Inputs
from interlock.lsp.workflows.marks import Mark, edited_nodes, marks_after_edits, marks_of
from interlock.lsp.workflows.work import Examined
from interlock.workflows.diagnosis import Diagnosis, diagnose
from interlock.workflows.documents import load
from interlock.workflows.model import Run, Workflow
from interlock.workflows.patch import patches_by_rule
from interlock.workflows.platforms import read_run, read_workflow
from interlock.workflows.telling import trace_of

MOST_MARKS = 200
MOST_FIXES = 3


@dataclass(frozen=True, slots=True)
class Attempt:
    diagnosis: Diagnosis
    """Of the present text."""
    marks: list[Mark]
    summary: str
    bad_run: Finding | None
    bad_assertions: Finding | None


def attempt(inputs: Inputs, model: Model | None = None) -> Attempt:
    """A bad run, or a half-typed assertion, is left out. Raises FindingError for a bad workflow."""
    workflow, choice = read_workflow(inputs.workflow), inputs.choice
    try:
        run = read_run(recorded := load(choice.run), workflow) if choice else None
    except FindingError as error:
        # The run's file is not shown, and may have the same name as the workflow's.
        bad_run = replace(error.finding, span=workflow.document.source.span(), notes=(), fixes=())
        return replace(attempt(replace(inputs, choice=None)), summary="it cannot be used", bad_run=bad_run)

    before = read_workflow(choice.workflow) if choice and choice.workflow != inputs.workflow else workflow
    edited = edited_nodes(before, workflow) if before is not workflow else frozenset()
    run = run and replace(run, edited=run.edited | edited.intersection(workflow.nodes))
    present, bad_assertions = _diagnosed(inputs, workflow, run, model)
    past = _diagnosed(inputs, before, read_run(recorded, before), None)[0] if edited else present
    marks = list(marks_after_edits(past, present, edited)) if edited else marks_of(present)
    remarks = (
        _verdict(past, marks),
        f"{counted(len(edited), 'node')} changed since, so run it again" if edited else "",
        "your assertions have an error" if bad_assertions else "",
    )
    return Attempt(present, marks[:MOST_MARKS], "; ".join(filter(None, remarks)), None, bad_assertions)


def examined(inputs: Inputs) -> Examined:
    try:
        made = attempt(inputs)
    except FindingError as error:
        return Examined((error.finding,), summary="the workflow has an error", refusal=error.finding)
    findings, run = [mark.finding for mark in made.marks], made.diagnosis.run
    is_told = any(each.trace for each in findings)
    return Examined(
        findings=(*findings, *filter(None, [made.bad_run, made.bad_assertions])),
        patchable=frozenset(index for index, mark in enumerate(made.marks) if mark.suspect),
        cards=tuple(cards_of(made.diagnosis)),
        summary=made.summary,
        trace=trace_of(made.diagnosis.workflow, run) if run and not is_told else None,
        refusal=made.bad_run,
    )


def fixes_by_rule(inputs: Inputs, finding: int) -> list[Fix]:
    return [
        replace(patch.fix, title=f"{patch.fix.title} ({patch.standing})")
        for mark in attempt(inputs).marks[finding : finding + 1]
        if mark.suspect
        for patch in patches_by_rule(mark.diagnosis, mark.suspect)[:MOST_FIXES]
    ]


def _diagnosed(
    inputs: Inputs, workflow: Workflow, run: Run | None, model: Model | None
) -> tuple[Diagnosis, Finding | None]:
    """With the error in the user's assertions, if it had to do without them."""
    task, by_claude = (inputs.choice.task, inputs.choice.by_claude) if inputs.choice else ("", ())
    also = [replace(each, span=node.span) for each in by_claude if (node := workflow.nodes.get(each.node))]
    try:
        own = _assertions(inputs.assertions)
        return diagnose(workflow, run, task=task, assertions=own, model=model, also=also), None
    except FindingError as error:
        return diagnose(workflow, run, task=task, model=model, also=also), error.finding


def _assertions(given: Source | Path | None) -> Source | None:
    if isinstance(given, Path):
        return load(given) if given.exists() else None
    return given


def _verdict(diagnosis: Diagnosis, marks: list[Mark]) -> str:
    if not diagnosis.suspects:
        return diagnosis.result.verdict.value
    first, *others = diagnosis.suspects
    rest = f", with {counted(len(others), 'other suspect')}" if others else ""
    stands = any(
        (each.finding.node, each.finding.code) == (first.finding.node, first.finding.code) for each in marks
    )
    return f"{first.node.name} {'is' if stands else 'was'} at fault{rest}"
