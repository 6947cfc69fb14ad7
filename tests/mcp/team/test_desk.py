"""The SDK's client against an agent's server in this process."""

from contextlib import asynccontextmanager

from mcp import Client

from interlock.mcp.team.desk import LocalDesk
from interlock.mcp.team.endpoint import create_server
from interlock.mcp.team.relay import Relay
from interlock.mcp.team.seat import Seat
from interlock.protocol import analyse
from interlock.runtime.claude.offer import Offer
from interlock.runtime.claude.toolbox import load_toolbox
from interlock.runtime.monitor import Monitor, Referee
from tests.mcp.team.shop import with_do
from tests.workspaces import workspace

TOOLS = '''
def pay(amount: int) -> int:
    """Pays."""
    return amount

def transcript(call_id: str) -> str:
    """Its parameter has the name of one of ours, and its reply is half of a character."""
    return call_id + "\\ud83d"
'''


@asynccontextmanager
async def relayed(tmp_path, mode):
    solo = workspace(
        {"solo": 's1: call_tool(pay, "bill", msg);'},
        tools=[{"id": "pay"}],
        agents=[{"id": "solo", "tools": ["transcript"]}],
    )
    protocol = analyse(solo).protocol
    (tmp_path / "tools.py").write_text(TOOLS)
    toolbox = load_toolbox(tmp_path / "tools.py", protocol.topology)
    tools = {name: tool.function for name, tool in toolbox.items()}
    async with Monitor(Referee(protocol, mode, {"tools": sorted(tools)}), tools=tools) as monitor:
        desk = LocalDesk(Seat(monitor, "solo"), Offer(protocol, monitor.mode, "solo", toolbox), "Steps.")
        async with Client(create_server(desk)) as direct, Client(create_server(Relay(direct, ""))) as client:
            yield with_do(client)


async def test_an_agents_own_tool_is_a_tool(tmp_path):
    async with relayed(tmp_path, "order") as client:
        tools = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}
        assert list(tools["transcript"]["properties"]) == ["call_id"]
        for _ in range(2):
            assert (await client.do("transcript", {"call_id": "7"}))["value"] == "7?"
        assert (await client.do("transcript", {"call_id": 7}))["error"] == "bad_call"


async def test_a_mediated_agent_is_offered_only_its_tasks(tmp_path):
    async with relayed(tmp_path, "mediated") as client:
        names = {tool.name for tool in (await client.list_tools()).tools}
        assert names == {"next_task", "report_progress", "call_tool", "transcript"}
        assert (await client.do("next_task"))["tool"] == "pay"
        assert "amount" in (await client.do("next_task", {"arguments": {"amount": "much"}}))["message"]
        assert (await client.do("next_task", {"arguments": {"amount": 3}}))["status"] == "done"
