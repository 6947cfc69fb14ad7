"""Repair with Claude: it proposes, and the gate decides."""

from collections.abc import Sequence
from dataclasses import dataclass

from interlock.core import Control, Edit, Fix, counted
from interlock.llm import Failure, Model, ModelError, ModelSettings, Tokens
from interlock.patching import ROUNDS, Experience, Problem, Refusal, propose_fix
from interlock.repair import prompts
from interlock.repair.gate import Gate, Judgement
from interlock.repair.saving import sources_of


@dataclass(frozen=True, slots=True)
class ClaudeRepair:
    fix: Fix | None
    """The gate has accepted it."""
    message: str
    """What came of asking, in a sentence or two for the user."""
    rounds: int
    tokens: Tokens
    failure: Failure | None = None
    """Why the model could not be used. None with no fix means that the gate refused every patch."""


def repair_with_claude(
    gate: Gate,
    settings: ModelSettings,
    control: Control,
    *,
    experience: Experience | None = None,
) -> ClaudeRepair:
    """Blocks, so keep it off an event loop. It changes no file of the user's. Raises only CancelledError."""
    if not gate.faults:
        return ClaudeRepair(None, "There is no known fault to mend.", 0, Tokens())
    model = Model(settings, control)
    try:
        outcome = propose_repair(gate, model, experience or Experience())
    except ModelError as error:
        return ClaudeRepair(None, str(error), model.rounds, model.tokens, error.failure)
    if isinstance(outcome, Refusal):
        message = f"Claude found no fix in {counted(ROUNDS, 'round')}. Last refusal: {outcome.reason}."
        return ClaudeRepair(None, message, model.rounds, model.tokens)
    return ClaudeRepair(outcome, "Claude's fix is verified.", model.rounds, model.tokens)


def propose_repair(gate: Gate, model: Model, experience: Experience) -> Fix | Refusal:
    """For a gate that has faults. Raises ModelError or CancelledError."""

    def judge(edits: Sequence[Edit]) -> Refusal | None:
        judgement = gate.judge(edits)
        return None if judgement.accepted else Refusal(judgement.reason, _remaining(judgement))

    return propose_fix(_problem(gate), judge, model, experience)


def _problem(gate: Gate) -> Problem:
    first = gate.faults[0]
    return Problem(
        instructions=prompts.REPAIR,
        sources=sources_of(gate.workspace).values(),
        headline=first.message,
        diagnosis=prompts.explained(gate.faults),
        strategy=prompts.strategy(gate.faults),
        shape=prompts.shape(first),
    )


def _remaining(judgement: Judgement) -> str:
    if not (judgement.result and judgement.result.findings):
        return ""
    findings = prompts.explained(judgement.result.findings)
    return f"The check of the patched files, with their line numbers and not the original's:\n{findings}"
