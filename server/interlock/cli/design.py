"""`interlock design`."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from interlock.cli.render import ResultView, show_refusal
from interlock.cli.spinner import Spinner
from interlock.cli.status import ExitStatus
from interlock.cli.terminal import Terminal
from interlock.core import MAX_BYTES, Control, FindingError, counted
from interlock.llm import ModelSettings
from interlock.protocol.files import text_of

if TYPE_CHECKING:
    from interlock.repair.design import Design

# A name with more spaces than this is a sentence that ends in a file's name.
_LIKE_A_PATH = re.compile(r"[\w./\\:~-]+|(\S+ ){0,2}\S+\.(md|txt)", re.ASCII)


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

    text = _text(description)
    try:
        with Spinner(output) as spinner:
            made = design_into(text, output, ModelSettings(), Control(report=spinner.report))
    except FindingError as error:
        show_refusal(error.finding, output)
        raise typer.Exit(ExitStatus.INVALID) from None
    _show(made, output)
    if not made.finished:
        raise typer.Exit(ExitStatus.INVALID if made.failure else ExitStatus.VIOLATED)


def _text(argument: str) -> str:
    text = argument
    if os.path.lexists(argument) or _LIKE_A_PATH.fullmatch(argument):
        try:
            with Path(argument).open("rb") as file:
                text = text_of(repr(argument), file.read(MAX_BYTES + 1))
        except OSError as error:
            raise _bad(f"{argument!r} cannot be read: {error.strerror}") from None
        except FindingError as error:
            raise _bad(error.finding.message) from None
    if not text.strip():
        raise _bad("it is empty")
    return text


def _bad(problem: str) -> typer.BadParameter:
    return typer.BadParameter(f"{problem}; give a few sentences, or a text file", param_hint="DESCRIPTION")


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
