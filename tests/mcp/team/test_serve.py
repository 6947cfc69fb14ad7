"""Real MCP clients against real `interlock serve` processes, on loopback."""

import asyncio
import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
import pytest
from mcp import Client, MCPError, StdioServerParameters, stdio_client

from interlock.mcp.team.web import Address
from interlock.runtime.recording import Decision, Reader
from interlock.runtime.replay import Replay
from tests.claude_replies import copy_of_review
from tests.mcp.team.shop import (
    DONE,
    GIVE,
    RECEIVE,
    SEND,
    SERVE,
    TAKE,
    Served,
    served,
    with_do,
    write_shop,
)

AGENTS = "buyer", "clerk", "guard"
TOOLS = '''
from pathlib import Path

def pay(amount: int) -> str:
    """Charges the card."""
    with Path(__file__).with_name("paid").open("a") as file:
        file.write(f"{amount}\\n")
    return "receipt 1"
'''


def by_stdio(*arguments, errors):
    command = StdioServerParameters(command=SERVE[0], args=[*SERVE[1:], *map(str, arguments)])
    return stdio_client(command, errlog=errors)


async def abandon(server, client, agent, call):
    """Gives up a call once it is waiting, and returns when the server has noticed."""
    calls, expiries = (
        sum((each.agent, each.operation) == (agent, name) for each in server.records())
        for name in (call[0], "expire")
    )
    waiting = asyncio.create_task(client.do(*call))
    await server.has_recorded(agent, call[0], calls + 1)
    waiting.cancel()
    with suppress(asyncio.CancelledError):
        await waiting
    async with asyncio.timeout(20):  # Sooner than the wait would run out by itself.
        await server.has_recorded(agent, "expire", expiries + 1)


@pytest.mark.slow
async def test_a_run_outlives_a_kill(tmp_path):
    """The guard is a process of its own, the clerk comes through a relay, and the buyer is in this one."""
    folder = write_shop(tmp_path / "shop")
    (tmp_path / "tools.py").write_text(TOOLS)
    flags = "--tools", tmp_path / "tools.py"
    take, send = ((name, {**arguments, "call_id": name}) for name, arguments in (TAKE, SEND))
    pay = "call_tool", {"tool_id": "pay", "arguments": {"amount": 5}}
    script = Path(__file__).with_name("scripted.py"), tmp_path / "tokens/guard.json"
    with served(folder, tmp_path, *flags) as first, (tmp_path / "log").open("w") as log:
        invitations = [first.invitation(agent) for agent in AGENTS]
        async with first.client("buyer") as buyer:
            await buyer.do(*take)
            sent = await buyer.do(*send)
        guard = await asyncio.create_subprocess_exec(
            sys.executable, *script, json.dumps([TAKE, GIVE, DONE]), stdout=subprocess.PIPE, stderr=log
        )
        try:
            async with Client(by_stdio("--join", tmp_path / "tokens/clerk.json", errors=log)) as clerk:
                with_do(clerk)
                assert "Charges the card" in (await clerk.get_prompt("role")).messages[0].content.text
                assert (await clerk.do(*RECEIVE))["label"] == "order"
                await abandon(first, clerk, "clerk", TAKE)
                blocked = asyncio.create_task(clerk.do(*TAKE))
                await first.has_recorded("clerk", "acquire_lock", 2)
                await first.has_recorded("guard", "acquire_lock")

                first.process.kill()
                first.ending()
                acknowledged = first.records()
                with first.recording.open("ab") as file:
                    file.write(b'{"step":99,"agent":"buy')

                with served(folder, tmp_path, *flags, port=urlsplit(invitations[0].url).port) as second:
                    assert [second.invitation(agent) for agent in AGENTS] == invitations
                    async with second.client("buyer") as buyer:
                        assert await buyer.do(*send) == sent
                        assert [(await buyer.do(*each))["status"] for each in (GIVE, DONE)] == [
                            "released",
                            "done",
                        ]
                    assert (await blocked)["status"] == "acquired"
                    assert "amount" in (await clerk.do("call_tool", {"tool_id": "pay"}))["message"]
                    assert (await clerk.do(*pay))["value"] == "receipt 1"
                    assert [(await clerk.do(*each))["status"] for each in (GIVE, DONE)] == [
                        "released",
                        "done",
                    ]
                    heard, _ = await guard.communicate()
                    assert second.ending() == 0
        finally:
            with suppress(ProcessLookupError):
                guard.kill()

    assert [json.loads(line)["status"] for line in heard.splitlines()] == ["acquired", "released", "done"]
    assert f"after step {len(acknowledged)}" in second.said
    records = second.records()
    assert records[: len(acknowledged)] == acknowledged
    refused = [(each.agent, each.arguments) for each in records if each.decision is not Decision.ACCEPTED]
    assert (records[-1].status, refused) == ("finished", [("clerk", {"tool_id": "pay"})])
    assert (tmp_path / "paid").read_text() == "5\n"
    reader = Reader(second.recording)
    assert Replay(reader).first_difference(reader) is None
    written = first.said + second.said + (tmp_path / "log").read_text() + second.recording.read_text()
    assert not any(each.token in written for each in invitations)


