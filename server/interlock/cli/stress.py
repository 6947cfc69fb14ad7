"""`interlock stress`."""

import json
import math
from pathlib import Path
from typing import Annotated

import typer

from interlock.check import Options
from interlock.cli.output import print_plain
from interlock.cli.paths import require_workspace
from interlock.cli.status import ExitStatus
from interlock.core import Control, Verdict
from interlock.protocol import SPEC_FILE, read_workspace
from interlock.report import as_json, failed
from interlock.stress import DEFAULT_BUDGET, MAX_BUDGET, Stressed, stress_json
from interlock.stress import stress as stress_workspace

_DEFAULTS = Options()


def stress(
    path: Annotated[
        Path, typer.Argument(metavar="PATH", readable=False, help="A workspace, or one of its files.")
    ] = Path(),
    budget: Annotated[
        int, typer.Option(metavar="N", help="The most that the faults of one run may cost together.")
    ] = DEFAULT_BUDGET,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="The time limit.")] = _DEFAULTS.timeout,
    to_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Find the cheapest faults that break a protocol.

    A message may be dropped, duplicated or overtaken, an agent may crash, and a tool may time out. Each costs
    1, unless "faults" in ir.json sets another cost or rules it out.

    Exits 0 if nothing within the budget breaks it, 1 if something does, 2 if invalid and 3 if inconclusive.
    """
    require_budget(budget)
    if not 0 < timeout < math.inf:
        raise typer.BadParameter("give a number of seconds above 0", param_hint="--timeout")
    options = Options(timeout=timeout)
    if to_json:
        folder, stressed = _outcome(path, budget, options, Control())
        report = as_json({folder: stressed.result})
        report["results"][0]["stress"] = stress_json(stressed)
        print_plain(json.dumps(report, indent=2))
    else:
        # These load rich, which a program that reads our output should not wait for.
        from interlock.cli.spinner import Spinner
        from interlock.cli.stress_view import show_stressed

        with Spinner(path) as spinner:
            folder, stressed = _outcome(path, budget, options, Control(report=spinner.report))
        show_stressed(stressed, folder)
    verdict = stressed.result.verdict
    raise typer.Exit(ExitStatus.SUCCESS if verdict is Verdict.VERIFIED else ExitStatus[verdict.name])


def require_budget(budget: int) -> None:
    if not 1 <= budget <= MAX_BUDGET:
        raise typer.BadParameter(f"give a whole number from 1 to {MAX_BUDGET:,}", param_hint="--budget")


def _outcome(path: Path, budget: int, options: Options, control: Control) -> tuple[Path, Stressed]:
    """With the folder that holds the files, if there is one."""
    try:
        path = require_workspace(path)
        return path, stress_workspace(read_workspace(path), budget, options, control)
    except Exception as error:
        return path, Stressed(failed(error, SPEC_FILE), budget)
