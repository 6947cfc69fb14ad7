"""A run that agents join: their servers, who has fallen silent, and when the servers may close."""

import asyncio
import socket
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from interlock.mcp.team import web
from interlock.mcp.team.desk import LocalDesk
from interlock.mcp.team.endpoint import create_server, serve_stdio
from interlock.mcp.team.seat import Seat
from interlock.runtime.monitor import RunResult, Session
from interlock.runtime.offer import Offer
from interlock.runtime.toolbox import Toolbox

_LINGER_SECONDS = 5
_TICK_SECONDS = 0.1


class Host:
    """Each agent has a server of its own, which can speak for no other."""

    def __init__(self, session: Session, prompts: Mapping[str, str], toolbox: Toolbox) -> None:
        self._session = session
        offers = (Offer(session, agent, toolbox, retries=True) for agent in session.protocol.agents)
        self._seats = [*map(Seat, offers)]
        self._silent: set[Seat] = set()
        self._servers = {
            seat.agent: create_server(LocalDesk(seat, prompts[seat.agent])) for seat in self._seats
        }

    @asynccontextmanager
    async def over_http(
        self, tokens: Mapping[str, str], listener: socket.socket, address: web.Address
    ) -> AsyncIterator[None]:
        servers = {token: self._servers[agent] for agent, token in tokens.items()}
        async with web.application(servers, address) as app, web.serving(app, listener):
            yield

    async def over_stdio(self, agent: str) -> None:
        await serve_stdio(self._servers[agent])

    async def ended(self, patience: float, *, is_resumed: bool) -> RunResult:
        """Once the run has begun, an agent that makes no call for `patience` seconds has left.

        Nothing else shows that an agent is gone, since many clients connect anew for each call.
        """
        began = time.monotonic() if is_resumed else None
        ended = asyncio.create_task(self._session.ended())
        try:
            while not (await asyncio.wait([ended], timeout=_TICK_SECONDS))[0]:
                now = time.monotonic()
                began = began or min((seat.last_seen for seat in self._seats if seat.last_seen), default=None)
                for seat in self._seats:
                    if not seat.is_calling and now - (seat.last_seen or began or now) > patience:
                        self._silent.add(seat)
                        self._session.leave(seat.agent, f"it made no call for {patience:g} s")
            return ended.result()
        finally:
            ended.cancel()

    async def linger(self) -> None:
        """Gives an agent that was at work when the run ended a moment to ask, and be told."""
        deadline = time.monotonic() + _LINGER_SECONDS
        present = [seat for seat in self._seats if seat not in self._silent]
        while time.monotonic() < deadline and not all(seat.has_heard_the_end for seat in present):
            await asyncio.sleep(_TICK_SECONDS)
