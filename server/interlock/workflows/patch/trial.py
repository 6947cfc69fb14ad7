"""Runs the user's own command on a patched copy. It is the only place where a workflow is run."""

import os
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from interlock.core import Code, Control, Edit, Finding, FindingError, Progress, Source, Verdict
from interlock.patching import Refusal
from interlock.system import supervisor
from interlock.system.scratch import Scratch, StartError, SupervisorKilledError
from interlock.workflows.diagnosis import Diagnosis, diagnose
from interlock.workflows.documents.masking import masked_text
from interlock.workflows.platforms import carries_run, read_run, read_workflow
from interlock.workflows.specify import Author

PLACEHOLDER = "{}"
_MAX_SECONDS = 600
_MAX_READ = 50_000_000
_MAX_SHOWN = 2_000


class _TooSlowError(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Trial:
    command: Sequence[str]
    """The copy's path takes the place of `{}`, or else is added at the end. No shell reads it."""
    control: Control
    encoding: str = "utf-8"

    def __call__(self, diagnosis: Diagnosis, edits: Sequence[Edit]) -> Refusal | None:
        """Raises FindingError if the command cannot be run at all, or CancelledError."""
        document = diagnosis.workflow.document
        patched = document.edited(edits)
        self.control.report(Progress("trial", f"running {self.command[0]}"))
        try:
            status, output = self._run(patched)
        except _TooSlowError:
            return Refusal(f"your command did not end within {_MAX_SECONDS // 60} minutes")
        except (StartError, SupervisorKilledError, OSError) as error:
            message = f"the command {self.command[0]} cannot be run: {error or 'it was killed'}"
            raise FindingError(Finding(Code.UNREADABLE, message, Source("", "").span())) from None
        if fault := _fault_in(output, patched, diagnosis):
            return Refusal(f"in the run that your command printed, {fault}")
        # Masked before it is cut, so that no secret is cut in two.
        shown = masked_text(output[-10 * _MAX_SHOWN :], (diagnosis.run or document).secrets)
        return Refusal(f"your command exited with {status}", shown.strip()[-_MAX_SHOWN:]) if status else None

    def _run(self, patched: Source) -> tuple[int, str]:
        deadline = time.monotonic() + _MAX_SECONDS

        def watch() -> None:
            self.control.raise_if_cancelled()
            if time.monotonic() > deadline:
                raise _TooSlowError

        with closing(Scratch()) as scratch:
            scratch.wait_until_ready()
            copy = scratch.folder / "patched" / patched.name
            copy.parent.mkdir()
            copy.write_bytes(patched.text.encode(self.encoding))
            words = [word.replace(PLACEHOLDER, str(copy)) for word in self.command]
            words += [str(copy)] if words == list(self.command) else []
            status = scratch.execute(words, dict(os.environ), watch, Path.cwd())
            with (scratch.folder / supervisor.OUTPUT).open("rb") as file:
                return status, file.read(_MAX_READ).decode(errors="replace")


def _fault_in(output: str, patched: Source, before: Diagnosis) -> str:
    """A run can end in success and still be wrong, so one that the command prints is diagnosed too."""
    workflow, printed = read_workflow(patched), Source("the output", output)
    try:
        run = read_run(printed, workflow)
    except FindingError as error:
        is_a_run = carries_run(printed) or error.finding.code is Code.WRONG_RUN
        return error.finding.message if is_a_run else ""
    own = [check.assertion for check in before.checks if check.assertion.author is not Author.DERIVED]
    # The command may have adapted the copy in order to run it.
    result = diagnose(
        workflow, replace(run, edited=frozenset(), removed=()), task=before.task, also=own
    ).result
    return result.findings[0].message if result.verdict is not Verdict.CLEAN else ""
