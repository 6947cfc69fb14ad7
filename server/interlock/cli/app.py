"""The table of commands."""

from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from interlock import __version__

COMMANDS = (
    "check",
    "explain",
    "trace",
    "stress",
    "prompts",
    "run",
    "serve",
    "replay",
    "audit",
    "repair",
    "diagnose",
    "new",
    "scaffold",
    "design",
    "doctor",
    "lsp",
    "mcp",
)


def create_app(arguments: Sequence[str]) -> typer.Typer:
    """An app that can run `arguments`. It loads no other command, since imports are most of start-up."""
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_interlock)
    for name in _commands_needed(arguments[0] if arguments else ""):
        app.command(name)(getattr(import_module(f"interlock.cli.commands.{name}"), name))
    return app


def _commands_needed(first_argument: str) -> Sequence[str]:
    if first_argument == "--version":
        return ()
    return (first_argument,) if first_argument in COMMANDS else COMMANDS


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"interlock {__version__}")
        raise typer.Exit


def _interlock(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Find the schedules on which a team of agents deadlocks or races."""
