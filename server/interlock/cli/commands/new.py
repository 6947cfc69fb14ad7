"""`interlock new`."""

from pathlib import Path
from typing import Annotated

import typer

from interlock.cli.arguments.paths import shell_word
from interlock.cli.console.terminal import Terminal
from interlock.cli.status import ExitStatus
from interlock.cli.views.findings import show_refusal
from interlock.core import FindingError
from interlock.protocol import CONFIG_FILE, SPEC_FILE, TOPOLOGY_FILE, starter
from interlock.repair.saving import save_new

_PURPOSES = {
    TOPOLOGY_FILE: "who may talk to whom, and what is shared",
    SPEC_FILE: "what each agent does",
    CONFIG_FILE: "constants, your own invariants and the bound",
}


def new(
    path: Annotated[Path, typer.Argument(metavar="PATH", readable=False, help="The folder to fill.")],
) -> None:
    """Make a small working workspace to start from."""
    try:
        save_new(path, starter())
    except FindingError as error:
        show_refusal(error.finding, path)
        raise typer.Exit(ExitStatus.INVALID) from None

    terminal, argument = Terminal(), shell_word(path)
    terminal.say(f"Made a workspace in {path}:")
    for name, purpose in _PURPOSES.items():
        terminal.say(f"  {name:<14}{purpose}")
    terminal.line()
    terminal.say(f"Check it:                interlock check {argument}")
    terminal.say(f"After editing {TOPOLOGY_FILE}:   interlock scaffold {argument}")
