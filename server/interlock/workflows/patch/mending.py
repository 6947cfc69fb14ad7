"""Tries the rules and then Claude, until a patch passes the assessment and the user's command."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from interlock.core import Edit, Fix
from interlock.llm import Model
from interlock.patching import Experience, Refusal, propose_fix
from interlock.workflows.attribute import Suspect
from interlock.workflows.diagnosis import Diagnosis
from interlock.workflows.documents import MovedSecretError
from interlock.workflows.patch.assessment import Assessment, assess
from interlock.workflows.patch.claude import problem_of
from interlock.workflows.patch.inference import inferred
from interlock.workflows.patch.results import Criterion, Mending, Patch, Refused, Remark
from interlock.workflows.patch.rules import Candidate, candidates
from interlock.workflows.patch.trial import Trial
from interlock.workflows.platforms import patcher_of


def patches_by_rule(diagnosis: Diagnosis, suspect: Suspect) -> list[Patch]:
    judged = (
        (each, _judged(diagnosis, suspect, each.edits, None)) for each in _candidates(diagnosis, suspect)
    )
    return [_patch(suspect, each, ruling) for each, ruling in judged if isinstance(ruling, Assessment)]


def mend(
    diagnosis: Diagnosis, suspect: Suspect, *, model: Model | None = None, trial: Trial | None = None
) -> Mending:
    """Raises ModelError, CancelledError, or FindingError if the trial's command cannot be run."""
    refused: list[Refused] = []
    found = _by_rule(diagnosis, suspect, trial, refused) or (
        model and _by_claude(diagnosis, suspect, trial, refused, model)
    )
    if not found:
        return Mending(None, tuple(refused))
    patch, assessment = found
    opinion = [inferred(assessment.change, diagnosis.run, diagnosis.task, model)] if model else []
    return Mending(replace(patch, remarks=(*patch.remarks, *opinion), was_run=bool(trial)), tuple(refused))


def _by_rule(
    diagnosis: Diagnosis, suspect: Suspect, trial: Trial | None, refused: list[Refused]
) -> tuple[Patch, Assessment] | None:
    for candidate in _candidates(diagnosis, suspect):
        ruling = _judged(diagnosis, suspect, candidate.edits, trial)
        if isinstance(ruling, Assessment):
            return _patch(suspect, candidate, ruling), ruling
        refused.append(Refused(candidate.title, ruling.reason, ruling.evidence))
    return None


def _by_claude(
    diagnosis: Diagnosis, suspect: Suspect, trial: Trial | None, refused: list[Refused], model: Model
) -> tuple[Patch, Assessment] | None:
    accepted: list[Assessment] = []

    def gate(edits: Sequence[Edit]) -> Refusal | None:
        ruling = _judged(diagnosis, suspect, edits, trial)
        if isinstance(ruling, Refusal):
            return ruling
        accepted.append(ruling)
        return None

    fix = propose_fix(problem_of(diagnosis, suspect, refused), gate, model, Experience())
    if isinstance(fix, Refusal):
        refused.append(Refused("Claude's last patch", fix.reason, fix.evidence))
        return None
    [assessment] = accepted
    return replace(_patch(suspect, Candidate(fix.title, fix.edits), assessment), by_claude=True), assessment


def _candidates(diagnosis: Diagnosis, suspect: Suspect) -> Iterator[Candidate]:
    """A node often has one slip in several places, so a patch for all of them comes first."""
    workflow = diagnosis.workflow
    try:
        first, *others = (list(candidates(workflow, patcher_of(workflow), each)) for each in suspect.evidence)
    except MovedSecretError:
        return
    best = [each[0] for each in (first, *others) if each]
    edits = list(dict.fromkeys(edit for each in best for edit in each.edits))
    if first and len(edits) > len(first[0].edits) and _are_apart(edits):
        titles = dict.fromkeys(
            each.title if each is best[0] else each.title[0].lower() + each.title[1:] for each in best
        )
        yield Candidate(
            "; ".join(titles),
            tuple(edits),
            "; ".join(dict.fromkeys(each.caveat for each in best if each.caveat)),
        )
    yield from first


def _are_apart(edits: Sequence[Edit]) -> bool:
    spans = sorted((edit.span.start, edit.span.end) for edit in edits)
    return all(
        end <= start and (first, end) != (start, last) for (first, end), (start, last) in pairwise(spans)
    )


def _judged(
    diagnosis: Diagnosis, suspect: Suspect, edits: Sequence[Edit], trial: Trial | None
) -> Assessment | Refusal:
    ruling = assess(diagnosis.workflow, diagnosis.run, suspect.evidence[0], edits)
    return (isinstance(ruling, Assessment) and trial and trial(diagnosis, edits)) or ruling


def _patch(suspect: Suspect, candidate: Candidate, assessment: Assessment) -> Patch:
    caveats = [Remark(Criterion.CAVEAT, candidate.caveat, confirmed=False)] if candidate.caveat else []
    return Patch(Fix(candidate.title, assessment.edits), suspect.node, False, (*assessment.remarks, *caveats))
