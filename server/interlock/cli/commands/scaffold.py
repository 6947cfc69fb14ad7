"""`interlock scaffold`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from interlock.cli.arguments.paths import require_workspace
from interlock.cli.console.terminal import Terminal
from interlock.cli.status import ExitStatus
from interlock.cli.views.findings import show_refusal
from interlock.core import Code, FindingError, Source, counted, diff
from interlock.protocol import TOPOLOGY_FILE, analyse, read_workspace
from interlock.protocol import scaffold as scaffolded
from interlock.repair.saving import save


def scaffold(
    path: Annotated[Path, typer.Argument(metavar="PATH", readable=False, help="The workspace.")] = Path(),
) -> None:
    """Write or update the protocol from ir.json.

    Your process bodies, comments and definitions are kept.
    """
    terminal, folder = Terminal(), path
    try:
        folder = require_workspace(path)
        old = read_workspace(folder)
        new = scaffolded(old)
        save(folder, old, new)
    except FindingError as error:
        show_refusal(error.finding, folder)
        raise typer.Exit(ExitStatus.INVALID) from None
    for before, after in ((old.spec, new.spec), (old.config, new.config)):
        if after:
            terminal.say(f"{folder / after.name}: {_change(before, after)}")
    if todo := sum(finding.code is Code.UNFINISHED_BODY for finding in analyse(new).findings):
        terminal.say(f"Next, write what each agent does in place of {counted(todo, 'TODO')}.")


def _change(before: Source | None, after: Source) -> str:
    if before is None:
        return "created"
    if before == after:
        return f"already agrees with {TOPOLOGY_FILE}"
    marks = Counter(line[0] for line in diff(before, after)[2:])
    return f"updated ({counted(marks['+'], 'line')} added, {marks['-']} removed)"