async def test_agents_keep_to_themselves_and_lose_nothing_by_giving_up(tmp_path):
    """One process for all of it, since it takes seconds to start."""
    with served(write_shop(tmp_path / "shop", with_content=True), tmp_path, "--mode", "topology") as server:
        await only_a_token_opens_the_door(server)
        async with (
            server.client("buyer") as buyer,
            server.client("clerk") as clerk,
            server.client("guard", "legacy") as guard,
        ):
            await each_is_offered_its_own(clerk, guard)
            await abandon(server, clerk, "clerk", RECEIVE)
            await buyer.do(*TAKE)
            await abandon(server, guard, "guard", TAKE)
            await drop_a_legacy_connection(server)
            ref = (await buyer.do("post_content", {"content": "two teas ☕"}))["ref"]
            await buyer.do("send_message", {**SEND[1], "ref": ref})

            assert (await guard.do(*RECEIVE))["error"] == "protocol_violation"
            assert (await guard.do(*GIVE))["error"] == "protocol_violation"
            assert (await guard.do("get_content", {"ref": ref}))["status"] == "not_found"
            assert (await guard.do("signal_done", {"agent": "buyer"}))["error"] == "bad_call"
            assert (await guard.do("leave", {"reason": "none"}))["error"] == "bad_call"

            assert (
                await clerk.do(
                    *RECEIVE,
                )
            )["ref"] == ref
            read = {"ref": ref, "call_id": "1"}
            assert (await clerk.do("get_content", read))["content"] == "two teas ☕"
            assert (await guard.do("get_content", read))["status"] == "not_found"
            await buyer.do(*GIVE)
            assert (await clerk.do(*TAKE))["status"] == "acquired"
            for client in (buyer, guard, clerk):
                await client.do(*DONE)
        assert server.ending() == 1
    assert "orphan-lock" in server.said


async def post(server, agent, message, **headers):
    invitation = server.invitation(agent)
    usual = {"authorization": f"Bearer {invitation.token}", "accept": "application/json, text/event-stream"}
    async with httpx2.AsyncClient(trust_env=False, verify=False, timeout=60) as http:
        sent = {name.replace("_", "-"): value for name, value in (usual | headers).items() if value}
        return await http.post(invitation.url, json={"jsonrpc": "2.0", "id": 1, **message}, headers=sent)


