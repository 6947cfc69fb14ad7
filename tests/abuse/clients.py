"""Clients to be killed. `python -m tests.abuse.clients lsp|mcp FOLDER` asks for a check, and waits."""

import asyncio
import os
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters

from benchmarks.client import serving


def mcp_client(environment):
    arguments = ["-m", "interlock", "mcp"]
    return Client(StdioServerParameters(command=sys.executable, args=arguments, env=dict(environment)))


def _editor(folder):
    """The server's standard error is ours, so that the test can read it afterwards."""
    with serving(folder / "Protocol.tla") as (client, _):
        item = client.document | {"languageId": "interlock", "version": 0, "text": client.text}
        client.notify("textDocument/didOpen", {"textDocument": item})
        client.wait_for(lambda _: False)


async def _agent(folder):
    async with mcp_client(os.environ) as client:
        await client.call_tool("check", {"path": str(folder), "timeout": 600}, progress_callback=_ignore)


async def _ignore(*_):
    pass


if __name__ == "__main__":
    if sys.argv[1] == "lsp":
        _editor(Path(sys.argv[2]))
    else:
        asyncio.run(_agent(Path(sys.argv[2])))
