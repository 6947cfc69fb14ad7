"""`interlock trace`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from interlock.check import Engine, Options, check
from interlock.cli.output import print_plain
from interlock.cli.paths import require_workspace
from interlock.cli.render import ResultView, show_refusal
from interlock.cli.spinner import Spinner
from interlock.cli.status import ExitStatus
from interlock.cli.terminal import Terminal
from interlock.core import Code, Control, Finding, FindingError, Source, Verdict, counted
from interlock.protocol import read_workspace
from interlock.report import caption_of
from interlock.report.html import SIGNATURE, as_html
from interlock.report.mermaid import as_mermaid

_DEFAULTS = Options()


def trace(
    path: Annotated[
        Path, typer.Argument(metavar="PATH", readable=False, help="A workspace, or one of its files.")
    ] = Path(),
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Where to write it. [default: trace.html]"),
    ] = None,
    mermaid: Annotated[bool, typer.Option("--mermaid", help="Print a Mermaid diagram instead.")] = False,
    engine: Annotated[Engine, typer.Option(help="Which engines search.")] = _DEFAULTS.engine,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="The time limit.")] = _DEFAULTS.timeout,
) -> None:
    """Write the schedule that goes wrong as a page to step through.

    Exits 0 if it wrote one. With no schedule to show, it exits as check does.
    """
    if not 0 < timeout < math.inf:
        raise typer.BadParameter("give a number of seconds above 0", param_hint="--timeout")
    try:
        finding = _traced_finding(require_workspace(path), Options(engine=engine, timeout=timeout))
        assert finding.trace
        text = (as_mermaid if mermaid else as_html)(finding.trace, caption_of(finding))
        if mermaid and not output:
            print_plain(text.rstrip("\n"))
            return
        output = output or Path("trace.html")
        _write(output, text)
    except FindingError as error:
        show_refusal(error.finding, path)
        raise typer.Exit(ExitStatus.INVALID) from None
    steps = counted(len(finding.trace.steps), "step")
    Terminal().say(f"Wrote {output} ({finding.code}, {steps}): {finding.message}")


def _traced_finding(folder: Path, options: Options) -> Finding:
    """The gravest one. Without any, it says why and ends the command."""
    with Spinner(folder) as spinner:
        result = check(read_workspace(folder), options, Control(report=spinner.report))
    if finding := next((each for each in result.findings if each.trace), None):
        return finding
    terminal = Terminal(stderr=True)
    ResultView(folder, terminal, None).show_last(result)
    terminal.say("There is no schedule to show, so nothing was written.")
    verdict = result.verdict
    raise typer.Exit(ExitStatus.SUCCESS if verdict is Verdict.VERIFIED else ExitStatus[verdict.name])


def _write(file: Path, text: str) -> None:
    """Replaces only an earlier trace, so that a slip in the name loses nothing."""
    try:
        if file.is_file() and file.stat().st_size and not _is_a_trace(file):
            problem, advice = "already exists, and is not a trace", "remove it, or name another with --output"
        else:
            file.write_bytes(text.encode("utf-8", "replace"))
            return
    except OSError as error:
        problem, advice = f"cannot be written: {error.strerror}", "name another file with --output"
    raise FindingError(Finding(Code.UNWRITABLE, f"{file} {problem}", Source("", "").span(), advice))


def _is_a_trace(file: Path) -> bool:
    with file.open("rb") as opened:
        return SIGNATURE.encode() in opened.read(100)
