"""Findings and verdicts, laid out for a person."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from rich.cells import cell_len
from rich.text import Text

from interlock.check import Engine
from interlock.cli.arguments.paths import shell_word
from interlock.cli.console.terminal import Terminal
from interlock.cli.views.excerpt import FRAME, excerpt, margin_width
from interlock.core import Code, Finding, Result, Severity, Span, Step, Verdict, Wait, counted
from interlock.report import fault_tag, other_waits, summary

_FIRST_STEPS, _LAST_STEPS = 8, 22
_MAX_ALIGNED = 48
_FAULT_STYLE = "bold magenta"
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}
_SEVERITY_STYLES = {Severity.ERROR: "bold red", Severity.WARNING: "bold yellow", Severity.NOTE: "bold cyan"}
_VERDICT_STYLES = {
    Verdict.VERIFIED: "bold green",
    Verdict.CLEAN: "bold green",
    Verdict.VIOLATED: "bold red",
    Verdict.INVALID: "bold red",
    Verdict.INCONCLUSIVE: "bold yellow",
}


class ResultView:
    """Shows one workspace's verdicts as they come, and each finding once."""

    def __init__(self, folder: Path, terminal: Terminal, before: Result | None) -> None:
        """`before` is the result that was shown last, if any."""
        self._folder = folder
        self._terminal = terminal
        self._shown: set[tuple[Code, Span, str]] = set()
        self._owes_gap = bool(before and before.findings)
        self._is_at_top = before is None

    def show_first(self, result: Result) -> None:
        """One engine's verdict. Only the last line of a workspace begins with a verdict, for scripts."""
        [engine] = result.engines
        other = Engine.TLC if engine.name == Engine.EXPLORER else Engine.EXPLORER
        self._show(result, f"{engine.name} says ", f"waiting for {other}")

    def show_last(self, result: Result) -> None:
        self._show(result, "", summary(result))

    def show_findings(self, result: Result) -> None:
        terminal = self._terminal
        news = [each for each in result.findings if (each.code, each.span, each.message) not in self._shown]
        self._shown.update((each.code, each.span, each.message) for each in news)
        if self._owes_gap or (news and not self._is_at_top):
            terminal.line()
        self._owes_gap = self._is_at_top = False
        for finding in news:
            terminal.show([*finding_lines(finding, self._folder, terminal), Text()])

    def _show(self, result: Result, lead: str, remark: str) -> None:
        self.show_findings(result)
        self._terminal.show(verdict_line(result.verdict, str(self._folder), remark, self._terminal, lead))


def verdict_line(
    verdict: Verdict, subject: str, remark: str, terminal: Terminal, lead: str = ""
) -> list[Text]:
    line = Text(lead) + terminal.styled(verdict, _VERDICT_STYLES[verdict]) + terminal.styled(f": {subject}")
    return terminal.wrapped(line + terminal.styled(f" ({remark})", "dim"))


def diff_lines(diff: str, terminal: Terminal) -> list[Text]:
    return [terminal.styled(row, _DIFF_STYLES.get(row[:1], "")) for row in diff.split("\n")]


def show_tally(results: Collection[Result], terminal: Terminal) -> None:
    tally = Counter(result.verdict for result in results)
    counts = ", ".join(f"{tally[verdict]} {verdict}" for verdict in Verdict if tally[verdict])
    terminal.show([Text(), terminal.styled(f"{counted(len(results), 'workspace')}: {counts}", "bold")])


def show_next_step(results: Mapping[Path, Result]) -> None:
    """Only for a person at a terminal: a script takes the last line for the verdict."""
    terminal = Terminal(stderr=True)
    if terminal.file.isatty():
        terminal.show([terminal.styled(advice, "dim") for advice in _next_steps(results)])


def _next_steps(results: Mapping[Path, Result]) -> Iterator[str]:
    findings = [finding for result in results.values() for finding in result.findings]
    if gravest := min(findings, key=lambda each: each.severity is not Severity.ERROR, default=None):
        yield f"`interlock explain {gravest.code}` says more, with the usual fix."
    if folder := next((each for each, result in results.items() if result.verdict is Verdict.VIOLATED), None):
        advice = f"`interlock repair {shell_word(folder)}` looks for a fix"
        if any(finding.trace for finding in results[folder].findings):
            advice += f", and `interlock trace {shell_word(folder)}` draws the schedule"
        yield f"{advice}."


def show_refusal(finding: Finding, folder: Path) -> None:
    terminal = Terminal(stderr=True)
    terminal.show(finding_lines(finding, folder, terminal))


def show_remarks(file: Path, remarks: Sequence[str]) -> None:
    terminal = Terminal(stderr=True)
    for remark in remarks:
        kind = terminal.styled(Severity.WARNING, _SEVERITY_STYLES[Severity.WARNING])
        terminal.show(terminal.wrapped(kind + terminal.styled(f": {file}: {remark}")))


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
    below += _note_lines(finding, terminal)
    below += [
        terminal.styled("fix", "bold green") + terminal.styled(f": {fix.title}") for fix in finding.fixes
    ]
    for entry in below:
        first, *rest = terminal.wrapped(entry, len(margin) + 4)
        yield Text(f"{margin} ") + first
        yield from (Text(f"{margin}    ") + line for line in rest)


def _note_lines(finding: Finding, terminal: Terminal) -> list[Text]:
    """None, if the steps above have said it all."""
    steps = [step for _, step in _shown(finding.trace.steps if finding.trace else ())]
    said = [(step.span.line, f"{step.agent} {step.text}") for step in steps]
    if all(
        any(line == n.span.line and text.startswith(n.text) for line, text in said) for n in finding.notes
    ):
        return []
    return [terminal.styled(note.text) + _where(note.span, finding.span, terminal) for note in finding.notes]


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


def _shown(steps: Sequence[Step]) -> list[tuple[int, Step]]:
    """With their numbers. A long run loses its middle, but never a fault."""
    middle = range(_FIRST_STEPS + 1, len(steps) - _LAST_STEPS + 1)
    return [(n, step) for n, step in enumerate(steps, 1) if step.fault or n not in middle or len(middle) < 2]


def _step_lines(steps: Sequence[Step], terminal: Terminal) -> list[Text]:
    shown = _shown(steps)
    agents = _column([terminal.printable(step.agent) for _, step in shown])
    texts = _column([terminal.printable(step.text) for _, step in shown])
    digits = len(str(len(steps)))
    lines, previous = [], 0
    for (number, step), agent, text in zip(shown, agents, texts, strict=True):
        if hidden := number - previous - 1:
            lines.append(terminal.styled(f"... {counted(hidden, 'more step')}; --json lists them all", "dim"))
        tail = (
            (f"<- {fault_tag(step.fault)}", _FAULT_STYLE)
            if step.fault
            else (f"(line {step.span.line})", "dim")
        )
        lines.append(Text.assemble(f"{number:>{digits}}. ", (agent, "cyan"), f"  {text}  ", tail))
        previous = number
    return lines


def _column(cells: Sequence[str]) -> list[str]:
    """Pad to one width. A very long cell juts out, so that it does not push every row off the screen."""
    width = max((length for length in map(cell_len, cells) if length <= _MAX_ALIGNED), default=0)
    return [cell + " " * (width - cell_len(cell)) for cell in cells]
