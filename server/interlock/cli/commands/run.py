"""`interlock run`."""

import asyncio
import json
import secrets
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from interlock.cli.agents.admitting import ForceOption, admitted, refuse
from interlock.cli.agents.person import Person
from interlock.cli.agents.running import (
    ModeOption,
    RecordOption,
    ToolsOption,
    ToolTimeoutOption,
    exit_status,
    outcome_json,
    show_outcome,
    toolbox_for,
)
from interlock.cli.arguments.texts import text_or_file
from interlock.cli.console.output import print_plain
from interlock.cli.console.terminal import Terminal
from interlock.contracts import Standing
from interlock.core import FindingError, counted
from interlock.llm import Limits
from interlock.protocol import SPEC_FILE
from interlock.report import failed
from interlock.runtime.admission import Admission
from interlock.runtime.monitor import RunResult
from interlock.runtime.operations import Mode
from interlock.runtime.recording import Header, Writer
from interlock.runtime.simulation import Simulation

_LIMITS = Limits()
_NO_DATA = "Simulated agents pass no arguments and get made-up replies, so a contract that reads them fails."


def run(
    path: Annotated[Path, typer.Argument(metavar="PATH", readable=False, help="The workspace.")] = Path(),
    task: Annotated[
        str | None,
        typer.Option(
            metavar="TEXT", help="What the team is to do, or a file that says so. [default: description.md]"
        ),
    ] = None,
    tools: ToolsOption = None,
    tool_timeout: ToolTimeoutOption = None,
    max_turns: Annotated[
        int | None, typer.Option(metavar="N", min=1, help=f"For each agent. [default: {_LIMITS.turns}]")
    ] = None,
    max_tokens: Annotated[
        int | None, typer.Option(metavar="N", min=1, help=f"For each agent. [default: {_LIMITS.tokens}]")
    ] = None,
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
    """Run the agents under the monitor, each driven by Claude or simulated.

    The protocol must be verified.

    Exits 0 if every agent finishes, 1 on a violation, 2 if the run cannot start, and 3 if it is stopped.
    """
    for_claude = {
        "--task": task,
        "--tools": tools,
        "--tool-timeout": tool_timeout,
        "--max-turns": max_turns,
        "--max-tokens": max_tokens,
    }
    for flag, value in (for_claude if simulate else {"--seed": seed, "--error-rate": error_rate}).items():
        if value is not None:
            problem = "it cannot be combined with --simulate" if simulate else "it needs --simulate"
            raise typer.BadParameter(problem, param_hint=flag)
    if not 0 <= (error_rate or 0) < 1:
        raise typer.BadParameter("give a number from 0 to below 1", param_hint="--error-rate")
    task = None if task is None else text_or_file(task, "--task")
    folder, admission = admitted(path, force, to_json)
    more: dict[str, Any]
    try:
        if simulate:
            seed = secrets.randbelow(1_000_000) if seed is None else seed
            outcome = _simulated(admission, folder, mode, seed, error_rate or 0, record)
            if Standing.ERROR in outcome.contracts.values():
                Terminal(stderr=True).say(_NO_DATA)
            remark, more = f"simulated with seed {seed}", {"seed": seed}
        else:
            from interlock.cli.agents.claude import run_team, team_for  # The SDK takes seconds to import.

            limits = Limits(max_turns or _LIMITS.turns, max_tokens or _LIMITS.tokens)
            toolbox = toolbox_for(tools, tool_timeout, admission.protocol.topology)
            team = team_for(admission, folder, mode, task, toolbox, limits)
            outcome = run_team(team, admission, folder, mode, record)
            remark = f"{counted(team.turns, 'turn')}, {team.tokens}"
            more = {"turns": team.turns, "tokens": asdict(team.tokens)}
    except FindingError as error:
        refuse(folder, failed(error, SPEC_FILE), to_json)
    if to_json:
        print_plain(json.dumps(outcome_json(outcome, folder, mode, **more), indent=2))
    else:
        show_outcome(outcome, folder, Terminal(), remark)
    raise typer.Exit(exit_status(outcome))


def _simulated(
    admission: Admission, folder: Path, mode: Mode, seed: int, error_rate: float, record: Path | None
) -> RunResult:
    simulation = Simulation(admission.protocol, mode, seed, error_rate)
    header = Header.of(admission.workspace, mode.value, simulation.referee.settings)
    writer = Writer.create(record, header, folder) if record else None
    return asyncio.run(simulation.run(writer, Person().approvers()))
