"""One agent's life: its conversation with Claude, and the calls that come of it."""

import json
from typing import Any

from interlock.llm import LimitError, ModelError, ToolResult
from interlock.llm.conversation import Conversation
from interlock.protocol.acts import Act
from interlock.runtime.monitor import Reply
from interlock.runtime.monitor.referee.injector import READ_FAILED
from interlock.runtime.offer import Offer
from interlock.runtime.operations import Mode

_NEXT_TASK = "next_task"
_GIVES_UP = (Act.RECEIVE_OR_TIMEOUT, Act.CALL_TOOL)
"""After a timeout, any other call is made again without a turn being spent on it."""
_RUN_IS_OVER = ("deadlock", "stopped")
_MENDABLE = (
    "bad_call",
    "protocol_violation",
    "out_of_order",
    "cannot_terminate",
    "not_ready",
    "tool_failed",
    READ_FAILED,
    "blocked",
)
_LAST_WORDS = 200
_REMINDER = """\
You have not finished, and nobody reads this text. The others may be waiting for you. Make your next call. \
If you will not go on, say why, and make no call."""


class Driver:
    def __init__(self, offer: Offer, conversation: Conversation) -> None:
        self._mode, self._offer, self._conversation = offer.session.mode, offer, conversation
        self._is_over = False
        self._was_reminded = False
        self.failure: ModelError | None = None

    async def live(self, task: str) -> None:
        """Unless the agent finishes, the monitor is told that it has left, and why."""
        try:
            text = await self._opening(task)
            while not self._is_over:
                words = " ".join((await self._conversation.ask(text, self._use)).split())
                if self._was_reminded and not self._is_over:
                    self._leave("Claude stopped calling tools" + (words and f": {words[:_LAST_WORDS]}"))
                text, self._was_reminded = _REMINDER, True
        except (ModelError, LimitError) as error:
            self.failure = error if isinstance(error, ModelError) else None
            self._leave(str(error))

    async def _opening(self, task: str) -> str:
        parts = [f"The team's task:\n\n{task}"] if task else []
        if self._mode is not Mode.MEDIATED:
            return "\n\n".join([*parts, "Begin."])
        first = await self._use(_NEXT_TASK, {})
        return "\n\n".join([*parts, f"Your first task: {json.dumps(first.content, ensure_ascii=False)}"])

    async def _use(self, name: str, given: dict[str, Any]) -> ToolResult:
        operation, arguments = self._offer.call_for(name, given)
        reply = await self._offer.call(operation, arguments)
        while reply["status"] == "timeout" and operation not in _GIVES_UP:
            reply = await self._offer.call(operation, {} if operation == _NEXT_TASK else arguments)
        failed = reply["status"] == "error"
        if failed:
            self._weigh(reply)
        else:
            self._was_reminded = False
            self._is_over = reply["status"] == "done"
        return ToolResult(reply, failed, self._is_over)

    def _weigh(self, rejection: Reply) -> None:
        """Where the protocol is followed step by step, a call that would cause a fault leaves no way on."""
        error, is_strict = rejection["error"], self._mode in (Mode.ORDER, Mode.MEDIATED)
        if error in _RUN_IS_OVER:
            self._is_over = True
        elif error == "correction_limit":
            self._leave(f"it kept making calls that the protocol does not allow: {rejection['message']}")
        elif is_strict and error not in _MENDABLE:
            self._leave(f"its next step would be a fault: {rejection['message']}")

    def _leave(self, reason: str) -> None:
        self._offer.session.leave(self._offer.agent, reason)
        self._is_over = True
