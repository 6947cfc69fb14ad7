"""A small protocol, and a real `interlock serve` process for it."""

import asyncio
import json
import subprocess
import sys
from contextlib import asynccontextmanager, contextmanager

from mcp import Client
from mcp.client.oauth import BearerAuth

from interlock.mcp.team.invitations import read_invitation
from interlock.repair.saving import save_new
from interlock.runtime.recording import Reader
from tests.workspaces import workspace

SERVE = sys.executable, "-m", "interlock", "serve"

SHOP = workspace(
    {
        "buyer": 'b1: acquire_lock(till); b2: send(orders, "order"); b3: release_lock(till);',
        "clerk": 'c1: receive(orders, msg); c2: acquire_lock(till); c3: call_tool(pay, "bill", result);'
        "c4: release_lock(till);",
        "guard": "g1: acquire_lock(till); g2: release_lock(till);",
    },
    locks=["till"],
    channels={"orders": ("buyer", "clerk", ["order"])},
    tools=[{"id": "pay", "effect": "at-most-once"}],
    locals='msg = "", result = ""',
)
TILL, ORDERS = {"lock_id": "till"}, {"channel_id": "orders"}
TAKE, GIVE, DONE = ("acquire_lock", TILL), ("release_lock", TILL), ("signal_done", {})
RECEIVE, SEND = ("receive_message", ORDERS), ("send_message", {**ORDERS, "label": "order"})


def write_shop(folder, *, with_content=False):
    save_new(folder, SHOP)
    if with_content:
        topology = json.loads(SHOP.topology.text)
        topology["channels"][0]["content_labels"] = ["order"]
        (folder / "ir.json").write_text(json.dumps(topology))
    return folder


class Served:
    def __init__(self, process, scratch):
        self.process, self.tokens, self.recording = process, scratch / "tokens", scratch / "run.jsonl"
        self.said = ""

    def invitation(self, agent):
        return read_invitation(self.tokens / f"{agent}.json")

    @asynccontextmanager
    async def client(self, agent, mode="auto"):
        """Its `do` gives a call's reply."""
        invitation = self.invitation(agent)
        async with Client(invitation.url, auth=BearerAuth(invitation.token), mode=mode) as client:
            yield with_do(client)

    def records(self):
        return list(Reader(self.recording))

    async def has_recorded(self, agent, operation, times=1):
        async with asyncio.timeout(60):
            while sum((each.agent, each.operation) == (agent, operation) for each in self.records()) < times:
                await asyncio.sleep(0.02)

    def ending(self):
        rest, _ = self.process.communicate(timeout=60)
        self.said += rest
        return self.process.returncode


def with_do(client):
    async def do(name, arguments=None):
        result = await client.call_tool(name, arguments)
        reply = result.structured_content
        assert (json.loads(result.content[0].text), result.is_error) == (reply, reply["status"] == "error")
        return reply

    client.do = do
    return client


@contextmanager
def served(folder, scratch, *flags, port=0):
    places = "--tokens", scratch / "tokens", "--record", scratch / "run.jsonl", "--port", str(port)
    command = *SERVE, folder, *places, *flags
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            server = Served(process, scratch)
            while "http://" not in server.said:
                line = process.stdout.readline()
                assert line, server.said
                server.said += line
            yield server
        finally:
            process.kill()
