"""`python -m benchmarks`: each comparison prints a Markdown table, a row as soon as it is measured."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from benchmarks import comparisons, families, tables
from interlock.protocol import find_workspaces

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)

Paths = Annotated[list[Path], typer.Argument(exists=True, help="Workspaces, or folders to search.")]
Skip = Annotated[list[str] | None, typer.Option(help="The name of a workspace to leave out.")]
Cap = Annotated[float, typer.Option(min=0.01, help="The most seconds for any one run.")]
Runs = Annotated[int, typer.Option(min=1, help="Each figure is the median of this many runs.")]


@app.command()
def edit(paths: Paths, skip: Skip = None, cap: Cap = 60, runs: Runs = 5) -> None:
    """From an edit to the published verdict, against stock TLC."""
    comparisons.edit(_begin(paths, skip), cap, runs)


@app.command()
def explorer(
    paths: Paths,
    skip: Skip = None,
    cap: Cap = 60,
    runs: Runs = 3,
    stop_at: Annotated[float, typer.Option(min=1, help="Stop TLC once it is this many times slower.")] = 500,
) -> None:
    """The whole `check --engine explorer` command, against stock TLC."""
    comparisons.explorer(_begin(paths, skip), cap, runs, stop_at)


@app.command()
def tlc(paths: Paths, skip: Skip = None, cap: Cap = 60, runs: Runs = 5) -> None:
    """The whole `check --engine tlc` command, against stock TLC."""
    comparisons.tlc(_begin(paths, skip), cap, runs)


@app.command()
def latency(paths: Paths, cap: Cap = 10) -> None:
    """Hover and completion during a check, against an idle server. Give it workspaces that take long."""
    comparisons.latency(_begin(paths, None), cap)


@app.command()
def generate(folder: Path, agents: Annotated[list[int] | None, typer.Option(min=3)] = None) -> None:
    """Write the families of growing workspaces into a folder."""
    families.write(folder, agents or families.SIZES)


def _begin(paths: list[Path], skip: list[str] | None) -> list[Path]:
    folders = [
        folder for path in paths for folder in find_workspaces(path) if folder.name not in (skip or ())
    ]
    if not folders:
        sys.exit("There is no workspace to measure at those paths.")
    tables.machine()
    return [folder.resolve() for folder in folders]


app(prog_name="python -m benchmarks")
