"""Lets a client that speaks only stdio join a run that is served over HTTP."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import TypeVar, cast
from uuid import uuid4

import httpx2
from mcp import Client, ConnectionClosedError, MCPError, types
from mcp.client.streamable_http import streamable_http_client

from interlock.mcp.team.endpoint import CALL_ID, PROMPT, Use, create_server, serve_stdio
from interlock.mcp.team.invitations import Invitation

_T = TypeVar("_T")

_PROTOCOL_VERSION = "2026-07-28"
"""It needs no handshake, so the run may start later than its agents, and start again."""
_RETRY_SECONDS, _PAUSE_SECONDS = 20, 0.25


async def relay(invitation: Invitation) -> None:
    """Until the client closes standard input."""
    async with connect(invitation) as client:
        await serve_stdio(create_server(Relay(client, invitation.url)))


@asynccontextmanager
async def connect(invitation: Invitation) -> AsyncIterator[Client]:
    """A client that outlives a failed request."""
    async with httpx2.AsyncClient(
        headers={"Authorization": f"Bearer {invitation.token}"},
        timeout=httpx2.Timeout(10, read=60),  # The server sends a ping every 15 s.
        trust_env=invitation.url.startswith("https"),  # Without TLS, a proxy would see the token.
    ) as http:
        transport = streamable_http_client(invitation.url, http_client=http, keep_open_on_network_error=True)
        async with Client(transport, mode=_PROTOCOL_VERSION, validate_tool_results=False) as client:
            yield client


@dataclass
class _Attempt:
    use: Use
    call_id: str
    is_unheard: bool = False


class Relay:
    """A `Desk`. It gives each call an id, so that it can repeat the call if the connection fails."""

    def __init__(self, client: Client, url: str) -> None:
        self._client, self._url = client, url
        self._last: _Attempt | None = None

    async def tools(self) -> list[types.Tool]:
        return (await self._persist(self._client.list_tools)).tools

    async def prompt(self) -> types.GetPromptResult:
        return await self._persist(lambda: self._client.get_prompt(PROMPT))

    async def call(self, use: Use) -> types.CallToolResult:
        last = self._last
        call_id = last.call_id if last and last.is_unheard and last.use == use else uuid4().hex
        attempt = self._last = _Attempt(use, call_id)
        meta = cast(types.RequestParamsMeta, {CALL_ID: call_id})
        try:
            return await self._persist(
                lambda: self._client.call_tool(use.name, dict(use.arguments), meta=meta)
            )
        except BaseException:
            attempt.is_unheard = True
            raise

    def cancel(self, request_id: object) -> None:
        if self._last and self._last.use.request_id == request_id:
            self._last.is_unheard = True

    async def _persist(self, request: Callable[[], Awaitable[_T]]) -> _T:
        deadline = None
        while True:
            try:
                return await request()
            except ConnectionClosedError as error:
                deadline = deadline or time.monotonic() + _RETRY_SECONDS
                if time.monotonic() > deadline:
                    message = (
                        f"no run answers at {self._url}: it has ended, or `interlock serve` is not running"
                    )
                    raise MCPError(types.INTERNAL_ERROR, message) from error
            await asyncio.sleep(_PAUSE_SECONDS)
