"""`interlock prompts`."""

from pathlib import Path
from typing import Annotated

import typer

from interlock.cli.agents.admitting import ForceOption, admitted
from interlock.cli.console.terminal import Terminal
from interlock.cli.status import ExitStatus
from interlock.cli.views.findings import show_refusal
from interlock.core import FindingError
from interlock.runtime.prompts import compile_prompts, prompts_folder, save_prompts


def prompts(
    path: Annotated[Path, typer.Argument(metavar="PATH", readable=False, help="The workspace.")] = Path(),
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="DIR",
            readable=False,
            help="The folder to fill. [default: PATH/prompts]",
        ),
    ] = None,
    force: ForceOption = False,
) -> None:
    """Write a system prompt for each agent, with no model.

    The protocol must be verified. A file that you wrote or edited is never replaced.

    Exits 0 if every prompt is up to date, as `check` does if the protocol is not verified, and otherwise 2.
    """
    folder, admission = admitted(path, force)
    place = folder
    try:
        compiled = compile_prompts(admission.protocol)
        place = output or prompts_folder(folder)
        files = save_prompts(place, compiled)
    except FindingError as error:
        show_refusal(error.finding, place)
        raise typer.Exit(ExitStatus.INVALID) from None
    terminal = Terminal()
    for file in files:
        terminal.say(f"{file.path}: {file.fate}")
    if any(file.standing.is_in_the_way for file in files):
        Terminal(stderr=True).say("To get a new prompt, move your file away, or name another folder with -o.")
        raise typer.Exit(ExitStatus.INVALID)
