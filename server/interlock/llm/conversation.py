"""The tool-use loop."""

import json
from collections.abc import Sequence
from typing import Any

import anthropic
from anthropic.types import (
    ContentBlockParam,
    Message,
    MessageParam,
    ToolParam,
    ToolResultBlockParam,
    ToolUseBlock,
)

from interlock.core import counted
from interlock.llm.client import LONGEST_REPLY, Client, whole
from interlock.llm.errors import Failure, ModelError
from interlock.llm.tools import LimitError, Limits, ToolForm, ToolResult, UseTool

_NOT_MADE = ToolResult({"status": "error", "message": "This call was not made. Make one at a time."}, True)


class Conversation:
    """It only grows, and its instructions and tools are fixed, so each request finds the last one cached."""

    def __init__(self, client: Client, instructions: str, tools: Sequence[ToolForm], limits: Limits) -> None:
        self._client = client
        self._instructions = whole(instructions)
        self._tools = [
            ToolParam(name=tool.name, description=whole(tool.description), input_schema=dict(tool.schema))
            for tool in tools
        ]
        self._limits = limits
        self._messages: list[MessageParam] = []
        self._unsent: list[ContentBlockParam] = []

    async def ask(self, text: str, use: UseTool) -> str:
        """Goes on until the model stops calling tools or a result is final. Gives the model's last words.

        Raises ModelError or LimitError.
        """
        self._unsent.append({"type": "text", "text": whole(text)})
        while True:
            reply = await self._turn()
            calls = [block for block in reply.content if block.type == "tool_use"]
            halted = ended = False
            for call in calls:
                result = _NOT_MADE if halted else await use(call.name, self._arguments(call))
                self._unsent.append(_result_block(call, result))
                halted, ended = result.failed or result.final, ended or result.final
            if ended or not calls:
                return self._client.text_of(reply)

    async def _turn(self) -> Message:
        if self._client.rounds >= self._limits.turns:
            raise LimitError(f"it reached its limit of {counted(self._limits.turns, 'turn')}")
        self._messages.append({"role": "user", "content": self._unsent})
        self._unsent = []
        try:
            reply = await self._client.reply(
                self._instructions,
                self._messages,
                min(LONGEST_REPLY, self._tokens_left()),
                tools=self._tools or anthropic.omit,
                tool_choice={"type": "auto", "disable_parallel_tool_use": True}
                if self._tools
                else anthropic.omit,
            )
        except ModelError as error:
            if error.failure is Failure.TRUNCATED:
                self._tokens_left()  # The limit may be what cut it short.
            raise
        # The service refuses an empty text or message, even one that it wrote itself.
        if said := [block for block in reply.content if block.type != "text" or block.text.strip()]:
            self._messages.append({"role": "assistant", "content": said})
        return reply

    def _tokens_left(self) -> int:
        left = self._limits.tokens - self._client.tokens.input - self._client.tokens.output
        if left <= 0:
            raise LimitError(f"it reached its limit of {counted(self._limits.tokens, 'token')}")
        return left

    def _arguments(self, call: ToolUseBlock) -> dict[str, Any]:
        arguments = json.loads(self._client.without_key(json.dumps(call.input)))
        if not isinstance(arguments, dict):
            raise ModelError(Failure.OFF_SCHEMA, "a tool's arguments are not an object")
        return arguments


def _result_block(call: ToolUseBlock, result: ToolResult) -> ToolResultBlockParam:
    content = whole(json.dumps(result.content, ensure_ascii=False))
    return {"type": "tool_result", "tool_use_id": call.id, "content": content, "is_error": result.failed}
