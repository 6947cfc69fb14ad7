"""In a worker: the two things that Claude is asked about a workflow."""

from interlock.core import Control, FindingError, Fix, counted
from interlock.llm import Failure, Model, ModelError, ModelSettings
from interlock.lsp.repairs.work import Reply
from interlock.lsp.workflows.examining import attempt
from interlock.lsp.workflows.inputs import Inputs
from interlock.workflows.patch import mend
from interlock.workflows.specify import Assertion, Author


def for_assertions(inputs: Inputs, control: Control) -> tuple[Reply, tuple[Assertion, ...]]:
    """Raises FindingError if the workflow or the run cannot be read, and then Claude is not asked."""
    model = Model(ModelSettings(), control)
    try:
        made = attempt(inputs, model)
    except ModelError as error:
        return _reply(str(error), model, error.failure), ()
    if made.bad_run:
        raise FindingError(made.bad_run)
    added = tuple(each.assertion for each in made.diagnosis.checks if each.assertion.author is Author.CLAUDE)
    return _reply(f"Claude added {counted(len(added), 'assertion')}.", model), added


def for_patch(inputs: Inputs, finding: int, control: Control) -> tuple[Reply, Fix | None]:
    mark, model = next(iter(attempt(inputs).marks[finding:]), None), Model(ModelSettings(), control)
    if not mark or not mark.suspect:
        return _reply("There is no known fault to mend.", model), None
    try:
        mending = mend(mark.diagnosis, mark.suspect, model=model)
    except ModelError as error:
        return _reply(str(error), model, error.failure), None
    if not (patch := mending.patch):
        last = "".join(f" Last refusal: {each.reason}." for each in mending.refused[-1:])
        return _reply(f"Claude found no fix in {counted(model.rounds, 'round')}.{last}", model), None
    doubts = "".join(f" Note: {each.text}." for each in patch.remarks if not each.confirmed)
    return _reply(f"The fix was {patch.standing}.{doubts}", model), patch.fix


def _reply(message: str, model: Model, failure: Failure | None = None) -> Reply:
    return Reply(message, failure, model.rounds, model.tokens)
