"""A diagnosis of files on disk, and the writing of its patch. Only this module touches them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from interlock.core import CancelledError, Code, Control, Finding, FindingError, Result, Source, Verdict
from interlock.llm import Model, ModelError, ModelSettings, Tokens
from interlock.report import as_json, failed
from interlock.system.replacing import is_read_only, replace_file
from interlock.workflows.attribute import Suspect
from interlock.workflows.diagnosis import Diagnosis, diagnose
from interlock.workflows.documents import encoding_of, load
from interlock.workflows.patch import Mending, Patch, Refused, Trial, mend
from interlock.workflows.platforms import carries_run, read_run, read_workflow
from interlock.workflows.specify import Check

_NO_CONTROL = Control()


@dataclass(frozen=True, slots=True)
class Report:
    path: Path
    result: Result
    diagnosis: Diagnosis | None = None
    mending: Mending | None = None
    """None if there was nothing to mend."""
    is_written: bool = False
    problem: str = ""
    """Why something that was asked for beside the diagnosis was not done, as a sentence."""
    tokens: Tokens | None = None

    def as_json(self) -> dict[str, Any]:
        whole = as_json({self.path: self.result})
        checks = self.diagnosis.checks if self.diagnosis else ()
        whole["results"][0] |= {
            **(self.mending or Mending(None)).as_json(),
            "written": self.is_written,
            "problem": self.problem or None,
            "assertions": [self._assertion(check) for check in checks],
        }
        return whole

    def _assertion(self, check: Check) -> dict[str, str]:
        assertion = check.assertion
        assert self.diagnosis
        return {
            "node": self.diagnosis.workflow.nodes[assertion.node].name,
            "kind": assertion.kind.value,
            "assert": assertion.text,
            "meaning": assertion.meaning,
            "author": assertion.author.value,
            "outcome": check.outcome.value,
        }


def assertions_path(workflow: Path) -> Path:
    return workflow.parent / f"{workflow.stem}.assertions.json"


def examine(
    workflow: Path,
    run: Path | None = None,
    *,
    task: str = "",
    write: bool = False,
    claude: ModelSettings | None = None,
    command: Sequence[str] = (),
    control: Control = _NO_CONTROL,
) -> Report:
    """Raises only CancelledError. If Claude fails, the report has what was found without it."""
    model = Model(claude, control) if claude else None
    try:
        report = _diagnosed(workflow, run, task, model)
    except CancelledError:
        raise
    except Exception as error:
        return Report(workflow, failed(error, workflow.name))
    try:
        report = _mended(report, None if report.problem else model, command, control)
        if write and report.mending and report.mending.patch and report.diagnosis and not report.problem:
            _write(workflow, report.diagnosis, report.mending.patch)
            report = replace(report, is_written=True)
    except (ModelError, FindingError) as error:
        report = replace(report, problem=f"{str(error)[0].upper()}{str(error)[1:].rstrip('.')}.")
    return replace(report, tokens=model.tokens if model and model.rounds else None)


def _diagnosed(path: Path, run_path: Path | None, task: str, model: Model | None) -> Report:
    source = load(path)
    workflow = read_workflow(source)
    recorded = load(run_path) if run_path else source if carries_run(source) else None
    run = read_run(recorded, workflow) if recorded else None
    own = load(assertions_path(path)) if assertions_path(path).exists() else None
    try:
        diagnosis, problem = diagnose(workflow, run, task=task, assertions=own, model=model), ""
    except ModelError as error:
        diagnosis, problem = diagnose(workflow, run, task=task, assertions=own), str(error)
    result = diagnosis.result
    if result.verdict is Verdict.CLEAN and run and run.edited and recorded and _was_faulty(recorded):
        result = replace(result, verdict=Verdict.INCONCLUSIVE)
    return Report(path, result, diagnosis, problem=problem)


def _was_faulty(recorded: Source) -> bool:
    """With the workflow that it carries. An edit can hide a fault, but only a new run shows it mended."""
    ran = read_workflow(recorded)
    return diagnose(ran, read_run(recorded, ran)).result.verdict is not Verdict.CLEAN


def _mended(report: Report, model: Model | None, command: Sequence[str], control: Control) -> Report:
    diagnosis = report.diagnosis
    assert diagnosis
    broken = [
        each for each in diagnosis.advice if each.finding.code is Code.BROKEN_NODE and not diagnosis.run
    ]
    if not (suspect := next(iter([*diagnosis.suspects, *broken]), None)):
        return report
    original = diagnosis.workflow.document.original
    if carries_run(original):
        return replace(report, mending=Mending(None))
    if changed := _changed_near(suspect, diagnosis):
        refused = Refused(f"a patch for {suspect.node.name}", f"{changed} was changed after the run")
        return replace(report, mending=Mending(None, (refused,)))
    trial = Trial(command, control, _encoding(report.path)) if command else None
    return replace(report, mending=mend(diagnosis, suspect, model=model, trial=trial))


def _changed_near(suspect: Suspect, diagnosis: Diagnosis) -> str | None:
    """The change may be the fix, which must not be made twice."""
    workflow, edited = diagnosis.workflow, diagnosis.run.edited if diagnosis.run else ()
    near = [suspect.node.id, *(each.reader.id for each in suspect.evidence if each.reader)]
    near += (edge.source for kind in (False, True) for edge in workflow.edges_into(near[0], capability=kind))
    return next((workflow.nodes[each].name for each in near if each in edited), None)


def _encoding(path: Path) -> str:
    with path.open("rb") as file:
        return encoding_of(file.read(2))


def _write(path: Path, diagnosis: Diagnosis, patch: Patch) -> None:
    document = diagnosis.workflow.document
    try:
        if load(path) != document.original:
            raise OSError(0, "it was edited meanwhile")
        if is_read_only(path):
            raise OSError(0, "it is read-only")
        replace_file(path, document.edited(patch.fix.edits).text.encode(_encoding(path)))
    except OSError as error:
        message = f"the patch was not written to {path.name}: {error.strerror}"
        raise FindingError(Finding(Code.UNWRITABLE, message, Source(path.name, "").span())) from None
