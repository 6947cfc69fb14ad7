"""The SDK's client against an agent's server in this process."""

from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from mcp import Client

from interlock.mcp.team.desk import LocalDesk
from interlock.mcp.team.endpoint import create_server
from interlock.mcp.team.relay import Relay
from interlock.mcp.team.seat import Seat
from interlock.protocol import analyse, read_workspace
from interlock.runtime.monitor import Referee, Session
from interlock.runtime.offer import Offer
from interlock.runtime.toolbox import load_toolbox
from tests.mcp.team.shop import with_do
from tests.workspaces import workspace

EXAMPLES = Path(__file__).parents[3] / "examples"
TOOLS = '''
import itertools

numbers = itertools.count(1)

def count() -> int:
    """Has an effect at each call."""
    return next(numbers)

def vault() -> str:
    """For the other agent alone."""
    return "secret"

def pay(amount: int, key: str) -> int:
    """Pays."""
    return amount

def transcript(call_id: str) -> str:
    """Its parameter has the name of one of ours, and its reply is half of a character."""
    return call_id + "\\ud83d"
'''


@asynccontextmanager
async def relayed(tmp_path, mode, steps='s1: call_tool(pay, "bill", msg);'):
    solo = workspace(
        {"solo": steps, "other": "o1: skip;"},
        tools=[{"id": "pay"}],
        agents=[{"id": "solo", "tools": ["transcript", "count"]}, {"id": "other", "tools": ["vault"]}],
    )
    protocol = analyse(solo).protocol
    (tmp_path / "tools.py").write_text(TOOLS)
    toolbox = load_toolbox(tmp_path / "tools.py", protocol.topology)
    tools = {name: tool.function for name, tool in toolbox.items()}
    async with Session(Referee(protocol, mode, {"tools": sorted(tools)}), tools=tools) as monitor:
        desk = LocalDesk(Seat(Offer(monitor, "solo", toolbox, retries=True)), "Steps.")
        async with Client(create_server(desk)) as direct, Client(create_server(Relay(direct, ""))) as client:
            yield with_do(client)


async def test_an_agents_own_tool_is_a_tool(tmp_path):
    async with relayed(tmp_path, "order") as client:
        tools = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}
        assert tools["transcript"]["required"] == ["call_id"]
        for _ in range(2):
            assert (await client.do("transcript", {"call_id": "7"}))["value"] == "7?"
        assert (await client.do("transcript", {"call_id": 7}))["error"] == "bad_call"


async def test_an_agents_own_tool_takes_a_call_id(tmp_path):
    async with relayed(tmp_path, "order") as client:
        assert [(await client.do("count", {"call_id": id}))["value"] for id in "aab"] == [1, 1, 2]


@pytest.mark.parametrize("mode", ["order", "mediated", "observe"])
async def test_no_agent_can_use_the_tool_of_another(tmp_path, mode):
    async with relayed(tmp_path, mode) as client:
        reply = await client.do("call_tool", {"tool_id": "vault"})
        assert reply["message"] == "Protocol violation: vault is not a tool of solo"


@pytest.mark.parametrize("mode", ["topology", "order", "observe"])
async def test_no_agent_can_use_the_channels_of_another(mode):
    protocol = analyse(read_workspace(EXAMPLES / "review")).protocol
    async with Session(Referee(protocol, mode, {}), timeout=0.01) as monitor:
        desk = LocalDesk(Seat(Offer(monitor, "writer", {}, retries=True)), "Steps.")
        async with Client(create_server(desk)) as client:
            for operation, arguments, role in [
                ("send_message", {"channel_id": "reviews", "label": "accept"}, "sender of reviews"),
                ("receive_message", {"channel_id": "drafts"}, "receiver of drafts"),
                ("receive_any", {"channel_ids": ["reviews", "drafts"]}, "receiver of drafts"),
                ("poll_channels", {"channel_ids": ["drafts"]}, "receiver of drafts"),
            ]:
                reply = await with_do(client).do(operation, arguments)
                assert reply["message"] == f"Protocol violation: writer is not a {role}"
            assert (await client.do("acquire_lock", {"lock_id": "page"}))["status"] == "acquired"


async def test_a_key_that_is_a_number_does_not_fail_its_tool(tmp_path):
    async with relayed(tmp_path, "order", "s1: call_tool(pay, 7, msg);") as client:
        assert (await client.do("call_tool", {"tool_id": "pay", "arguments": {"amount": 3}}))["value"] == 3


async def test_an_operation_that_only_names_a_tool_needs_none_of_its_arguments(tmp_path):
    async with relayed(tmp_path, "order", "s1: pin_tool(pay);") as client:
        assert (await client.do("pin_tool", {"tool_id": "pay"}))["status"] == "ok"


async def test_a_mediated_agent_is_offered_only_its_tasks(tmp_path):
    async with relayed(tmp_path, "mediated") as client:
        names = {tool.name for tool in (await client.list_tools()).tools}
        assert names == {"next_task", "report_progress", "call_tool", "transcript", "count"}
        for _ in range(2):
            assert (await client.do("next_task", {"call_id": "first"}))["tool"] == "pay"
        assert "amount" in (await client.do("next_task", {"arguments": {"amount": "much"}}))["message"]
        assert (await client.do("next_task", {"arguments": {"amount": 3}}))["status"] == "done"
