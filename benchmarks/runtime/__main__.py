"""`python -m benchmarks.runtime`: each command prints a Markdown table."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.runtime import completion, speed
from benchmarks.tables import machine
from interlock.protocol import find_workspaces

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


@app.command("speed")
def compare_speed(
    agents: Annotated[list[int] | None, typer.Option(min=2, help="By default, 7 and 70.")] = None,
    operations: Annotated[int, typer.Option(min=1, help="About how many there are in one run.")] = 2800,
    runs: Annotated[int, typer.Option(min=1, help="Each figure is the median of this many runs.")] = 3,
) -> None:
    """Operations a second and the time of a call, against bare asyncio."""
    machine()
    speed.compare(agents or (7, 70), operations, runs)


@app.command("completion")
def compare_completion(
    paths: Annotated[list[Path], typer.Argument(exists=True, help="Folders to search for pairs.")],
    seeds: Annotated[int, typer.Option(min=1, help="The runs of each workspace in each cell.")] = 20,
) -> None:
    """The four modes on pairs of workspaces named `fixed` and `broken`, as the error rate rises."""
    found = [folder for path in paths for folder in find_workspaces(path)]
    parents = dict.fromkeys(folder.parent for folder in found)
    pairs = [each for each in parents if all(each / version in found for version in completion.VERSIONS)]
    if not pairs:
        sys.exit("No folder at those paths has both a workspace named fixed and one named broken.")
    completion.compare(pairs, seeds)


app(prog_name="python -m benchmarks.runtime")
