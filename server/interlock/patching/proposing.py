"""Asks the model for a patch until a gate accepts one."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from textwrap import shorten

from pydantic import BaseModel, ConfigDict, Field

from interlock.core import Edit, Fix, Source
from interlock.llm import Model, quoted
from interlock.patching.edits import EditError, TextEdit, located, numbered
from interlock.patching.experience import Experience, Lesson
from interlock.patching.loop import Refusal, until_accepted

_MAX_TITLE = 160
_EDITING = """\
Reply with edits to the files as they are shown. Every round starts from those same files and line numbers, \
so a later patch must repeat the parts of an earlier one that were right. Keep the user's comments: in \
`expect`, quote only the text that changes."""


@dataclass(frozen=True, slots=True)
class Problem:
    instructions: str
    """What the files mean, and what the gate demands. It holds none of the user's text."""
    sources: Collection[Source]
    """The only files that a patch may touch."""
    headline: str
    diagnosis: str
    strategy: str
    """How such a fault is usually mended. It holds none of the user's text."""
    shape: str
    """Equal for faults that are alike, whatever their names."""


class Patch(BaseModel):
    model_config = ConfigDict(extra="forbid")

    cause: str = Field(description="The root cause, in a sentence or two.")
    edits: list[TextEdit]
    title: str = Field(description="One short line, in the imperative, that says exactly what changes.")


def propose_fix(
    problem: Problem,
    gate: Callable[[Sequence[Edit]], Refusal | None],
    model: Model,
    experience: Experience,
) -> Fix | Refusal:
    """`gate` gives None for edits that it accepts. Raises ModelError or CancelledError."""

    def judge(patch: Patch) -> Fix | Refusal:
        try:
            edits = located(patch.edits, problem.sources)
        except EditError as error:
            return Refusal(str(error))
        if not edits:
            return Refusal("the patch has no edits")
        refusal = gate(edits)
        title = shorten(patch.title, _MAX_TITLE, placeholder="...") or "Apply Claude's patch"
        reason = refusal.reason if refusal else None
        experience.record(
            problem.shape, Lesson(fault=problem.headline, title=title, edits=patch.edits, refusal=reason)
        )
        return refusal or Fix(title, edits)

    instructions = f"{problem.instructions}\n\n{_EDITING}"
    prompt = "\n\n".join(_sections(problem, experience.recall(problem.shape)))
    return until_accepted(model, instructions, prompt, Patch, judge, subject="a fix")


def _sections(problem: Problem, lessons: Sequence[Lesson]) -> Iterator[str]:
    for source in problem.sources:
        yield f"# {source.name}\n{quoted(numbered(source))}"
    yield f"# What goes wrong\n{quoted(problem.diagnosis)}"
    yield f"# The usual remedy\n{problem.strategy}"
    if lessons:
        examples = "\n".join(lesson.model_dump_json(exclude_defaults=True) for lesson in lessons)
        yield (
            "# Earlier patches for faults of this shape\n"
            f"They may be for other files. Those whose refusal is null were accepted.\n{quoted(examples)}"
        )
