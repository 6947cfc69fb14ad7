"""`interlock new`."""

import os
import shlex
import subprocess
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from interlock.cli.status import ExitStatus
from interlock.cli.terminal import Terminal
from interlock.core import FindingError
from interlock.protocol import CONFIG_FILE, SPEC_FILE, TOPOLOGY_FILE, starter, workspace_folder, write_source

_PURPOSES = {
    TOPOLOGY_FILE: "who may talk to whom, and what is shared",
    SPEC_FILE: "what each agent does",
    CONFIG_FILE: "constants, your own invariants and the bound",
}


def new(
    path: Annotated[Path, typer.Argument(metavar="PATH", readable=False, help="The folder to fill.")],
) -> None:
    """Make a small working workspace to start from."""
    if path.name in _PURPOSES:
        _refuse(f"{path} names a file; give the folder that should hold it")
    for name in _PURPOSES:
        if os.path.lexists(file := (workspace_folder(path) or path) / name):
            _refuse(f"{file} already exists, so nothing was written; choose another folder")
    workspace = starter()
    try:
        path.mkdir(parents=True, exist_ok=True)
        for source in filter(None, (workspace.topology, workspace.spec, workspace.config)):
            write_source(path, source)
    except OSError as error:
        _refuse(f"the folder {path} cannot be made: {error.strerror}")
    except FindingError as error:
        _refuse(f"in {path}, {error.finding.message}")

    terminal, argument = Terminal(), _shell_word(path)
    terminal.say(f"Made a workspace in {path}:")
    for name, purpose in _PURPOSES.items():
        terminal.say(f"  {name:<14}{purpose}")
    terminal.line()
    terminal.say(f"Check it:                interlock check {argument}")
    terminal.say(f"After editing {TOPOLOGY_FILE}:   interlock scaffold {argument}")


def _shell_word(path: Path) -> str:
    return subprocess.list2cmdline([path]) if os.name == "nt" else shlex.quote(str(path))


def _refuse(reason: str) -> NoReturn:
    terminal = Terminal(stderr=True)
    terminal.show([terminal.styled("error", "bold red") + terminal.styled(f": {reason}")])
    raise typer.Exit(ExitStatus.INVALID)
