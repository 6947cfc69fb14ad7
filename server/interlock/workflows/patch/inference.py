"""A second opinion: Claude fills in what a patch changes, without seeing the old value or the new one."""

import json
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import reduce
from operator import getitem
from typing import Any

from pydantic import BaseModel, Field

from interlock.core import Progress
from interlock.llm import DATA_RULE, Model, ModelError, quoted
from interlock.workflows.briefing import definition_brief, run_brief
from interlock.workflows.model import FieldPath, Run
from interlock.workflows.model.values import as_json, shown, spelt
from interlock.workflows.patch.change import Change, substance
from interlock.workflows.patch.results import Criterion, Remark

_MOST_BLANKS = 6
_MAX_COMPARED = 4_000
_INSTRUCTIONS = """\
Some settings of a low-code workflow are masked, each as <<N>>. Infer each from the rest of the workflow, \
the task and the recorded data, as it must be for the workflow to work. The run was made before those \
settings were right, and may have failed."""


class Guess(BaseModel, extra="forbid"):
    number: int
    value: str = Field(description="The text of the setting, or its JSON if it is not text.")


class Guesses(BaseModel, extra="forbid"):
    guesses: list[Guess]


@dataclass(frozen=True, slots=True)
class _Blank:
    name: str
    old: Any
    new: Any


def inferred(change: Change, run: Run | None, task: str, model: Model) -> Remark:
    """Raises CancelledError. A patch stands without the opinion, so a failure to get it is only remarked."""
    blanks: list[_Blank] = []
    configs, questions = {}, []
    for key in sorted(change.nodes & change.old.nodes.keys() & change.new.nodes.keys()):
        node = change.new.nodes[key]
        masked: Any = deepcopy(substance(node))
        configs[key] = masked
        for path, old, new in _differences(substance(change.old.nodes[key]), substance(node), ()):
            blanks.append(_Blank(f"{spelt(path[-1:])} of {node.name}", old, new))
            reduce(getitem, path[:-1], masked)[path[-1]] = f"<<{len(blanks)}>>"
    for source, _, target, port in sorted(change.added_links):
        if {source, target} <= change.old.nodes.keys():
            blanks.append(_Blank(f"what leads to {change.old.nodes[target].name}", None, source))
            questions.append(f"edge <<{len(blanks)}>> -> {target} [{port}]")
    if not 0 < len(blanks) <= _MOST_BLANKS:
        return Remark(
            Criterion.INFERENCE,
            "it is no change of a few settings, so Claude was not asked to infer it",
            confirmed=False,
        )

    brief = "\n".join([definition_brief(change.old, configs), *questions])
    sections = {"The task": task, "The workflow": brief, "The run": run_brief(change.old, run) if run else ""}
    prompt = "\n\n".join(f"# {title}\n{quoted(text)}" for title, text in sections.items() if text)
    model.control.report(Progress("claude", "inferring the masked settings"))
    try:
        reply = model.ask(f"{_INSTRUCTIONS}\n\n{DATA_RULE}", [prompt], Guesses)
    except ModelError as error:
        return Remark(Criterion.INFERENCE, f"Claude gave no second opinion: {error}", confirmed=False)
    guesses = {guess.number: guess.value for guess in reply.guesses}
    for number, blank in enumerate(blanks, 1):
        if not _agrees(guesses.get(number), blank):
            said = shown(guesses[number]) if number in guesses else "nothing"
            text = f"from the rest of the workflow, Claude infers {said} for {blank.name}, unlike the patch"
            return Remark(Criterion.INFERENCE, text, confirmed=False)
    return Remark(Criterion.INFERENCE, "with the changed settings masked, Claude infers much the same")


def _differences(old: Any, new: Any, path: FieldPath) -> Iterator[tuple[FieldPath, Any, Any]]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key, each in new.items():
            yield from _differences(old.get(key), each, (*path, key))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from _differences(*pair, (*path, index))
    elif old != new:
        yield path, old, new


def _agrees(guess: str | None, blank: _Blank) -> bool:
    """Text agrees if it is nearer to the new than to the old. A number does if it moves the same way."""
    if guess is None:
        return False
    if type(blank.new) in {int, float} and type(number := as_json(guess)) in {int, float}:
        old = blank.old if type(blank.old) in {int, float} else 0
        return bool((number - old) * (blank.new - old) > 0)
    new, old = (each if isinstance(each, str) else json.dumps(each) for each in (blank.new, blank.old))
    return _likeness(guess, new) == 1 or (
        blank.old is not None and _likeness(guess, new) > max(_likeness(guess, old), 0.5)
    )


def _likeness(one: str, other: str) -> float:
    first, second = ("".join(each[:_MAX_COMPARED].split()) for each in (one, other))
    return SequenceMatcher(None, first, second).ratio()
