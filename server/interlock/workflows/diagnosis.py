"""From a workflow and its run to the nodes at fault."""

from collections.abc import Sequence
from dataclasses import dataclass

from interlock.core import Result, Source, Verdict
from interlock.llm import Model
from interlock.workflows.attribute import Suspect
from interlock.workflows.model import Run, Workflow
from interlock.workflows.specify import Assertion, Check


@dataclass(frozen=True, slots=True)
class Diagnosis:
    workflow: Workflow
    run: Run | None
    task: str
    result: Result
    """The verdict, and every finding: those of the suspects first, in their order."""
    suspects: tuple[Suspect, ...] = ()
    """The most suspect first."""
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
    raise NotImplementedError(Verdict.INCONCLUSIVE)
