"""A workflow's diagnosis and its patch, laid out for a person."""

from dataclasses import replace
from itertools import groupby

from rich.text import Text

from interlock.cli.console.terminal import Terminal
from interlock.cli.views.findings import diff_lines, finding_lines, verdict_line
from interlock.core import Verdict
from interlock.report import summary
from interlock.workflows.diagnosis import Diagnosis
from interlock.workflows.files import Report
from interlock.workflows.patch import Mending, Patch
from interlock.workflows.platforms import carries_run
from interlock.workflows.specify import Author, Outcome

_OUTCOME_STYLES = {
    Outcome.HOLDS: "green",
    Outcome.VIOLATED: "bold red",
    Outcome.ERROR: "yellow",
    Outcome.UNUSED: "dim",
}
_LAST_LINES = 5


def show_report(report: Report, *, llm: bool) -> None:
    result = report.result
    terminal = Terminal(stderr=result.verdict is Verdict.INVALID)
    for index, finding in enumerate(result.findings):
        # Every finding has the same run, so it is told once.
        told = replace(finding, trace=None) if index else finding
        terminal.show([*finding_lines(told, report.path.parent, terminal), Text()])
    if report.mending:
        _show_mending(report.mending, terminal)
        terminal.say(_next_step(report, llm=llm))
    if report.problem:
        Terminal(stderr=True).say(report.problem)
    remark = "; ".join(filter(None, (summary(result) or "no node is at fault", str(report.tokens or ""))))
    terminal.show(verdict_line(result.verdict, str(report.path), remark, terminal))


def show_assertions(diagnosis: Diagnosis) -> None:
    terminal, nodes = Terminal(), diagnosis.workflow.nodes
    order = {node: index for index, node in enumerate(nodes)}
    checks = sorted(diagnosis.checks, key=lambda check: order[check.assertion.node])
    for node, own in groupby(checks, key=lambda check: check.assertion.node):
        terminal.show([terminal.styled(nodes[node].name, "bold")])
        for check in own:
            assertion = check.assertion
            author = "" if assertion.author is Author.DERIVED else f" ({assertion.author})"
            outcome = terminal.styled(f"  {check.outcome:<9}", _OUTCOME_STYLES[check.outcome])
            terminal.show([outcome + terminal.styled(f"{assertion.kind}: {assertion.meaning}{author}")])
            terminal.show([terminal.styled(f"           {assertion.text}", "dim")])
    terminal.line()


def _show_mending(mending: Mending, terminal: Terminal) -> None:
    for each in mending.refused:
        terminal.show(
            terminal.wrapped(
                terminal.styled("refused", "bold yellow") + terminal.styled(f": {each.title}: {each.reason}")
            )
        )
        terminal.show(terminal.styled(f"  {line}", "dim") for line in each.output.splitlines()[-_LAST_LINES:])
    if mending.patch:
        _show_patch(mending.patch, terminal)


def _show_patch(patch: Patch, terminal: Terminal) -> None:
    title = terminal.styled("fix", "bold green") + terminal.styled(f": {patch.fix.title}", "bold")
    author = "by Claude; " if patch.by_claude else ""
    terminal.show(terminal.wrapped(title + terminal.styled(f" ({author}{patch.standing})", "dim")))
    terminal.show([*diff_lines(patch.diff, terminal), Text()])
    for remark in patch.remarks:
        mark = terminal.styled("  ok ", "green") if remark.confirmed else terminal.styled("  ?  ", "yellow")
        terminal.show([mark + terminal.styled(remark.text)])
    terminal.line()


def _next_step(report: Report, *, llm: bool) -> str:
    patch = report.mending and report.mending.patch
    if report.is_written:
        return f"The patch is written to {report.path}. Import it, and run it again."
    if patch:
        how = "with --write, Claude is asked again" if patch.by_claude else "--write applies it"
        return f"Nothing was written; {how}."
    if report.diagnosis and carries_run(report.diagnosis.workflow.document.original):
        return "For a patch, export the workflow, and give this file as its --run."
    return "There is no patch." if llm else "No rule has a patch for this; --llm asks Claude."
