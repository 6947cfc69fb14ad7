"""The monitor's operations and the user's tools, as one agent's MCP tools."""

import json
from typing import Any

from mcp import MCPError, types

from interlock.core import FindingError
from interlock.llm import ToolForm
from interlock.mcp.team.endpoint import Use
from interlock.mcp.team.seat import Seat
from interlock.runtime.claude.offer import Offer
from interlock.runtime.monitor import Reply
from interlock.runtime.operations import NOTES_SCHEMA, OPERATIONS


class LocalDesk:
    """A `Desk` in the process that holds the run."""

    def __init__(self, seat: Seat, offer: Offer, prompt: str) -> None:
        self._seat, self._offer = seat, offer
        self._prompt = "\n\n".join([prompt.strip(), *offer.notes()])
        self._named_tool: object = None

    async def tools(self) -> list[types.Tool]:
        return [*map(_tool, self._offer.forms)]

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
        operation, arguments = self._offer.call_for(use.name, dict(use.arguments))
        tool = self._named_tool if operation == "next_task" else arguments.get("tool_id")
        if problem := self._offer.problem(tool, arguments.get("arguments")):
            return {"status": "error", "error": "bad_call", "message": problem}
        if use.call_id is not None and arguments.get("call_id") is None:
            arguments["call_id"] = use.call_id
        try:
            reply = await self._seat.call(use.request_id, operation, arguments)
        except FindingError as error:
            raise MCPError(types.INTERNAL_ERROR, f"the run cannot go on: {error.finding.message}") from None
        if operation == "next_task" and reply["status"] != "error":
            self._named_tool = reply.get("tool")
        return reply


def _tool(form: ToolForm) -> types.Tool:
    schema: dict[str, Any] = dict(form.schema)
    if form.name in OPERATIONS:
        schema["properties"] = {**schema["properties"], **NOTES_SCHEMA}
    return types.Tool(name=form.name, description=form.description, input_schema=schema)
