"""Propose, judge, and propose again with the reason for the refusal."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from interlock.core import Progress
from interlock.llm import DATA_RULE, Model, quoted
from interlock.llm.model import Reply

ROUNDS = 4

Accepted = TypeVar("Accepted")


@dataclass(frozen=True, slots=True)
class Refusal:
    reason: str
    """A clause with no full stop, for a person or the model."""
    evidence: str = ""
    """More for the model, such as the counterexample that remains."""


def until_accepted(
    model: Model,
    instructions: str,
    prompt: str,
    form: type[Reply],
    judge: Callable[[Reply], Accepted | Refusal],
    *,
    subject: str,
    rounds: int = ROUNDS,
) -> Accepted | Refusal:
    """What `judge` makes of the first reply that it accepts, or else its last refusal.

    `subject` names what is asked for, such as `a fix`. Raises ModelError or CancelledError.
    """
    turns = [prompt]
    ruling: Accepted | Refusal = Refusal("nothing was asked")
    for number in range(1, rounds + 1):
        model.control.report(Progress("claude", f"writing {subject}, round {number} of {rounds}"))
        reply = model.ask(f"{instructions}\n\n{DATA_RULE}", turns, form)
        model.control.report(Progress("claude", f"checking {subject}, round {number} of {rounds}"))
        ruling = judge(reply)
        if not isinstance(ruling, Refusal):
            break
        turns += [reply.model_dump_json(by_alias=True), _feedback(ruling)]
    return ruling


def _feedback(refusal: Refusal) -> str:
    why = quoted(f"{refusal.reason}\n\n{refusal.evidence}")
    return (
        f"That was refused:\n{why}\nNone of it was kept. Reply in full again, with whatever was right in it."
    )
