"""`interlock check`."""

import json
import math
import os
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from interlock.check import Engine, Options
from interlock.check import check as check_workspace
from interlock.cli.arguments.paths import require_workspace
from interlock.cli.console.output import print_plain
from interlock.cli.status import exit_status
from interlock.core import Control, Result, Verdict
from interlock.protocol import SPEC_FILE, find_workspaces, read_workspace
from interlock.report import as_json, as_sarif, failed

_DEFAULTS = Options()


def check(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="PATH",
            readable=False,
            help="Workspaces, their files, or folders to search. [default: .]",
        ),
    ] = None,
    engine: Annotated[Engine, typer.Option(help="Which engines search.")] = _DEFAULTS.engine,
    no_reduce: Annotated[bool, typer.Option("--no-reduce", help="Visit every state.")] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 on a warning too.")] = False,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="The time limit for each engine on each workspace.")
    ] = _DEFAULTS.timeout,
    to_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    to_sarif: Annotated[bool, typer.Option("--sarif", help="Print a SARIF 2.1.0 log.")] = False,
) -> None:
    """Try every schedule, and show one that goes wrong.

    Exits 0 if verified, 1 if violated, 2 if invalid and 3 if inconclusive.
    """
    if not 0 < timeout < math.inf:
        raise typer.BadParameter("give a number of seconds above 0", param_hint="--timeout")
    if to_json and to_sarif:
        raise typer.BadParameter("it cannot be combined with --json", param_hint="--sarif")
    options = Options(engine=engine, reduce=not no_reduce, timeout=timeout)
    targets = _targets(paths or [Path()])
    if to_json or to_sarif:
        results = {target: _outcome(target, options, Control()) for target in targets}
        report = as_json(results) if to_json else as_sarif(results, Path.cwd())
        print_plain(json.dumps(report, indent=2))
    else:
        results = _check_aloud(targets, options)
    raise typer.Exit(exit_status(results.values(), strict=strict))


def _targets(paths: Iterable[Path]) -> list[Path]:
    """Each workspace once. A path that has none stands for itself, so that it is reported."""
    by_real_path: dict[str, Path] = {}
    for path in paths:
        for target in find_workspaces(path) or [path]:
            by_real_path.setdefault(os.path.realpath(target), target)
    return list(by_real_path.values())


def _outcome(
    target: Path, options: Options, control: Control, on_first: Callable[[Result], None] = lambda _: None
) -> Result:
    try:
        return check_workspace(read_workspace(require_workspace(target)), options, control, on_first)
    except Exception as error:
        return failed(error, SPEC_FILE)


def _check_aloud(targets: Iterable[Path], options: Options) -> dict[Path, Result]:
    # These load rich, which a program that reads our output should not wait for.
    from interlock.cli.console.spinner import Spinner
    from interlock.cli.console.terminal import Terminal
    from interlock.cli.views.findings import ResultView, show_next_step, show_tally

    terminal, results = Terminal(), dict[Path, Result]()

    def show_first(view: ResultView, spinner: Spinner, result: Result) -> None:
        if _is_worth_showing_early(result):
            with spinner.making_way_for(result.engines[0].name):
                view.show_first(result)

    for target in targets:
        view = ResultView(target, terminal, next(reversed(results.values()), None))
        with Spinner(target) as spinner:
            on_first = partial(show_first, view, spinner)
            results[target] = _outcome(target, options, Control(report=spinner.report), on_first)
        view.show_last(results[target])
    if len(results) > 1:
        show_tally(results.values(), terminal)
    show_next_step(results)
    return results


def _is_worth_showing_early(first: Result) -> bool:
    """Giving up is no verdict, and after a fault that TLC has shown there is nothing to wait for."""
    ends_the_check = first.engines[0].name == Engine.TLC and first.verdict is Verdict.VIOLATED
    return first.verdict is not Verdict.INCONCLUSIVE and not ends_the_check
