"""`interlock stress`."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from interlock.check import Options
from interlock.cli.arguments.paths import require_workspace
from interlock.cli.arguments.texts import text_or_file
from interlock.cli.console.output import print_plain
from interlock.cli.status import ExitStatus
from interlock.core import Control, Verdict
from interlock.protocol import SPEC_FILE, read_workspace
from interlock.report import as_json, failed
from interlock.runtime.operations import Mode
from interlock.stress import DEFAULT_BUDGET, MAX_BUDGET, Stressed, stress_json
from interlock.stress import stress as stress_workspace

_DEFAULTS = Options()
_MOST_RUNS, _MOST_PAID_RUNS = 10_000, 20
_FAILURES = Path("failures")


def _file(help: str) -> Any:
    return typer.Option(metavar="FILE", readable=False, help=help)


def stress(
    path: Annotated[
        Path, typer.Argument(metavar="PATH", readable=False, help="A workspace, or one of its files.")
    ] = Path(),
    budget: Annotated[
        int, typer.Option(metavar="N", help="The most that the faults of one run may cost together.")
    ] = DEFAULT_BUDGET,
    timeout: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            help=f"The time limit. [default: {_DEFAULTS.timeout:g}, and none with --llm]",
        ),
    ] = None,
    simulate: Annotated[bool, typer.Option("--simulate", help="Stress simulated agents.")] = False,
    agents: Annotated[
        Path | None, _file("Stress the functions of this Python file, one for each agent and tool.")
    ] = None,
    llm: Annotated[
        bool, typer.Option("--llm", help="Stress agents that Claude drives. Each run costs money.")
    ] = False,
    tools: Annotated[Path | None, _file("Python with a function for each tool of ir.json.")] = None,
    task: Annotated[
        str | None,
        typer.Option(
            metavar="TEXT", help="What the team is to do, or a file that says so. [default: description.md]"
        ),
    ] = None,
    mode: Annotated[
        Mode | None, typer.Option(help="How far the agents are held to the protocol. [default: order]")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="Fixes who moves when. [default: 0]")
    ] = None,
    max_runs: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, help=f"A cap. [default: {_MOST_RUNS:,}, and {_MOST_PAID_RUNS} with --llm]"
        ),
    ] = None,
    patience: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            help="An agent or a tool that takes this long has hung. [default: 30, and 600 with --llm]",
        ),
    ] = None,
    record: Annotated[
        Path | None,
        typer.Option(metavar="DIR", readable=False, help=f"Save each failure here. [default: {_FAILURES}]"),
    ] = None,
    html: Annotated[Path | None, _file("Write a report with a plot.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Run agents without checking the protocol.")] = False,
    to_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Find the cheapest faults that break a protocol, or running agents.

    In the protocol, a message may be dropped, duplicated or overtaken, an agent may crash, and a tool may
    time out. With --simulate, --agents or --llm the team is run once for each set of faults in its tools,
    reads and task. That really calls your tools, in every run. A fault costs 1, unless "faults" in ir.json
    sets another cost or rules it out.

    Exits 0 if nothing within the budget breaks it, 1 if something does, 2 if invalid and 3 if inconclusive.
    """
    require_budget(budget)
    for flag, seconds in {"--timeout": timeout, "--patience": patience}.items():
        if seconds is not None and not 0 < seconds < math.inf:
            raise typer.BadParameter("give a number of seconds above 0", param_hint=flag)
    teams = [flag for flag, on in {"--simulate": simulate, "--agents": agents, "--llm": llm}.items() if on]
    for_real_agents = {"--tools": tools, "--task": task}
    for_runs: dict[str, object] = {
        "--mode": mode,
        "--seed": seed,
        "--max-runs": max_runs,
        "--patience": patience,
    }
    for_runs |= {"--record": record, "--html": html, "--force": force or None}
    if len(teams) > 1:
        raise typer.BadParameter(f"it cannot be combined with {teams[0]}", param_hint=teams[1])
    _refuse_given({} if agents or llm else for_real_agents, "it needs --agents or --llm")
    if not teams:
        _refuse_given(for_runs, "it needs --simulate, --agents or --llm")
        _stress_model(path, budget, Options(timeout=timeout or _DEFAULTS.timeout), to_json)
    from interlock.cli.agents.stressing import Plan, stress_live  # The model needs none of the runtime.

    plan = Plan(
        team="claude" if llm else "python" if agents else "simulated",
        agents=agents,
        tools=tools,
        task=None if task is None else text_or_file(task, "--task"),
        mode=mode or Mode.ORDER,
        seed=seed or 0,
        budget=budget,
        most_runs=max_runs or (_MOST_PAID_RUNS if llm else _MOST_RUNS),
        timeout=timeout or (math.inf if llm else _DEFAULTS.timeout),
        patience=patience,
        record=record or _FAILURES,
        html=html,
        force=force,
    )
    stress_live(path, plan, to_json)


def _refuse_given(flags: Mapping[str, object], problem: str) -> None:
    for flag, value in flags.items():
        if value is not None:
            raise typer.BadParameter(problem, param_hint=flag)


def _stress_model(path: Path, budget: int, options: Options, to_json: bool) -> NoReturn:
    if to_json:
        folder, stressed = _outcome(path, budget, options, Control())
        report = as_json({folder: stressed.result})
        report["results"][0]["stress"] = stress_json(stressed)
        print_plain(json.dumps(report, indent=2))
    else:
        # These load rich, which a program that reads our output should not wait for.
        from interlock.cli.console.spinner import Spinner
        from interlock.cli.views.stress import show_stressed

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
