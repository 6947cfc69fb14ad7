"""An agent in a process of its own, which knows only the MCP SDK: `scripted.py AGENT_FILE CALLS_AS_JSON`.

It speaks the protocol of 2025, repeats a call whose connection fails, and prints each reply.
"""

import asyncio
import json
import sys
from pathlib import Path

from mcp import Client, ConnectionClosedError
from mcp.client.oauth import BearerAuth


async def main(file, calls):
    entry = json.loads(Path(file).read_text())["mcpServers"]["interlock"]
    auth = BearerAuth(entry["headers"]["Authorization"].removeprefix("Bearer "))
    options = {"mode": "legacy", "keep_open_on_network_error": True, "validate_tool_results": False}
    async with Client(entry["url"], auth=auth, **options) as client:
        for number, (name, arguments) in enumerate(json.loads(calls)):
            while True:
                try:
                    result = await client.call_tool(name, {**arguments, "call_id": str(number)})
                    break
                except ConnectionClosedError:
                    await asyncio.sleep(0.2)
            print(result.content[0].text, flush=True)


asyncio.run(main(*sys.argv[1:]))
