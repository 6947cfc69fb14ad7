"""One agent's calls, over a connection that may fail at any moment."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from interlock.mcp.team.privacy import trespass
from interlock.runtime.monitor import Reply
from interlock.runtime.offer import Offer
from interlock.runtime.operations import Mode

_TIMEOUT_IS_NEWS = "receive_or_timeout", "call_tool"
"""After a timeout of any other operation, nothing has changed."""


@dataclass(eq=False)
class _Request:
    id: object
    is_cancelled: bool = False


@dataclass
class _Call:
    operation: str
    arguments: Mapping[str, Any]
    reply: asyncio.Task[Reply]
    request: _Request
    """The one that gets the reply."""
    is_interrupted: bool = False

    def is_for(self, operation: str, arguments: Mapping[str, Any]) -> bool:
        return (self.operation, self.arguments) == (operation, arguments)

    async def has_news(self) -> bool:
        reply = await asyncio.shield(self.reply)
        if reply["status"] == "error":
            return bool(reply["error"] == "tool_failed")
        return reply["status"] != "timeout" or (
            self.operation in _TIMEOUT_IS_NEWS and not self.is_interrupted
        )


class Seat:
    """A cancelled call stops waiting. If it has taken effect, its reply is kept for the agent's next call."""

    def __init__(self, offer: Offer) -> None:
        self.offer, self.agent = offer, offer.agent
        self.last_seen: float | None = None
        self.has_heard_the_end = False
        self._session = offer.session
        self._turn = asyncio.Lock()
        self._requests: list[_Request] = []
        self._last: _Call | None = None

    @property
    def is_calling(self) -> bool:
        return bool(self._requests)

    async def call(self, request_id: object, operation: str, arguments: Mapping[str, Any]) -> Reply:
        if self._session.mode is Mode.OBSERVE and (
            refusal := trespass(self._session.protocol.topology, self.agent, operation, arguments)
        ):
            return refusal
        if self._last and self._last.is_for(operation, arguments) and operation not in _TIMEOUT_IS_NEWS:
            # If that call still waits, its connection may be dead without our knowing.
            self._end_wait(self._last)
        request = _Request(request_id)
        self._requests.append(request)
        self.last_seen = time.monotonic()
        try:
            async with self._turn:
                reply = await self._answer(request, operation, arguments)
        except asyncio.CancelledError:
            self._cancel(request)
            raise
        finally:
            self._requests.remove(request)
            self.last_seen = time.monotonic()
        self.has_heard_the_end = reply["status"] == "done" or self._session.outcome is not None
        return reply

    def cancel(self, request_id: object) -> None:
        """Also for a request that has just been answered: its client has thrown the answer away."""
        for request in [*self._requests, *([self._last.request] if self._last else ())]:
            if request.id == request_id:
                self._cancel(request)

    def _cancel(self, request: _Request) -> None:
        request.is_cancelled = True
        if self._last and self._last.request is request:
            self._end_wait(self._last)

    def _end_wait(self, call: _Call) -> None:
        if call.reply.done():
            return
        referee = self._session.referee
        if referee.is_waiting(self.agent) or referee.is_under_review(self.agent):
            call.is_interrupted = True
            self._session.expire(self.agent, interrupted=True)
        elif not referee.is_in_a_call(self.agent):  # Its task has yet to reach the monitor.
            asyncio.get_running_loop().call_soon(self._end_wait, call)

    async def _answer(self, request: _Request, operation: str, arguments: Mapping[str, Any]) -> Reply:
        call = self._last
        is_owed = call and call.request.is_cancelled and await call.has_news()
        if request.is_cancelled:
            return {"status": "error", "error": "cancelled", "message": "this call was not made"}
        if call and is_owed:
            call.request = request
        else:
            # A task of its own, so that its reply outlives the request.
            task = asyncio.create_task(self.offer.call(operation, arguments))
            call = self._last = _Call(operation, arguments, task, request)
        reply = await asyncio.shield(call.reply)
        if call.is_for(operation, arguments):
            return reply
        return {
            "status": "error",
            "error": "missed_reply",
            "message": f"This call was not made. You did not hear that your {call.operation} took effect.",
            "missed": {"operation": call.operation, "arguments": call.arguments, "reply": reply},
        }
