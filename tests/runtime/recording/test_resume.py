import asyncio
import subprocess
import sys
from dataclasses import replace

import pytest

from interlock.core import FindingError
from interlock.runtime.admission import admit
from interlock.runtime.monitor import Call
from interlock.runtime.operations import Mode
from interlock.runtime.recording import Reader, Writer
from interlock.runtime.replay import Replay
from interlock.runtime.resume import resume
from tests.runtime.recording.runs import (
    ENDS,
    EXAMPLES,
    HEAR,
    OPEN,
    ORDER,
    PAY,
    SALE,
    TAKE,
    recorded,
    shop,
)
from tests.workspaces import workspace

ADMISSION = admit(shop(), force=True)


def make(monitor, call, **instead):
    arguments = {**call.arguments, "call_id": call.call_id, **instead}
    return monitor.call(call.agent, call.operation, arguments)


async def sell(monitor):
    """Each agent makes all its calls from the first, as one does that has lost its connection."""

    async def live(agent):
        return [await make(monitor, call) for call in SALE if call.agent == agent]

    return await asyncio.wait_for(asyncio.gather(live("cashier"), live("clerk")), 20)


def replays(path):
    reader = Reader(path)
    return Replay(reader).first_difference(reader) is None and not reader.remarks


async def test_wherever_a_run_is_cut_off_each_call_takes_effect_once(tmp_path):
    path, paid = tmp_path / "run.jsonl", []
    tools = {"pay": lambda cents: paid.append(cents)}
    monitor, steps = await resume(path, ADMISSION, tools=tools)
    async with monitor:
        replies = await sell(monitor)
    assert (steps, paid) == (0, [250])
    lines = path.read_bytes().splitlines(keepends=True)
    statuses = [record.status for record in Reader(path)]
    assert "waiting" in statuses
    start = statuses.index("running") + 1

    for kept, torn in enumerate(lines[1:]):
        whole = b"".join(lines[: kept + 1])
        path.write_bytes(whole + torn[: len(torn) // 2])
        paid.clear()
        monitor, steps = await resume(path, ADMISSION, tools=tools)
        async with monitor:
            again = await sell(monitor)
        assert (steps, monitor.outcome.ending, paid) == (kept, "finished", [250] * (kept < start))
        if kept == start:
            assert again[0][2]["status"] == "timeout"
            again[0][2] = replies[0][2]
        assert again == replies
        assert path.read_bytes().startswith(whole)
        assert sum(record.status == "sent" and not record.repeats for record in Reader(path)) == 2
        assert replays(path)


KILLED = """
import asyncio, pathlib, sys, threading
from tests.runtime.recording.test_resume import ADMISSION, resume, sell

def pay(cents):
    print(cents, flush=True)
    threading.Event().wait()

async def main():
    monitor, _ = await resume(pathlib.Path(sys.argv[1]), ADMISSION, tools={"pay": pay})
    await sell(monitor)

asyncio.run(main())
"""


async def test_a_tool_that_was_running_at_a_kill_is_not_run_again(tmp_path):
    path, paid = tmp_path / "run.jsonl", []
    command = [sys.executable, "-c", KILLED, path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=EXAMPLES.parent) as process:
        assert process.stdout.readline().strip() == b"250"
        process.kill()
    monitor, _ = await resume(path, ADMISSION, tools={"pay": lambda cents: paid.append(cents)})
    async with monitor:
        reply = await make(monitor, PAY)
        assert (reply["status"], reply["message"]) == ("timeout", "the monitor stopped while the tool ran")
        assert (await make(monitor, PAY, call_id="anew"))["status"] == "error"
        await sell(monitor)
    assert (paid, monitor.outcome.ending, replays(path)) == ([], "finished", True)


async def test_a_wait_that_was_cut_off_can_be_made_again(tmp_path):
    path = recorded(tmp_path / "run.jsonl", [TAKE])
    monitor, _ = await resume(path, ADMISSION)
    async with monitor:
        await make(monitor, ORDER)
        assert (await make(monitor, TAKE))["label"] == "buy"


async def test_a_run_that_has_ended_still_answers_its_last_call(tmp_path):
    path = recorded(tmp_path / "run.jsonl", SALE)
    before = path.read_bytes()
    monitor, _ = await resume(path, ADMISSION)
    async with monitor:
        assert (monitor.outcome.ending, (await make(monitor, ENDS[-1]))["status"]) == ("finished", "done")
    assert path.read_bytes() == before


async def test_a_header_that_breaks_off_holds_no_run(tmp_path):
    path = recorded(tmp_path / "run.jsonl", [])
    path.write_bytes(path.read_bytes()[:200])
    monitor, steps = await resume(path, ADMISSION)
    monitor.close()
    assert (steps, Reader(path).header.workspace()) == (0, shop())


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        (bytes, {"admission": admit(shop(effect="idempotent"), force=True)}, "ir.json has changed"),
        (bytes, {"mode": Mode.OBSERVE}, "in order mode, not observe"),
        (bytes, {"tools": {"pay": print}}, "has functions for no tools"),
        (lambda data: data.replace(b'"call_id":"take"', b'"call_id":"t"'), {}, "line 3 was edited"),
        (lambda data: data.replace(b"\n", b"\r"), {}, "changed after it was written"),
        (lambda data: b"notes", {}, "is not a recording"),
    ],
)
async def test_what_cannot_be_resumed_is_left_as_it_was(tmp_path, change, options, words):
    path = recorded(tmp_path / "run.jsonl", [ORDER, TAKE, OPEN, HEAR])
    path.write_bytes(before := change(path.read_bytes() + b'{"step":5'))
    for _ in range(2):
        with pytest.raises(FindingError) as raised:
            await resume(path, **{"admission": ADMISSION, **options})
        assert words in raised.value.finding.message
    assert path.read_bytes() == before


async def test_a_run_that_this_monitor_would_not_have_made_is_not_resumed(tmp_path):
    reader = Reader(path := recorded(tmp_path / "run.jsonl", [ORDER]))
    (sent,) = reader
    path.unlink()
    with Writer.create(path, reader.header) as writer:
        writer.append(replace(sent, agent="cashier"))
    with pytest.raises(FindingError, match="step 1 now goes otherwise"):
        await resume(path, ADMISSION)


def test_true_is_not_the_same_as_one(tmp_path):
    def team(value):
        return workspace({"ann": f"a: commit(flag, {value});"}, stores=[{"id": "flag", "initial": "none"}])

    reader = Reader(
        recorded(tmp_path / "run.jsonl", [Call("ann", "commit", {"store_id": "flag"})], team("1"))
    )
    difference = Replay(reader, team("TRUE")).first_difference(reader)
    assert [*difference.fields] == ["result.value"]
