"""Streamable HTTP for many agents. There are no sessions: each request's token alone says who is speaking."""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass
from hmac import compare_digest
from ipaddress import ip_address
from typing import Any, Self

import uvicorn
from mcp.server import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from mcp.types import INVALID_REQUEST
from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

_PATH = "/mcp"
_GRACE_SECONDS = 1
_LOOPBACK_NAMES = "127.0.0.1", "localhost", "[::1]"


@dataclass(frozen=True, slots=True)
class Address:
    host: str
    """As a URL spells it."""
    port: int
    is_loopback: bool

    @classmethod
    def of(cls, host: str, bound: tuple[Any, ...]) -> Self:
        """`bound` is what the socket has made of the host that was asked for."""
        number = ip_address(bound[0])
        name = socket.gethostname() if number.is_unspecified else f"[{host}]" if ":" in host else host
        return cls(name, bound[1], number.is_loopback)

    @property
    def url(self) -> str:
        return f"http://{self.host}:{self.port}{_PATH}"

    @property
    def security(self) -> TransportSecuritySettings:
        """Against DNS rebinding. Off loopback, we cannot know by what names the machine is reached."""
        hosts = [f"{name}{port}" for name in (self.host, *_LOOPBACK_NAMES) for port in ("", ":*")]
        origins = [f"http://{name}:*" for name in _LOOPBACK_NAMES]
        return TransportSecuritySettings(
            allowed_hosts=hosts, allowed_origins=origins, validate_host=self.is_loopback
        )


def listen(host: str, port: int) -> socket.socket:
    """Raises OSError, or UnicodeError for what cannot be a host's name."""
    family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    listener = socket.create_server(address, family=family)
    # Its connections inherit this. Without it, each reply waits 40 ms between its head and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@asynccontextmanager
async def application(servers: Mapping[str, Server[Any]], address: Address) -> AsyncIterator[ASGIApp]:
    """`servers` has each agent's own server, by its token."""
    managers = {
        token.encode(): StreamableHTTPSessionManager(
            server, stateless=True, security_settings=address.security
        )
        for token, server in servers.items()
    }

    async def route(scope: Scope, receive: Receive, send: Send) -> None:
        scheme, _, token = Headers(scope=scope).get("authorization", "").partition(" ")
        offered = token.strip().encode() if scheme.lower() == "bearer" else b""
        matches = [manager for known, manager in managers.items() if compare_digest(known, offered)]
        handle: ASGIApp
        if scope["path"].rstrip("/") != _PATH:
            handle = _refusal(404, f"the MCP server is at {_PATH}")
        elif not matches:
            message = "this run knows no such token; send the Authorization header from the agent's file"
            handle = _refusal(401, message, {"WWW-Authenticate": "Bearer"})
        else:
            handle = matches[0].handle_request
        await handle(scope, receive, send)

    async with AsyncExitStack() as stack:
        for manager in managers.values():
            await stack.enter_async_context(manager.run())
        yield route


@asynccontextmanager
async def serving(app: ASGIApp, listener: socket.socket) -> AsyncIterator[None]:
    config = uvicorn.Config(app, lifespan="off", ws="none", log_config=None, access_log=False)
    server = _Server(config)
    running = asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        server.should_exit = True
        await asyncio.wait([running], timeout=_GRACE_SECONDS)
        for connection in list(server.server_state.connections):
            connection.transport.abort()  # Its call still waits, and is cancelled by this.
        await running


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Ctrl-C is for the run to handle."""
        yield


def _refusal(status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    """In the form that a client shows to its user."""
    error = {"code": INVALID_REQUEST, "message": message}
    return JSONResponse({"jsonrpc": "2.0", "id": None, "error": error}, status, headers)
