"""Processes killed in mid-check, as the user of each front end sees it."""

import asyncio
import json
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from tests.abuse.clients import mcp_client
from tests.abuse.family import PATIENCE, SUPERVISOR, TLC, TRANSLATOR, WORKER, Family
from tests.cli.samples import ENDLESS, SOUND, lay_out
from tests.lsp.editor import started, until

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(os.name == "nt", reason="there, nothing tells that the translator was killed"),
]

ROOT = Path(__file__).parents[2]
KILLED = "TLC was killed before it had finished, perhaps for lack of memory. Run the check again."
CHECK = sys.executable, "-m", "interlock", "check"


@pytest.fixture
def family(tmp_path):
    with closing(Family(tmp_path / "temporary")) as family:
        yield family


async def first(family, role):
    return (await until(lambda: family.running(role)))[0]


def messages(result):
    return [finding["message"] for finding in result["findings"]]


@pytest.mark.parametrize(
    ("victim", "how"), [(TRANSLATOR, "kill"), (TLC, "kill"), (TLC, "terminate"), (SUPERVISOR, "kill")]
)
async def test_a_command_that_loses_tlc_blames_no_protocol(tmp_path, family, victim, how):
    command = *CHECK, lay_out(tmp_path / "team", ENDLESS), "--engine", "tlc", "--json"
    process = subprocess.Popen(
        command, env=family.environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    family.follow(process.pid)
    await first(family, TRANSLATOR if victim == TRANSLATOR else TLC)
    if how == "terminate":  # By now Java handles the signal itself, and exits with a code.
        await until(lambda: list(family.temporary.glob("*/states/*/*")))
    getattr(await first(family, victim), how)()
    out, err = process.communicate(timeout=PATIENCE)
    [result] = json.loads(out)["results"]
    assert (process.returncode, err, result["verdict"], messages(result)) == (
        3,
        b"",
        "inconclusive",
        [KILLED],
    )
    family.assert_gone()


@pytest.mark.parametrize("victim", ["jvm", "worker"])
async def test_a_save_asks_tlc_again_after_it_was_killed(tmp_path, family, victim):
    folder = lay_out(tmp_path / "team", SOUND)
    spec = folder / "Protocol.tla"
    async with started(env=family.environment) as editor:
        family.follow(editor.process.pid)
        editor.open(spec)
        jvm = await first(family, TRANSLATOR)
        (jvm if victim == "jvm" else jvm.parent().parent()).kill()
        status = await editor.reaches(folder, "verified")
        assert [engine.verdict for engine in status.engines] == ["verified", "inconclusive"]
        [note] = editor.diagnostics(spec)
        assert ("was killed" if victim == "jvm" else "ended before it had answered") in note.message
        assert "stands without TLC's confirmation" in note.message

        editor.save(spec)
        await editor.settle()
        status = await editor.reaches(folder, "verified")
        assert [engine.verdict for engine in status.engines] == ["verified", "verified"]
        assert editor.diagnostics(spec) == []
    family.assert_gone()


async def test_an_editor_that_loses_every_worker_has_no_verdict_until_the_next_check(tmp_path, family):
    folder = lay_out(tmp_path / "team", ENDLESS)
    spec = folder / "Protocol.tla"

    def is_over():
        # A quick search that is lost is followed by a full one.
        for worker in family.running(WORKER):
            worker.kill()
        return editor.states(folder)[-1] != "checking"

    async with started(env=family.environment) as editor:
        family.follow(editor.process.pid)
        editor.open(spec)
        await first(family, TLC)
        await until(is_over)
        status = await editor.reaches(folder, "inconclusive")
        assert "process ended before it had answered" in status.detail
        assert all("save to try again" in each.message for each in editor.diagnostics(spec))
        assert "verified" not in editor.states(folder)
        await until(lambda: not any(family.temporary.iterdir()))

        editor.save(spec, SOUND)
        await editor.reaches(folder, "verified")
    family.assert_gone()


async def test_an_agent_is_told_of_a_killed_jvm_and_can_check_again(tmp_path, family):
    arguments = {"path": str(lay_out(tmp_path / "team", SOUND)), "engine": "tlc"}
    async with mcp_client(family.environment) as client:
        family.follow(mcp_server(psutil.Process()).pid)
        call = asyncio.create_task(client.call_tool("check", arguments))
        (await first(family, TRANSLATOR)).kill()
        result = (await call).structured_content
        assert (result["verdict"], messages(result)) == ("inconclusive", [KILLED])
        assert (await client.call_tool("check", arguments)).structured_content["verdict"] == "verified"
    family.assert_gone()


async def test_an_agents_many_checks_take_turns_and_end_with_its_connection(tmp_path, family):
    endless = {"path": str(lay_out(tmp_path / "team", ENDLESS)), "engine": "tlc", "timeout": 600}
    quick = {"path": str(lay_out(tmp_path / "other", SOUND)), "engine": "explorer"}
    async with mcp_client(family.environment) as client:
        family.follow(mcp_server(psutil.Process()).pid)
        calls = [asyncio.create_task(client.call_tool("check", endless)) for _ in range(4)]
        await until(lambda: len(family.running(TLC)) >= 2)
        assert (await client.call_tool("check", quick)).structured_content["verdict"] == "verified"
        assert len(family.running(SUPERVISOR)) == family.most_jvms == 2
    await asyncio.gather(*calls, return_exceptions=True)
    family.assert_gone()


def mcp_server(parent):
    return next(child for child in parent.children() if child.cmdline()[-1:] == ["mcp"])


@pytest.mark.parametrize(
    ("front", "victim"),
    [("lsp", "client"), ("lsp", "server"), ("mcp", "client"), ("mcp", "server"), ("check", "command")],
)
async def test_nothing_remains_of_a_check_whose_asker_is_killed(tmp_path, family, front, victim):
    command = CHECK if front == "check" else (sys.executable, "-m", "tests.abuse.clients", front)
    log = tmp_path / "log.txt"
    with log.open("wb") as output:
        process = psutil.Popen(
            [*command, lay_out(tmp_path / "team", ENDLESS)],
            cwd=ROOT,
            env=family.environment,
            stdout=output,
            stderr=output,
        )
    family.follow(process.pid)
    await first(family, TLC)
    (process.children()[0] if victim == "server" else process).kill()
    family.assert_gone()
    process.wait()
    # A client may well complain of a lost server.
    assert victim == "server" or log.read_text() == ""
