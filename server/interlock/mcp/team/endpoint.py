"""One agent's MCP server, whether the run is in this process or is reached through a relay."""

import signal
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from mcp import MCPError, stdio_server, types
from mcp.server import Server, ServerRequestContext

from interlock import __version__

PROMPT = "role"
CALL_ID = "interlock/call_id"
"""The key in `_meta` under which a relay names a call, since a user's tool may use the name `call_id`."""

_PROMPTS = [types.Prompt(name=PROMPT, description="Who you are in this team, and the steps to follow.")]
_INSTRUCTIONS = (
    f"You are one agent of a team. The prompt `{PROMPT}` has your steps. Reach the other agents, and "
    "whatever you share with them, only through these tools."
)


@dataclass(frozen=True, slots=True)
class Use:
    """A call of a tool. Two are equal if one could be a retry of the other."""

    name: str
    arguments: Mapping[str, Any]
    request_id: object = field(compare=False)
    call_id: object = None


class Desk(Protocol):
    """What one agent can ask for."""

    async def tools(self) -> list[types.Tool]: ...

    async def prompt(self) -> types.GetPromptResult: ...

    async def call(self, use: Use) -> types.CallToolResult: ...

    def cancel(self, request_id: object) -> None:
        """The client will not read the answer to that request."""


def create_server(desk: Desk) -> Server[Any]:
    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=await desk.tools())

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        call_id = (params.meta or {}).get(CALL_ID)
        return await desk.call(Use(params.name, params.arguments or {}, context.request_id, call_id))

    async def list_prompts(*_: object) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=_PROMPTS)

    async def get_prompt(_: object, params: types.GetPromptRequestParams) -> types.GetPromptResult:
        if params.name != PROMPT:
            raise MCPError(types.INVALID_PARAMS, f"the only prompt is {PROMPT}")
        return await desk.prompt()

    async def cancelled(_: object, params: types.CancelledNotificationParams) -> None:
        desk.cancel(params.request_id)

    server = Server[Any](
        "interlock",
        version=__version__,
        instructions=_INSTRUCTIONS,
        # No argument is repeated in a header. Without this, the SDK lists every tool at each call to see.
        get_tool_input_schema=lambda _: None,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
    )
    server.add_notification_handler("notifications/cancelled", types.CancelledNotificationParams, cancelled)
    return server


async def serve_stdio(server: Server[Any]) -> None:
    """Until the client closes standard input."""
    # The read of standard input cannot be cancelled, so Ctrl-C must end the process outright.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())
