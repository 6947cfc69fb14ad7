"""Findings and verdicts, laid out for a person."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rich.cells import cell_len
from rich.text import Text

from interlock.cli.excerpt import FRAME, excerpt, margin_width
from interlock.cli.terminal import Terminal
from interlock.core import Control, Finding, Progress, Result, Severity, Span, Step, Verdict, Wait, counted
from interlock.report import other_waits, progress_line, summary

_FIRST_STEPS, _LAST_STEPS = 8, 22
_MAX_ALIGNED = 48
_SEVERITY_STYLES = {Severity.ERROR: "bold red", Severity.WARNING: "bold yellow", Severity.NOTE: "bold cyan"}
_VERDICT_STYLES = {
    Verdict.VERIFIED: "bold green",
    Verdict.VIOLATED: "bold red",
    Verdict.INVALID: "bold red",
    Verdict.INCONCLUSIVE: "bold yellow",
}


def show_result(folder: Path, result: Result, terminal: Terminal) -> None:
    for finding in result.findings:
        terminal.show([*finding_lines(finding, folder, terminal), Text()])
    line = terminal.styled(result.verdict, _VERDICT_STYLES[result.verdict]) + terminal.styled(f": {folder}")
    terminal.show(terminal.wrapped(line + terminal.styled(f" ({summary(result)})", "dim")))


def show_tally(results: Collection[Result], terminal: Terminal) -> None:
    tally = Counter(result.verdict for result in results)
    counts = ", ".join(f"{tally[verdict]} {verdict}" for verdict in Verdict if tally[verdict])
    terminal.show([Text(), terminal.styled(f"{counted(len(results), 'workspace')}: {counts}", "bold")])


def show_refusal(finding: Finding, folder: Path) -> None:
    terminal = Terminal(stderr=True)
    terminal.show(finding_lines(finding, folder, terminal))


@contextmanager
def progress_display(folder: Path) -> Iterator[Control]:
    """A spinner on standard error, if that is a terminal. It leaves nothing behind."""
    terminal = Terminal(stderr=True)
    if not terminal.file.isatty():
        yield Control()
        return
    with terminal.status(terminal.styled(f"checking {folder}"), spinner="line") as status:

        def report(progress: Progress) -> None:
            status.update(terminal.styled(f"checking {folder} ({progress_line(progress)})"))

        yield Control(report=report)


def finding_lines(finding: Finding, folder: Path, terminal: Terminal) -> Iterator[Text]:
    span, style = finding.span, _SEVERITY_STYLES[finding.severity]
    margin = " " * margin_width(span)
    headline, *more = finding.message.splitlines() or [""]
    kind = terminal.styled(f"{finding.severity}[{finding.code}]", style)
    yield from terminal.wrapped(kind + terminal.styled(f": {headline}", "bold"))
    yield from map(terminal.styled, more)

    place = folder / span.source.name
    arrow = terminal.styled(f"{margin}--> ", FRAME)
    if _is_whole_file(span):
        yield arrow + terminal.styled(str(place))
        below = [terminal.styled(line) for line in finding.detail.splitlines()]
    else:
        yield arrow + terminal.styled(f"{place}:{span.line}:{span.column}")
        yield from excerpt(span, finding.detail, style, terminal)
        below = []

    below += _step_lines(finding.trace.steps if finding.trace else (), terminal)
    below += [terminal.styled(_wait_sentence(wait)) for wait in other_waits(finding)]
    below += [terminal.styled(note.text) + _where(note.span, span, terminal) for note in finding.notes]
    below += [
        terminal.styled("fix", "bold green") + terminal.styled(f": {fix.title}") for fix in finding.fixes
    ]
    for entry in below:
        first, *rest = terminal.wrapped(entry, len(margin) + 4)
        yield Text(f"{margin} ") + first
        yield from (Text(f"{margin}    ") + line for line in rest)


def _wait_sentence(wait: Wait) -> str:
    # The line follows the verb, since the sentence often ends with another agent's line.
    verb, _, rest = wait.text.partition(" ")
    return f"{wait.agent} {verb} at line {wait.span.line} {rest}"


def _is_whole_file(span: Span) -> bool:
    return span.end == 0


def _where(span: Span, origin: Span, terminal: Terminal) -> Text:
    same_file = span.source.name == origin.source.name
    return terminal.styled(
        f" (line {span.line})" if same_file else f" ({span.source.name}:{span.line})", "dim"
    )


def _step_lines(steps: Sequence[Step], terminal: Terminal) -> list[Text]:
    shown = list(enumerate(steps, 1))
    hidden = len(steps) - _FIRST_STEPS - _LAST_STEPS
    if hidden > 1:
        del shown[_FIRST_STEPS:-_LAST_STEPS]
    agents = _column([terminal.printable(step.agent) for _, step in shown])
    texts = _column([terminal.printable(step.text) for _, step in shown])
    digits = len(str(len(steps)))
    lines = [
        Text.assemble(
            f"{number:>{digits}}. ", (agent, "cyan"), f"  {text}  ", (f"(line {step.span.line})", "dim")
        )
        for (number, step), agent, text in zip(shown, agents, texts, strict=True)
    ]
    if hidden > 1:
        lines.insert(
            _FIRST_STEPS, terminal.styled(f"... {hidden:,} more steps; --json lists them all", "dim")
        )
    return lines


def _column(cells: Sequence[str]) -> list[str]:
    """Pad to one width. A very long cell juts out, so that it does not push every row off the screen."""
    width = max((length for length in map(cell_len, cells) if length <= _MAX_ALIGNED), default=0)
    return [cell + " " * (width - cell_len(cell)) for cell in cells]
