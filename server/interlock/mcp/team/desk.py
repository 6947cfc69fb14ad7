"""The monitor's operations and the user's tools, as one agent's MCP tools."""

import json

from mcp import MCPError, types

from interlock.core import FindingError
from interlock.mcp.team.endpoint import Use
from interlock.mcp.team.seat import Seat
from interlock.runtime.monitor import Reply


class LocalDesk:
    """A `Desk` in the process that holds the run."""

    def __init__(self, seat: Seat, prompt: str) -> None:
        self._seat, self._offer = seat, seat.offer
        self._prompt = seat.offer.instructions(prompt)

    async def tools(self) -> list[types.Tool]:
        return [
            types.Tool(name=form.name, description=form.description, input_schema=dict(form.schema))
            for form in self._offer.forms
        ]

    async def prompt(self) -> types.GetPromptResult:
        message = types.PromptMessage(role="user", content=types.TextContent(text=self._prompt))
        return types.GetPromptResult(messages=[message])

    async def call(self, use: Use) -> types.CallToolResult:
        reply = await self._reply(use)
        # Half of a character has no UTF-8, and would fail the answer to a call that has taken effect.
        text = json.dumps(reply, ensure_ascii=False).encode(errors="replace").decode()
        return types.CallToolResult(
            content=[types.TextContent(text=text)],
            structured_content=json.loads(text),
            is_error=reply["status"] == "error",
        )

    def cancel(self, request_id: object) -> None:
        self._seat.cancel(request_id)

    async def _reply(self, use: Use) -> Reply:
        operation, arguments = self._offer.call_for(use.name, use.arguments)
        if use.call_id is not None and arguments.get("call_id") is None:
            arguments["call_id"] = use.call_id
        try:
            return await self._seat.call(use.request_id, operation, arguments)
        except FindingError as error:
            raise MCPError(types.INTERNAL_ERROR, f"the run cannot go on: {error.finding.message}") from None