async def only_a_token_opens_the_door(server):
    call = {"method": "tools/call", "params": {"name": "report_progress", "arguments": {"label": "here"}}}
    token = server.invitation("guard").token
    for wrong in ("", "Bearer", f"Bearer {token[:-1]}", f"Bearer {token}x", f"Basic {token}", b"Bearer \xe9"):
        assert (await post(server, "guard", call, authorization=wrong)).status_code == 401
    assert (await post(server, "guard", call, host="rebound.example")).status_code == 421
    assert (await post(server, "guard", call, origin="http://rebound.example")).status_code == 403
    assert server.records() == []
    answer = await post(server, "guard", call, mcp_session_id="buyer")
    assert "mcp-session-id" not in answer.headers
    assert [record.agent for record in server.records()] == ["guard"]


async def each_is_offered_its_own(clerk, guard):
    tools = {tool.name: tool.input_schema for tool in (await guard.list_tools()).tools}
    assert tools["acquire_lock"]["required"] == ["lock_id"]
    assert "call_id" in tools["acquire_lock"]["properties"]
    assert not {"next_task", "commit"} & tools.keys()
    for name, client in (("clerk", clerk), ("guard", guard)):
        [prompt] = (await client.list_prompts()).prompts
        assert f"You are `{name}`" in (await client.get_prompt(prompt.name)).messages[0].content.text
    with pytest.raises(MCPError, match="the only prompt is role"):
        await guard.get_prompt("buyer")


async def drop_a_legacy_connection(server):
    class Bare:
        async def do(self, name, arguments):
            await post(
                server, "guard", {"method": "tools/call", "params": {"name": name, "arguments": arguments}}
            )

    await abandon(server, Bare(), "guard", TAKE)


async def test_one_agent_on_stdio_deadlocks_with_one_on_http(tmp_path):
    flags = "--force", "--agent", "writer", "--port", 0, "--tokens", tmp_path / "tokens"
    page, index = {"lock_id": "page"}, {"lock_id": "index"}
    with (tmp_path / "log").open("w") as log:
        transport = by_stdio(copy_of_review(tmp_path / "review"), *flags, errors=log)
        async with (
            Client(transport, mode="legacy") as writer,
            Served(None, tmp_path).client("editor") as editor,
        ):
            with_do(writer)
            rejected = await writer.do("acquire_lock", index)
            assert rejected["legal_actions"] == [{"op": "acquire", "resource": "page"}]
            await writer.do("acquire_lock", page)
            await editor.do("acquire_lock", index)
            replies = await asyncio.gather(writer.do("acquire_lock", index), editor.do("acquire_lock", page))
    assert [reply["error"] for reply in replies] == ["deadlock", "deadlock"]
    assert "each wait for a lock that the other holds" in (tmp_path / "log").read_text()
    assert [path.name for path in (tmp_path / "tokens").iterdir()] == ["editor.json"]


async def test_an_agent_that_falls_silent_is_reported_with_its_lock(tmp_path):
    with served(write_shop(tmp_path / "shop"), tmp_path, "--patience", "0.2") as server:
        await post(
            server, "buyer", {"method": "tools/call", "params": {"name": TAKE[0], "arguments": TAKE[1]}}
        )
        assert server.ending() == 1
    assert "buyer has left: it made no call for 0.2 s" in server.said
    [alarm] = [alarm for record in server.records() for alarm in record.findings]
    assert (alarm.code, "till" in alarm.message, alarm.message in server.said) == ("orphan-lock", True, True)


@pytest.mark.parametrize(
    ("host", "bound", "url", "is_loopback"),
    [
        ("localhost", "127.0.0.1", "http://localhost:80/mcp", True),
        ("::1", "::1", "http://[::1]:80/mcp", True),
        ("box.example", "192.0.2.1", "http://box.example:80/mcp", False),
    ],
)
def test_an_address_is_judged_by_what_was_bound(host, bound, url, is_loopback):
    address = Address.of(host, (bound, 80))
    assert (address.url, address.is_loopback, address.security.validate_host) == (
        url,
        is_loopback,
        is_loopback,
    )
    assert address.security.validate_origin
