"""`interlock design`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from interlock.cli.arguments.texts import text_or_file
from interlock.cli.console.spinner import Spinner
from interlock.cli.console.terminal import Terminal
from interlock.cli.status import ExitStatus
from interlock.cli.views.findings import ResultView, show_refusal
from interlock.core import Control, FindingError, counted
from interlock.llm import ModelSettings

if TYPE_CHECKING:
    from interlock.repair.design import Design


def design(
    description: Annotated[
        str, typer.Argument(metavar="DESCRIPTION", help="What the agents do, or a file that says so.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", readable=False, help="The folder to fill.")
    ],
) -> None:
    """Have Claude write a workspace, and mend it until it is verified.

    Exits 0 if it is verified, 1 if only a draft was written, and 2 if the folder or the model fails.
    """
    from interlock.repair.design import design as design_into  # Too slow to import for the sake of --help.

    text = text_or_file(description, "DESCRIPTION")
    try:
        with Spinner(output) as spinner:
            made = design_into(text, output, ModelSettings(), Control(report=spinner.report))
    except FindingError as error:
        show_refusal(error.finding, output)
        raise typer.Exit(ExitStatus.INVALID) from None
    _show(made, output)
    if not made.finished:
        raise typer.Exit(ExitStatus.INVALID if made.failure else ExitStatus.VIOLATED)


def _show(made: "Design", folder: Path) -> None:
    terminal = Terminal()
    for title in made.fixes:
        terminal.say(f"Mended the draft: {title}")
    if made.result:
        ResultView(folder, terminal, None).show_last(made.result)
    cost = f" ({counted(made.rounds, 'round')}; {made.tokens})" if made.rounds else ""
    Terminal(stderr=bool(made.failure)).say(made.message + cost)
    if made.finished:
        terminal.say(f"It is in {folder}. Read it: the check cannot tell whether it is what you meant.")
    elif made.workspace:
        terminal.say(f"The unfinished draft is in {folder}; `interlock check` shows what is left to do.")
    else:
        terminal.say("Nothing was written.")
