"""`interlock repair`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from interlock.cli.arguments.paths import require_workspace
from interlock.cli.console.output import print_plain
from interlock.cli.console.spinner import Spinner
from interlock.cli.console.terminal import Terminal
from interlock.cli.status import ExitStatus
from interlock.cli.views.findings import diff_lines, finding_lines
from interlock.core import Control, Severity, counted
from interlock.llm import ModelSettings
from interlock.protocol import SPEC_FILE
from interlock.repair.mending import Mending, Status, mend
from interlock.report import failed

_EXIT_STATUSES = {
    Status.FOUND: ExitStatus.SUCCESS,
    Status.MENDED: ExitStatus.SUCCESS,
    Status.INVALID: ExitStatus.INVALID,
    Status.MODEL_FAILED: ExitStatus.INVALID,
}


def repair(
    path: Annotated[
        Path, typer.Argument(metavar="PATH", readable=False, help="A workspace, or one of its files.")
    ] = Path(),
    write: Annotated[bool, typer.Option("--write", help="Apply the fix.")] = False,
    llm: Annotated[
        bool, typer.Option("--llm", help="Send the files to Claude, instead of searching.")
    ] = False,
    to_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Find a small fix that is verified, and show it.

    Exits 0 with a fix, 1 with none or with nothing to mend, and 2 if the files or the model fail.
    """
    folder = path
    try:
        folder = require_workspace(path)
        with Spinner(folder) as spinner:
            control = Control(report=spinner.report)
            mending = mend(folder, control, write=write, claude=ModelSettings() if llm else None)
    except Exception as error:
        mending = Mending.invalid(failed(error, SPEC_FILE))
    status = _EXIT_STATUSES.get(mending.status, ExitStatus.VIOLATED)
    if to_json:
        print_plain(json.dumps(mending.as_json(folder), indent=2))
    else:
        _show(mending, folder, Terminal(stderr=status is ExitStatus.INVALID))
        _advise(mending, llm=llm)
    raise typer.Exit(status)


def _show(mending: Mending, folder: Path, terminal: Terminal) -> None:
    for fault in mending.faults:
        kind = terminal.styled(f"{fault.severity}[{fault.code}]", "bold red")
        terminal.show(terminal.wrapped(kind + terminal.styled(f": {fault.message}", "bold")))
    if not mending.faults:
        for finding in mending.before.findings:
            if finding.severity is not Severity.WARNING:
                terminal.show(finding_lines(finding, folder, terminal))
    if mending.fix:
        title = terminal.styled("fix", "bold green") + terminal.styled(f": {mending.fix.title}", "bold")
        terminal.show(terminal.wrapped(title))
        terminal.line()
        terminal.show(diff_lines(mending.diff, terminal))
    cost = f" ({counted(mending.rounds, 'round')}; {mending.tokens})" if mending.rounds else ""
    terminal.show(terminal.wrapped(terminal.styled(mending.message) + terminal.styled(cost, "dim")))


def _advise(mending: Mending, *, llm: bool) -> None:
    if mending.status is Status.FOUND and llm:
        Terminal().say("Nothing was written. With --write, Claude is asked again and its fix is applied.")
    elif mending.status is Status.FOUND:
        Terminal().say("Nothing was written; --write applies it.")
    elif mending.status is Status.NO_FIX and not llm:
        Terminal().say("`interlock check` shows the schedule, and --llm asks Claude.")
