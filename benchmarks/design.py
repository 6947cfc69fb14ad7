"""`python -m benchmarks.design TASKS`: how well Claude designs from descriptions. It spends real tokens."""

import sys
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from interlock.core import Control
from interlock.llm import Failure, ModelSettings, Tokens
from interlock.patching import Experience
from interlock.repair.design import Design, design

_DESCRIPTION = "description.md"
_COLUMNS = "task", "outcome", "rounds", "tokens in", "tokens out", "faults", "states", "seconds"


@dataclass(frozen=True)
class Trial:
    task: str
    made: Design
    seconds: float

    @property
    def outcome(self) -> str:
        if self.made.finished:
            return "repaired" if self.made.faults else "first try"
        return f"model failed: {self.made.failure}" if self.made.failure else "unfinished"

    def cells(self) -> tuple[object, ...]:
        made = self.made
        states = max((engine.states for engine in made.result.engines), default=0) if made.result else ""
        cost = made.rounds, made.tokens.input, made.tokens.output
        return self.task, self.outcome, *cost, ", ".join(made.faults), states, f"{self.seconds:.1f}"


def main(
    tasks: Annotated[
        Path, typer.Argument(exists=True, file_okay=False, help=f"Holds a TASK/{_DESCRIPTION} for each task.")
    ],
    keep: Annotated[Path | None, typer.Option(help="A new folder in which to keep the designs.")] = None,
) -> None:
    """Design every task, and print a Markdown table."""
    names = sorted(file.parent.relative_to(tasks) for file in tasks.rglob(_DESCRIPTION))
    if not names:
        sys.exit(f"There is no {_DESCRIPTION} under {tasks}.")
    if keep and keep.exists():
        sys.exit(f"{keep} already exists; name a new folder.")
    print(f"Model: {ModelSettings().model_name}\n")
    _print_row(_COLUMNS)
    _print_row(("---",) * len(_COLUMNS))
    trials = []
    for name in names:
        trials.append(trial := _trial(tasks, name, keep))
        if trial.made.failure in (Failure.NO_KEY, Failure.BAD_KEY):
            sys.exit(trial.made.message)
        _print_row(trial.cells())
    print("", *_summary(trials), sep="\n")


def _trial(tasks: Path, name: Path, keep: Path | None) -> Trial:
    """With an empty experience store, so that no task learns from another or from an earlier run."""
    description = (tasks / name / _DESCRIPTION).read_text(encoding="utf-8")
    with TemporaryDirectory() as scratch:
        folder, store = (keep or Path(scratch)) / name, Experience(Path(scratch) / "experience")
        started = time.perf_counter()
        made = design(description, folder, ModelSettings(), Control(), experience=store)
        return Trial(name.as_posix(), made, time.perf_counter() - started)


def _summary(trials: list[Trial]) -> Iterator[str]:
    first = sum(trial.outcome == "first try" for trial in trials)
    for title, share in ("First try", first), ("Verified", sum(trial.made.finished for trial in trials)):
        yield f"- {title}: {share} of {len(trials)} ({share / len(trials):.0%})"
    faults = Counter(fault for trial in trials for fault in trial.made.faults)
    yield f"- Faults: {', '.join(f'{code} {number}' for code, number in faults.most_common()) or 'none'}"
    yield f"- Median rounds: {median(trial.made.rounds for trial in trials):g}"
    yield f"- Median seconds: {median(trial.seconds for trial in trials):.1f}"
    yield f"- In all: {sum((trial.made.tokens for trial in trials), Tokens())}"


def _print_row(cells: tuple[object, ...]) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command()(main)
    app(prog_name="python -m benchmarks.design")
