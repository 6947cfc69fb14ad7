"""`interlock lsp`."""

from typing import Annotated

import typer


def lsp(stdio: Annotated[bool, typer.Option("--stdio", hidden=True)] = True) -> None:
    """Run the language server on standard input and output."""
    # Many editors pass --stdio unasked. pygls is too slow to import for the sake of --help.
    from interlock.lsp import create_server

    create_server().start_io()
