"""`interlock doctor`: says which Java and TLC a check would use, and proves that they work."""

from typing import Annotated

import typer

from interlock.cli.status import ExitStatus
from interlock.core import Control
from interlock.tlc.tools import LimitError, Toolchain, ToolchainError, open_run
from interlock.tlc.tools.toolchain import (
    PINNED_VERSION,
    java_version,
    search_jar,
    search_java,
    toolchain_from,
)

_MODULE = """\
---- MODULE Protocol ----
(* --algorithm Doctor {
  variables ready = FALSE;
  { start: ready := TRUE; }
} *)
====
"""
_STATES = 2


def doctor(
    install_tlc: Annotated[
        bool,
        typer.Option("--install-tlc", help=f"First download the official TLC, release {PINNED_VERSION}."),
    ] = False,
) -> None:
    """Show which Java and TLC are used, and test them."""
    try:
        if install_tlc:
            _install()
        toolchain = _show_searches()
        tlc, java = _prove(toolchain), java_version(toolchain.java)
        typer.echo(f"Ready: TLC {tlc} on Java {java} checked a test protocol.")
    except (ToolchainError, LimitError) as error:
        typer.echo(f"error: {error}", err=True)
        raise typer.Exit(ExitStatus.INVALID) from error


def _install() -> None:
    # Imported here, so that the other commands do not wait for the HTTP modules to load.
    from interlock.tlc.tools.install import install_release

    typer.echo(f"Downloading TLC {PINNED_VERSION}...")
    typer.echo(f"Checked its SHA-256 and installed it as {install_release()}")


def _show_searches() -> Toolchain:
    java, jar = search_java(), search_jar()
    for search in (java, jar):
        typer.echo(search.tool)
        for attempt in search.attempts:
            typer.echo(f"  {attempt}")
    if advice := [
        f"Found no usable {search.tool}. {search.advice}" for search in (java, jar) if not search.found
    ]:
        raise ToolchainError("\n".join(advice))
    return toolchain_from(java, jar)


def _prove(toolchain: Toolchain) -> str:
    """Translates and checks a tiny module, and gives TLC's version."""
    with open_run(toolchain, timeout=60, control=Control()) as run:
        translation = run.translate(_MODULE)
        if translation.text is None:
            raise ToolchainError(f"The translator failed on a test protocol:\n{translation.output}")
        output = run.check(translation.text, "SPECIFICATION Spec\n")
    if not output.complete or output.distinct_states != _STATES:
        said = "\n".join([*(message.text for message in output.errors), output.unframed])
        raise ToolchainError(f"TLC failed on a test protocol, with exit code {output.exit_code}:\n{said}")
    return output.version
