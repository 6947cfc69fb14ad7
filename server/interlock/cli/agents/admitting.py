"""The check that comes before `prompts`, `run` and `serve`."""

import json
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from interlock.cli.arguments.paths import require_workspace
from interlock.cli.console.output import print_plain
from interlock.cli.console.spinner import Spinner
from interlock.cli.console.terminal import Terminal
from interlock.cli.status import ExitStatus
from interlock.cli.views.findings import ResultView
from interlock.core import Control, FindingError, Result, Verdict
from interlock.protocol import SPEC_FILE, read_workspace
from interlock.report import as_json, failed
from interlock.runtime.admission import Admission, UnverifiedError, admit

ForceOption = Annotated[bool, typer.Option("--force", help="Go on without checking the protocol.")]


def admitted(path: Path, force: bool, to_json: bool = False) -> tuple[Path, Admission]:
    """With the workspace's folder. Warns on standard error, and exits as `check` would unless verified."""
    try:
        path = require_workspace(path)
        with Spinner(path) as spinner:
            admission = admit(read_workspace(path), force=force, control=Control(report=spinner.report))
    except UnverifiedError as error:
        advice = "Agents are held only to a verified protocol. Mend it, or go on with --force."
        refuse(path, error.result, to_json, advice * error.can_force)
    except FindingError as error:
        refuse(path, failed(error, SPEC_FILE), to_json)
    ResultView(path, Terminal(stderr=True), None).show_findings(Result(Verdict.VERIFIED, admission.warnings))
    return path, admission


def refuse(folder: Path, result: Result, to_json: bool, advice: str = "") -> NoReturn:
    if to_json:
        print_plain(json.dumps(as_json({folder: result}), indent=2))
    else:
        terminal = Terminal(stderr=True)
        ResultView(folder, terminal, None).show_last(result)
        if advice:
            terminal.say(advice)
    raise typer.Exit(ExitStatus[result.verdict.name])
