"""`interlock trace`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from interlock.assurance.audit.files import holds_spans, told_spans
from interlock.check import Engine, Options, check
from interlock.cli.arguments.pages import PageFile
from interlock.cli.arguments.paths import require_workspace
from interlock.cli.commands.stress import require_budget
from interlock.cli.console.output import print_plain
from interlock.cli.console.spinner import Spinner
from interlock.cli.console.terminal import Terminal
from interlock.cli.status import ExitStatus
from interlock.cli.views.findings import ResultView, show_refusal, show_remarks
from interlock.core import Control, FindingError, Trace, Verdict, counted
from interlock.protocol import WORKSPACE_FILES, read_workspace
from interlock.report import Caption, caption_of
from interlock.report.html import SIGNATURE, as_html
from interlock.report.mermaid import as_mermaid
from interlock.runtime.recording.telling import Telling
from interlock.stress import conclusion, stress

_DEFAULTS = Options()


def trace(
    path: Annotated[
        Path, typer.Argument(metavar="PATH", readable=False, help="A workspace, a recording or OTLP JSON.")
    ] = Path(),
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Where to write it. [default: trace.html]"),
    ] = None,
    mermaid: Annotated[bool, typer.Option("--mermaid", help="Print a Mermaid diagram instead.")] = False,
    budget: Annotated[
        int | None, typer.Option(metavar="N", help="Show the cheapest break that stress finds within this.")
    ] = None,
    trace_id: Annotated[
        str | None, typer.Option(metavar="ID", help="Which trace of OTLP JSON; its first digits will do.")
    ] = None,
    engine: Annotated[Engine, typer.Option(help="Which engines search.")] = _DEFAULTS.engine,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="The time limit.")] = _DEFAULTS.timeout,
) -> None:
    """Write the schedule that goes wrong, or a recorded run, as a page to step through.

    Exits 0 if it wrote one. With no schedule to show, it exits as check does.
    """
    if not 0 < timeout < math.inf:
        raise typer.BadParameter("give a number of seconds above 0", param_hint="--timeout")
    is_recording = path.is_file() and path.name not in WORKSPACE_FILES
    if budget is not None:
        require_budget(budget)
        if is_recording or engine is Engine.TLC:
            raise typer.BadParameter(
                "only the explorer injects faults, in a workspace", param_hint="--budget"
            )
    has_spans = is_recording and holds_spans(path)
    if trace_id is not None and not has_spans:
        raise typer.BadParameter("only a file of OTLP JSON has several traces", param_hint="--trace-id")
    try:
        if has_spans:
            shown, caption, remarks = told_spans(path, trace_id)
            show_remarks(path, remarks)
        elif is_recording:
            shown, caption = _recorded(path)
        else:
            options = Options(engine=engine, timeout=timeout)
            shown, caption = _schedule(require_workspace(path), options, budget)
        text = (as_mermaid if mermaid else as_html)(shown, caption)
        if mermaid and not output:
            print_plain(text.rstrip("\n"))
            return
        output = output or Path("trace.html")
        PageFile(output, SIGNATURE, "a trace", "--output").write(text)
    except FindingError as error:
        show_refusal(error.finding, path)
        raise typer.Exit(ExitStatus.INVALID) from None
    steps = counted(shown.skipped + len(shown.steps), "step")
    steps = f"the last {len(shown.steps):,} of {steps}" if shown.skipped else steps
    Terminal().say(f"Wrote {output} ({caption.label}, {steps}): {caption.message}")


def _recorded(file: Path) -> tuple[Trace, Caption]:
    telling = Telling(file)
    telling.read_on()
    show_remarks(file, telling.reader.remarks)
    return telling.told()


def _schedule(folder: Path, options: Options, budget: int | None) -> tuple[Trace, Caption]:
    """The gravest finding's. Without any, it says why and ends the command."""
    with Spinner(folder) as spinner:
        workspace, control = read_workspace(folder), Control(report=spinner.report)
        stressed = stress(workspace, budget, options, control) if budget else None
        result = stressed.result if stressed else check(workspace, options, control)
    terminal = Terminal(stderr=True)
    if stressed:
        terminal.say(conclusion(stressed))
    for finding in result.findings:
        if finding.trace:
            return finding.trace, caption_of(finding)
    ResultView(folder, terminal, None).show_last(result)
    terminal.say("There is no schedule to show, so nothing was written.")
    verdict = result.verdict
    raise typer.Exit(ExitStatus.SUCCESS if verdict is Verdict.VERIFIED else ExitStatus[verdict.name])
