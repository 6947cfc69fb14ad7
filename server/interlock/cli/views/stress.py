"""A stress test's result, laid out for a person."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from rich.text import Text

from interlock.cli.console.terminal import Terminal
from interlock.cli.views.findings import ResultView
from interlock.core import FaultKind, Injection
from interlock.stress import Outcome, Stressed, Trial, conclusion

_TABLES = {
    "channel": (FaultKind.DROP, FaultKind.DUPLICATE, FaultKind.OVERTAKE),
    "agent": (FaultKind.CRASH,),
    "tool": (FaultKind.TIMEOUT,),
}
_STYLES = {
    Outcome.BREAKS: "red",
    Outcome.CONTAINED: "green",
    Outcome.IMPOSSIBLE: "dim",
    Outcome.UNKNOWN: "yellow",
}


def show_stressed(stressed: Stressed, folder: Path) -> None:
    terminal = Terminal()
    view = ResultView(folder, terminal, None)
    view.show_findings(stressed.result)
    terminal.show(_tables(stressed))
    terminal.show(terminal.wrapped(terminal.styled(conclusion(stressed), "bold")))
    view.show_last(stressed.result)


def _tables(stressed: Stressed) -> Iterator[Text]:
    cells = {(fault.kind, fault.target): _cell(fault, trial) for fault, trial in stressed.singles}
    if not cells:
        return
    yield Text("Each fault, once and alone:", "bold")
    for title, kinds in _TABLES.items():
        yield from _table(title, kinds, cells)
    if any(trial.is_bounded for _, trial in stressed.singles):
        yield Text("  * only up to the bound", "dim")
    reasons = (trial.finding for _, trial in stressed.singles if trial.outcome is Outcome.UNKNOWN)
    for reason in dict.fromkeys(finding.message for finding in reasons if finding):
        yield Text(f"  unknown: {reason}", "dim")
    yield Text()


def _table(
    title: str, kinds: tuple[FaultKind, ...], cells: Mapping[tuple[FaultKind, str], Text]
) -> Iterator[Text]:
    targets = dict.fromkeys(target for kind, target in cells if kind in kinds)
    if not targets:
        return
    rows = [[Text(word, "underline") for word in (title, *kinds)]]
    rows += (
        [Text(target, "cyan"), *(cells.get((kind, target), Text("ruled out", "dim")) for kind in kinds)]
        for target in targets
    )
    yield from aligned(rows)


def aligned(rows: Sequence[Sequence[Text]]) -> Iterator[Text]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        padded = (
            Text.assemble(cell, " " * (width - len(cell))) for cell, width in zip(row, widths, strict=True)
        )
        line = Text("  ") + Text("  ").join(padded)
        line.rstrip()
        yield line


def _cell(fault: Injection, trial: Trial) -> Text:
    word = trial.finding.code if trial.finding and trial.outcome is Outcome.BREAKS else trial.outcome
    cost = "" if fault.cost == 1 else f" (cost {fault.cost})"
    return Text.assemble((f"{word}{'*' * trial.is_bounded}", _STYLES[trial.outcome]), (cost, "dim"))
