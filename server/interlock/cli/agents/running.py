"""What `run` and `serve` share: their options, and how a run's end is shown."""

from pathlib import Path
from typing import Annotated, Any

import typer
from rich.text import Text

from interlock.cli.console.output import output_to_stderr
from interlock.cli.console.terminal import Terminal
from interlock.cli.status import ExitStatus
from interlock.cli.views.findings import ResultView
from interlock.contracts import summary_of
from interlock.core import Result, Verdict, counted, listed
from interlock.report import as_json
from interlock.runtime.monitor import Ending, RunResult
from interlock.runtime.operations import Mode
from interlock.runtime.toolbox import TOOL_TIMEOUT, Toolbox, load_toolbox, tool_ids
from interlock.topology import Topology

ModeOption = Annotated[Mode, typer.Option(help="How far the agents are held to the protocol.")]
RecordOption = Annotated[
    Path | None, typer.Option(metavar="FILE", readable=False, help="Write every step to this file.")
]
ToolsOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", readable=False, help="Python with a function for each tool of ir.json."),
]


def _above_zero(seconds: float | None) -> float | None:
    if seconds is not None and not seconds > 0:
        raise typer.BadParameter("give a number of seconds above 0")
    return seconds


ToolTimeoutOption = Annotated[
    float | None,
    typer.Option(
        metavar="SECONDS", callback=_above_zero, help=f"For each call of a tool. [default: {TOOL_TIMEOUT:g}]"
    ),
]
PatienceOption = Annotated[
    float,
    typer.Option(
        metavar="SECONDS", callback=_above_zero, help="An agent that makes no call for this long has left."
    ),
]

_STATUSES = {
    Ending.FINISHED: ExitStatus.SUCCESS,
    Ending.VIOLATED: ExitStatus.VIOLATED,
    Ending.STOPPED: ExitStatus.INCONCLUSIVE,
}
_STYLES = {Ending.FINISHED: "bold green", Ending.VIOLATED: "bold red", Ending.STOPPED: "bold yellow"}
_MOST_NAMED = 6


def toolbox_for(tools: Path | None, timeout: float | None, topology: Topology) -> Toolbox:
    """Raises FindingError."""
    if not tools and (unbound := tool_ids(topology)):
        words = f"There is no --tools, so nothing will really be done by {listed(unbound, 'or')}."
        Terminal(stderr=True).say(words)
    with output_to_stderr():
        return load_toolbox(tools, topology, timeout or TOOL_TIMEOUT) if tools else {}


def exit_status(outcome: RunResult) -> ExitStatus:
    return _STATUSES[outcome.ending]


def show_outcome(outcome: RunResult, folder: Path, terminal: Terminal, remark: str = "") -> None:
    """The last line begins with the ending, for scripts."""
    ResultView(folder, terminal, None).show_findings(Result(Verdict.VIOLATED, outcome.findings))
    for reason in dict.fromkeys(outcome.unfinished.values()):
        agents = [agent for agent, own in outcome.unfinished.items() if own == reason]
        names = agents if len(agents) <= _MOST_NAMED else [*agents[:3], f"{len(agents) - 3} more"]
        terminal.show(terminal.wrapped(terminal.styled(f"{listed(names)} did not finish: {reason}")))
    if outcome.contracts:
        terminal.show(terminal.wrapped(terminal.styled(f"contracts: {summary_of(outcome.contracts)}")))
    parts = [
        counted(outcome.accepted + outcome.rejected + outcome.observed, "call"),
        f"{outcome.rejected:,} rejected" if outcome.rejected else "",
        f"{outcome.observed:,} that order mode would reject" if outcome.observed else "",
        remark,
    ]
    line = Text() + terminal.styled(outcome.ending, _STYLES[outcome.ending]) + terminal.styled(f": {folder}")
    terminal.show(terminal.wrapped(line + terminal.styled(f" ({', '.join(filter(None, parts))})", "dim")))


def outcome_json(outcome: RunResult, folder: Path, mode: Mode, **more: Any) -> dict[str, Any]:
    """In the shape of `check --json`, with the ending as the verdict."""
    report = as_json({folder: Result(Verdict.VIOLATED, outcome.findings)})
    counts = {"accepted": outcome.accepted, "rejected": outcome.rejected, "observed": outcome.observed}
    run = {"mode": mode.value, **counts, "unfinished": dict(outcome.unfinished), **more}
    run |= {"contracts": dict(outcome.contracts)} if outcome.contracts else {}
    report["results"][0] |= {"verdict": outcome.ending.value, "run": run}
    return report
