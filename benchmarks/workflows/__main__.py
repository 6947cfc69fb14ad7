"""`python -m benchmarks.workflows FOLDER`: a row for each case, and then the shares."""

import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.tables import header, row
from benchmarks.workflows.trials import CaseError, Trial, attempt, read_cases


def main(
    folder: Annotated[
        Path,
        typer.Argument(
            help="Its cases.json lists each case's path, node and cause."
            " A case has the folders broken and fixed, each with a workflow and its run.json."
        ),
    ],
    only: Annotated[str, typer.Option(help="Only the cases whose names contain this.")] = "",
    run_with: Annotated[
        str | None,
        typer.Option(
            metavar="COMMAND",
            help="Runs the workflow whose path is added to it, and prints its effects, one a line."
            " A patch is a repair if it runs to the end with the effects of the fixed twin.",
        ),
    ] = None,
) -> None:
    if not (folder / "cases.json").is_file():
        sys.exit(f"{folder} has no cases.json.")
    cases = [case for case in read_cases(folder) if only in case.folder.name]
    if not cases:
        sys.exit("No case matches.")
    command = shlex.split(run_with) if run_with else None
    header("case", "at fault", "blamed", "blamed in the healthy twin", "patch")
    trials = []
    for case in cases:
        try:
            trial = attempt(case, command)
        except (CaseError, OSError) as error:
            sys.exit(f"{case.folder.name}: {error}")
        blames = (str(blame or "-") for blame in (case.label, trial.blame, trial.false_blame))
        row(case.folder.name, *blames, _patch(trial, was_run=bool(command)))
        trials.append(trial)
    print()
    _print_shares(trials, were_run=bool(command))


def _patch(trial: Trial, *, was_run: bool) -> str:
    if not trial.is_patched:
        return "-"
    if not was_run:
        return "not run"
    return "repairs" if trial.is_repaired else "does not repair"


def _print_shares(trials: Sequence[Trial], *, were_run: bool) -> None:
    """Each is a share of all the cases."""
    counts = {
        "attributed": sum(trial.is_attributed for trial in trials),
        "explained": sum(trial.is_explained for trial in trials),
        "falsely blamed": sum(trial.false_blame is not None for trial in trials),
        "patched": sum(trial.is_patched for trial in trials),
    }
    if were_run:
        counts["repaired"] = sum(trial.is_repaired for trial in trials)
    header("cases", *counts)
    row(str(len(trials)), *(f"{count} ({count / len(trials):.0%})" for count in counts.values()))


if __name__ == "__main__":
    typer.run(main)
