"""From a workflow and its run to the nodes at fault."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from interlock.core import Code, Control, Finding, Result, Source, Verdict, listed
from interlock.llm import Model
from interlock.workflows.attribute import Suspect, advice_on, attributed
from interlock.workflows.model import Run, Status, Workflow
from interlock.workflows.specify import Assertion, Author, Check, checked, derived, proposed, written
from interlock.workflows.telling import trace_of

_MAX_NAMES = 5


@dataclass(frozen=True, slots=True)
class Diagnosis:
    workflow: Workflow
    run: Run | None
    task: str
    result: Result
    """The verdict, and every finding: those of the suspects first, in their order."""
    suspects: tuple[Suspect, ...] = ()
    """The most suspect first."""
    advice: tuple[Suspect, ...] = ()
    """The nodes that are only warned of."""
    checks: tuple[Check, ...] = ()
    """Every assertion, with what the run made of it."""


def diagnose(
    workflow: Workflow,
    run: Run | None = None,
    *,
    task: str = "",
    assertions: Source | None = None,
    model: Model | None = None,
    also: Sequence[Assertion] = (),
) -> Diagnosis:
    """`assertions` is the user's file. With a `model`, Claude adds some; `also` are those of an earlier time.

    Raises FindingError if the file is bad, ModelError or CancelledError.
    """
    own = written(assertions, workflow) if assertions else []
    by_claude, unusable = proposed(workflow, run, task, model) if model else ([], [])
    kept = [each for each in also if each.node in workflow.nodes]
    control = model.control if model else Control()
    checks = [
        checked(each, workflow, run, task, control) for each in (*derived(workflow), *own, *kept, *by_claude)
    ]

    suspects, minor = attributed(workflow, run, checks) if run else ([], [])
    suspects = [_with_trace(each, workflow, run) for each in suspects if run]
    told = {(each.reader or each.node).id for suspect in (*suspects, *minor) for each in suspect.evidence}
    told |= {suspect.node.id for suspect in suspects}
    advice = [*minor, *(each for each in advice_on(workflow) if each.node.id not in told)]

    findings = [
        *(each.finding for each in suspects),
        *(_about_the_run(workflow, run, is_explained=bool(suspects)) if run else ()),
        *(each.finding for each in advice),
        *_undecided(workflow, checks, unusable),
    ]
    verdicts = {finding.code.verdict for finding in findings}
    verdict = next(
        (each for each in (Verdict.VIOLATED, Verdict.INCONCLUSIVE) if each in verdicts), Verdict.CLEAN
    )
    result = Result(verdict, tuple(findings), unchecked=() if run else ("a run",))
    return Diagnosis(workflow, run, task, result, tuple(suspects), tuple(advice), tuple(checks))


def _with_trace(suspect: Suspect, workflow: Workflow, run: Run) -> Suspect:
    first = suspect.evidence[0]
    trace = trace_of(workflow, run, fatal=first.execution or first.seen_at)
    return replace(suspect, finding=replace(suspect.finding, trace=trace))


def _about_the_run(workflow: Workflow, run: Run, *, is_explained: bool) -> Iterator[Finding]:
    top = workflow.document.source.span()
    if not is_explained and run.status is Status.FAILED:
        reason = f": {run.failure.gist}" if run.failure else ", and gives no reason"
        yield Finding(
            Code.FAILED_RUN,
            f"the run failed{reason}",
            top,
            "no node shows why",
            trace=trace_of(workflow, run),
        )
    if not is_explained and run.status is Status.UNFINISHED:
        message = f"{run.name} is of a run that was stopped, or has not ended"
        yield Finding(
            Code.PARTIAL_RUN,
            message,
            top,
            "nothing is wrong in the part that it holds",
            trace=trace_of(workflow, run),
        )
    if changed := [*(workflow.nodes[each].name for each in sorted(run.edited)), *run.removed]:
        message = f"{listed(changed[:_MAX_NAMES])} changed after the run"
        yield Finding(Code.STALE_RUN, message, top, "run the workflow again, and diagnose that run")


def _undecided(workflow: Workflow, checks: Sequence[Check], unusable: Sequence[str]) -> Iterator[Finding]:
    for check in checks:
        assertion = check.assertion
        if check.error and assertion.author is not Author.DERIVED:
            name = workflow.nodes[assertion.node].name
            message = f"an assertion about {name} has no value in this run: {check.error}"
            yield Finding(Code.UNDECIDED_ASSERTION, message, assertion.span, assertion.text, node=name)
    for problem in unusable:
        message = f"one of Claude's assertions was left out: {problem}"
        yield Finding(Code.UNDECIDED_ASSERTION, message, workflow.document.source.span())
