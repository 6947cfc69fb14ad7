"""`interlock diagnose`."""

import json
import os
import shlex
from pathlib import Path
from typing import Annotated

import typer

from interlock.cli.console.output import print_plain
from interlock.cli.console.spinner import Spinner
from interlock.cli.status import ExitStatus, exit_status
from interlock.cli.views.diagnosis import show_assertions, show_report
from interlock.core import Control
from interlock.llm import ModelSettings
from interlock.workflows.files import examine


def diagnose(
    workflow: Annotated[
        Path, typer.Argument(metavar="WORKFLOW", readable=False, help="An n8n, Dify or Coze export.")
    ],
    run: Annotated[
        Path | None, typer.Option("--run", metavar="RUN", readable=False, help="A saved run of it.")
    ] = None,
    task: Annotated[
        str, typer.Option("--task", metavar="TEXT", help="What the workflow is meant to do.")
    ] = "",
    llm: Annotated[
        bool, typer.Option("--llm", help="Send it to Claude, for more assertions and for a patch.")
    ] = False,
    verify_with: Annotated[
        str | None,
        typer.Option(
            "--verify-with",
            metavar="COMMAND",
            help="Run this on a patched copy, whose path replaces {} or is added. It passes by exiting 0.",
        ),
    ] = None,
    write: Annotated[bool, typer.Option("--write", help="Apply the patch.")] = False,
    assertions: Annotated[
        bool, typer.Option("--show-assertions", help="List every node's assertions.")
    ] = False,
    to_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Find the node at fault in a run of a low-code workflow, and patch it.

    Exits 0 if it is clean, 1 if a node is at fault, 2 if a file, the model or the command cannot be used,
    and 3 if the run has not ended.
    """
    command = [] if verify_with is None else _words(verify_with)
    with Spinner(workflow) as spinner:
        claude, control = ModelSettings() if llm else None, Control(report=spinner.report)
        report = examine(
            workflow, run, task=task, write=write, claude=claude, command=command, control=control
        )
    if to_json:
        print_plain(json.dumps(report.as_json(), indent=2))
    else:
        if assertions and report.diagnosis:
            show_assertions(report.diagnosis)
        show_report(report, llm=llm)
    raise typer.Exit(ExitStatus.INVALID if report.problem else exit_status([report.result], strict=False))


def _words(command: str) -> list[str]:
    try:
        # On Windows a backslash is part of a path.
        words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
    except ValueError as error:
        raise typer.BadParameter(str(error).lower(), param_hint="--verify-with") from None
    if not words:
        raise typer.BadParameter("it is empty", param_hint="--verify-with")
    return words
