"""`interlock run`."""

import asyncio
import json
import secrets
from pathlib import Path
from typing import Annotated

import typer

from interlock.cli.admitting import ForceOption, admitted, refuse
from interlock.cli.output import print_plain
from interlock.cli.running import ModeOption, RecordOption, exit_status, outcome_json, show_outcome
from interlock.cli.terminal import Terminal
from interlock.core import FindingError
from interlock.protocol import SPEC_FILE
from interlock.report import failed
from interlock.runtime.admission import Admission
from interlock.runtime.monitor import Outcome
from interlock.runtime.operations import Mode
from interlock.runtime.recording import Header, Writer
from interlock.runtime.simulation import Simulation


def run(
    path: Annotated[Path, typer.Argument(metavar="PATH", readable=False, help="The workspace.")] = Path(),
    simulate: Annotated[bool, typer.Option("--simulate", help="Use simulated agents, and no model.")] = False,
    seed: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="Fixes a simulation. [default: a random one]")
    ] = None,
    error_rate: Annotated[
        float | None,
        typer.Option(metavar="P", help="How often a simulated call is a wrong one, from 0 to below 1."),
    ] = None,
    mode: ModeOption = Mode.ORDER,
    record: RecordOption = None,
    force: ForceOption = False,
    to_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Run the agents under the monitor.

    The protocol must be verified.

    Exits 0 if every agent finishes, 1 on a violation, 2 if the run cannot start, and 3 if it is stopped.
    """
    if not simulate:
        raise typer.BadParameter("only simulated agents can be run", param_hint="--simulate")
    if not 0 <= (error_rate or 0) < 1:
        raise typer.BadParameter("give a number from 0 to below 1", param_hint="--error-rate")
    folder, admission = admitted(path, force, to_json)
    seed = secrets.randbelow(1_000_000) if seed is None else seed
    try:
        outcome = _simulated(admission, folder, mode, seed, error_rate or 0, record)
    except FindingError as error:
        refuse(folder, failed(error, SPEC_FILE), to_json)
    if to_json:
        print_plain(json.dumps(outcome_json(outcome, folder, mode, seed=seed), indent=2))
    else:
        show_outcome(outcome, folder, Terminal(), f"simulated with seed {seed}")
    raise typer.Exit(exit_status(outcome))


def _simulated(
    admission: Admission, folder: Path, mode: Mode, seed: int, error_rate: float, record: Path | None
) -> Outcome:
    simulation = Simulation(admission.protocol, mode, seed, error_rate)
    header = Header.of(admission.workspace, mode.value, simulation.referee.settings)
    return asyncio.run(simulation.run(Writer.create(record, header, folder) if record else None))
