"""Goes on with a run whose process has died, from its recording."""

from pathlib import Path

from interlock.core import listed
from interlock.runtime.admission import Admission
from interlock.runtime.monitor import Approvers, Referee, Session, Tools
from interlock.runtime.operations import Mode
from interlock.runtime.recording import Header, Reader, Writer
from interlock.runtime.recording.errors import refusal
from interlock.runtime.replay import Replay

_START_AFRESH = "to start a new run, name another file"


async def resume(
    path: Path,
    admission: Admission,
    *,
    folder: Path | None = None,
    mode: Mode = Mode.ORDER,
    tools: Tools | None = None,
    approvers: Approvers | None = None,
) -> tuple[Session, int]:
    """The monitor, and how many steps it took over. With no run in the file, it starts one.

    If that run has ended, the monitor has its `outcome`. A `FindingError` leaves the file as it was.
    """
    header = Header.of(admission.workspace, mode.value, {"tools": sorted(tools or ())})
    writer = Writer(path)
    try:
        if writer.holds_no_run():
            writer.start(header, folder)
            referee, steps = Referee(admission.protocol, mode, header.settings), 0
        else:
            referee, steps = _take_over(Reader(path), header, writer)
        session = Session(referee, writer, tools=tools, approvers=approvers)
        session.recover()
    except BaseException:
        writer.close()
        raise
    return session, steps


def _take_over(reader: Reader, wanted: Header, writer: Writer) -> tuple[Referee, int]:
    if reader.header.is_simulated:
        raise refusal(reader.path, "cannot be resumed: its agents were simulated", _START_AFRESH)
    if "faults" in reader.header.settings:
        raise refusal(reader.path, "cannot be resumed: it is a stress test's", _START_AFRESH)
    if problem := _mismatch(reader.header, wanted):
        advice = f"to go on with that run, start it as it was started; {_START_AFRESH}"
        raise refusal(reader.path, f"cannot be resumed: {problem}", advice)
    replay = Replay(reader)
    difference = replay.first_difference(reader)
    if reader.edited:
        problem = f"cannot be resumed: line {reader.edited} was edited after it was written"
        raise refusal(reader.path, problem, f"use an unchanged copy; {_START_AFRESH}")
    if difference:
        problem = f"cannot be resumed: step {difference.recorded.step} now goes otherwise"
        raise refusal(reader.path, problem, f"`interlock replay` says how; {_START_AFRESH}")
    writer.keep(reader.size)
    writer.append(*replay.owed)
    return replay.referee, reader.steps


def _mismatch(recorded: Header, wanted: Header) -> str:
    for name in {**recorded.files, **wanted.files}:
        if recorded.files.get(name, "").splitlines() != wanted.files.get(name, "").splitlines():
            return f"{name} has changed since its run began"
    if recorded.mode != wanted.mode:
        return f"its run is in {recorded.mode} mode, not {wanted.mode}"
    if (tools := recorded.settings.get("tools", [])) != wanted.settings["tools"]:
        return f"its run has functions for {listed(tools) or 'no tools'}"
    return ""
