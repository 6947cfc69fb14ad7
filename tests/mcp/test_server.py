"""The real MCP client against a real `interlock mcp` process."""

import asyncio
import sys

import psutil
from mcp import Client, StdioServerParameters

from interlock.repair.saving import save_new
from tests.claude_replies import DROPS_A_LOCK, GOOD, STILL_STUCK, contents, copy_of_review
from tests.cli.processes import is_alive, jvms
from tests.lsp.flows import MENDED, definition, lay_out
from tests.runtime.recording.runs import SALE, recorded
from tests.workspaces import workspace

SERVER = StdioServerParameters(command=sys.executable, args=["-m", "interlock", "mcp"])


async def call(client, tool, path, **arguments):
    result = await client.call_tool(tool, {"path": str(path), **arguments})
    assert not result.is_error, result.content
    return result.structured_content


async def refusal(client, tool, path, **arguments):
    result = await client.call_tool(tool, {"path": str(path), **arguments})
    assert result.is_error
    return result.content[0].text


async def test_an_agent_checks_repairs_patches_and_scaffolds(tmp_path):
    """One process for all the tools, since it takes seconds to start."""
    async with Client(SERVER) as client:
        tools = (await client.list_tools()).tools
        reads_only = {tool.name: tool.annotations.read_only_hint for tool in tools}
        assert reads_only == {
            "check": True,
            "repair": False,
            "judge_patch": False,
            "scaffold": False,
            "audit": True,
            "diagnose_workflow": False,
        }
        await check_and_repair(client, copy_of_review(tmp_path / "searched"))
        await judge_patches(client, copy_of_review(tmp_path / "patched"))
        await scaffold(client, tmp_path)
        await diagnose(client, *lay_out(tmp_path))
        audited = await client.call_tool("audit", {"file": str(recorded(tmp_path / "run.jsonl", SALE))})
        assert audited.structured_content["results"][0]["verdict"] == "clean"


async def check_and_repair(client, folder):
    before = contents(folder)
    [finding] = (await call(client, "check", folder, engine="explorer"))["findings"]
    assert (finding["code"], len(finding["steps"])) == ("deadlock", 2)
    assert ((await call(client, "repair", folder))["status"], contents(folder)) == ("found", before)
    assert (await call(client, "repair", folder, write=True))["status"] == "mended"
    assert (await call(client, "check", folder, engine="explorer"))["verdict"] == "verified"
    assert "does not exist" in await refusal(client, "check", folder / "nowhere")
    assert "~" not in await refusal(client, "check", "~/nowhere")


async def judge_patches(client, folder):
    before = contents(folder)
    cheat = await call(client, "judge_patch", folder, edits=DROPS_A_LOCK["edits"], write=True)
    assert (cheat["accepted"], cheat["stage"]) == (False, "intent")
    stuck = await call(client, "judge_patch", folder, edits=STILL_STUCK["edits"], write=True)
    assert (stuck["accepted"], stuck["after"]["findings"][0]["code"]) == (False, "deadlock")
    assert (await call(client, "judge_patch", folder, edits=GOOD["edits"]))["accepted"]
    assert contents(folder) == before
    good = await call(client, "judge_patch", folder, edits=GOOD["edits"], write=True)
    assert (good["written"], good["after"]["verdict"]) == (["Protocol.tla"], "verified")
    stale = await call(client, "judge_patch", folder, edits=GOOD["edits"], write=True)
    assert (stale["accepted"], stale["stage"]) == (False, "applies")


async def scaffold(client, folder):
    (folder / "ir.json").write_text('{"agents": [], "resources": [], "channels": []}')
    assert "ir.json:1: " in await refusal(client, "scaffold", folder)
    (folder / "ir.json").write_text('{"agents": [{"id": "solo"}], "resources": [], "channels": []}')
    assert "TODO" in (await call(client, "scaffold", folder))["diff"]
    assert not (folder / "Protocol.tla").exists()
    assert (await call(client, "scaffold", folder, write=True))["written"] == ["Protocol.tla", "Protocol.cfg"]


async def diagnose(client, flow, run):
    async def result(**arguments):
        answer = await client.call_tool("diagnose_workflow", {"workflow": str(flow), **arguments})
        assert not answer.is_error, answer.content
        assert "hunter2" not in answer.model_dump_json()
        return answer.structured_content["results"][0]

    assert (await result())["verdict"] == "clean"
    assert (await result(run=f"{run}.gone"))["verdict"] == "invalid"
    found = await result(run=str(run))
    assert (found["findings"][0]["node"], found["patch"]["standing"]) == ("Address", "assessed, not run")
    assert flow.read_text(encoding="utf-8") == definition()
    assert (await result(run=str(run), write=True))["written"]
    assert flow.read_text(encoding="utf-8") == definition(MENDED)


async def test_a_long_check_reports_progress_blocks_nothing_and_can_be_cancelled(tmp_path):
    save_new(tmp_path, workspace({"solo": "up: while (TRUE) { n := n + 1; };"}, variables="n = 0;"))
    checking = asyncio.Event()

    async def on_progress(_done, _total, message):
        if "tlc: checking" in message:
            checking.set()

    async with asyncio.timeout(90), Client(SERVER) as client:
        [server] = [child for child in psutil.Process().children() if child.cmdline()[-1:] == ["mcp"]]
        arguments = {"path": str(tmp_path), "engine": "tlc", "timeout": 600}
        endless = asyncio.create_task(client.call_tool("check", arguments, progress_callback=on_progress))
        await checking.wait()
        while not (javas := jvms(server.pid)):
            await asyncio.sleep(0.05)
        assert "diff" in await call(client, "scaffold", tmp_path)
        endless.cancel()
        while any(map(is_alive, javas)):
            await asyncio.sleep(0.05)
        assert is_alive(server)
