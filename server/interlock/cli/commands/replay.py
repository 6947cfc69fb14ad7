"""`interlock replay`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from interlock.cli.arguments.paths import require_workspace
from interlock.cli.console.terminal import Terminal
from interlock.cli.status import ExitStatus
from interlock.cli.views.findings import show_refusal, show_remarks
from interlock.contracts import summary_of
from interlock.core import FindingError, counted, listed
from interlock.protocol import read_workspace
from interlock.runtime.recording import Reader, Record
from interlock.runtime.recording.words import words_of
from interlock.runtime.replay import Difference, Replay

_LONGEST_VALUE = 300


def replay(
    file: Annotated[Path, typer.Argument(metavar="FILE", readable=False, help="A recording.")],
    against: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH", readable=False, help="A workspace to use, in place of the recorded one."
        ),
    ] = None,
) -> None:
    """Run a recording again from its recorded replies, with no model and no tools.

    Exits 0 if every step is the same, however the run ended, and 1 if one differs.
    """
    folder = Path()
    try:
        reader = Reader(file)
        folder = require_workspace(against) if against else file
        again = Replay(reader, read_workspace(folder) if against else None)
        difference = again.first_difference(reader)
    except FindingError as error:
        show_refusal(error.finding, folder if error.finding.span.source.name else file)
        raise typer.Exit(ExitStatus.INVALID) from None
    show_remarks(file, [*reader.remarks, *again.remarks])
    terminal = Terminal()
    if difference:
        terminal.show(map(terminal.styled, _lines_of(difference)))
        verdict, style, remark = "differs", "bold red", f"first at step {difference.recorded.step}"
    else:
        if (outcome := again.referee.outcome) and outcome.contracts and not again.owed:
            terminal.show(terminal.wrapped(terminal.styled(f"contracts: {summary_of(outcome.contracts)}")))
        verdict, style, remark = "same", "bold green", _extent(again, reader.steps)
    terminal.show([terminal.styled(verdict, style) + terminal.styled(f": {file} ({remark})")])
    raise typer.Exit(ExitStatus.VIOLATED if difference else ExitStatus.SUCCESS)


def _extent(again: Replay, records: int) -> str:
    outcome = again.referee.outcome
    if outcome is None or again.owed:
        return f"{counted(records, 'step')}; the run had not ended"
    steps = counted(records - 1, "step")  # As in a trace, the ending is no step.
    codes = listed(dict.fromkeys(finding.code for finding in outcome.findings))
    return f"{steps}; the run ended as {outcome.ending}" + f", with {codes}" * bool(codes)


def _lines_of(difference: Difference) -> Iterator[str]:
    recorded, replayed = difference.recorded, difference.replayed
    yield f"step {recorded.step}"
    yield f"  recorded: {_told(recorded)}"
    yield f"  replayed: {_told(replayed) if replayed else 'nothing happens'}"
    for name, (old, new) in difference.fields.items():
        yield f"  {name}: {_short(old)} is now {_short(new)}"


def _told(record: Record) -> str:
    alarms = "".join(f"; {alarm.code}: {alarm.message}" for alarm in record.findings)
    mark = f"({record.decision}) " * bool(record.reason)
    line = f" (line {record.span.line})" if record.span else ""
    return f"{mark}{record.agent or 'the run'} {words_of(record)}{line}{alarms}"


def _short(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}..."
