"""A ring of scripted agents, and the means by which they can coordinate."""

import asyncio
import subprocess
import sys
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

from mcp import Client

from benchmarks.families import Team
from interlock import Monitor
from interlock.mcp.team.invitations import read_invitation
from interlock.mcp.team.relay import connect
from interlock.runtime.monitor import Reply

Caller = Callable[[str, dict[str, Any]], Awaitable[Reply]]
Callers = Mapping[str, Caller]

_LOCK = "desk"


@dataclass(frozen=True)
class Ring:
    """In a lap, an agent takes the one lock, gives it back, sends to one side and hears from the other."""

    size: int
    laps: int
    in_turn: bool
    """Then all but the first receive first, so that one agent acts at a time."""

    @property
    def agents(self) -> list[str]:
        return [f"agent{number}" for number in range(self.size)]

    def lap(self, agent: str) -> list[tuple[str, dict[str, Any]]]:
        before, after = self._neighbours(agent)
        calls: list[tuple[str, dict[str, Any]]] = [
            ("acquire_lock", {"lock_id": _LOCK}),
            ("release_lock", {"lock_id": _LOCK}),
            ("send_message", {"channel_id": f"{agent}_to_{after}", "label": "work"}),
        ]
        calls.insert(
            self._place_of_receive(agent), ("receive_message", {"channel_id": f"{before}_to_{agent}"})
        )
        return calls

    def write(self, folder: Path) -> None:
        team = Team([{"id": _LOCK, "type": "Lock"}], variables="lap = 0")
        for agent in self.agents:
            before, after = self._neighbours(agent)
            statements = [f"acquire_lock({_LOCK})", f"release_lock({_LOCK})", team.send(agent, after)]
            statements.insert(self._place_of_receive(agent), team.receive(before, agent))
            first, *_ = [team.step(agent, statement) for statement in statements]
            team.step(agent, f"lap := lap + 1; if (lap < {self.laps}) {{ goto {first}; }}")
        team.write(folder)

    def _neighbours(self, agent: str) -> tuple[str, str]:
        place = self.agents.index(agent)
        return self.agents[place - 1], self.agents[(place + 1) % self.size]

    def _place_of_receive(self, agent: str) -> int:
        return 0 if self.in_turn and agent != self.agents[0] else 3


@asynccontextmanager
async def bare(ring: Ring, _: Path) -> AsyncIterator[Callers]:
    """An `asyncio.Lock` and queues, which check nothing."""
    lock, queues = asyncio.Lock(), defaultdict[str, asyncio.Queue[str]](asyncio.Queue)

    async def call(operation: str, arguments: dict[str, Any]) -> Reply:
        match operation:
            case "acquire_lock":
                await lock.acquire()
            case "release_lock":
                lock.release()
            case "send_message":
                queues[arguments["channel_id"]].put_nowait(arguments["label"])
            case "receive_message":
                await queues[arguments["channel_id"]].get()
        return {"status": "ok"}

    yield dict.fromkeys(ring.agents, call)


@asynccontextmanager
async def in_process(
    ring: Ring, folder: Path, *, mode: Literal["topology", "order"], records: bool = False
) -> AsyncIterator[Callers]:
    recording = folder / "run.jsonl" if records else None
    async with Monitor.open(folder, mode=mode, record=recording, force=True) as monitor:
        yield {agent: monitor.agent(agent).call for agent in ring.agents}
        if (outcome := await monitor.ended()).ending != "finished":
            raise RuntimeError(f"the ring did not finish: {outcome}")


@asynccontextmanager
async def over_http(ring: Ring, folder: Path) -> AsyncIterator[Callers]:
    """`interlock serve` in a process of its own, and in this one a client of the MCP SDK for each agent."""

    async def call(client: Client, operation: str, arguments: dict[str, Any]) -> Reply:
        return dict((await client.call_tool(operation, arguments)).structured_content)

    flags = "--force", "--port", "0", "--tokens", folder, "--record", folder / "run.jsonl"
    command = sys.executable, "-m", "interlock", "serve", folder, *flags
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            server.stdout.readline()
            async with AsyncExitStack() as stack:
                callers: dict[str, Caller] = {}
                for agent in ring.agents:
                    client = await stack.enter_async_context(
                        connect(read_invitation(folder / f"{agent}.json"))
                    )
                    await client.list_prompts()  # Opens its connection before the clock starts.
                    callers[agent] = partial(call, client)
                yield callers
            report, _ = server.communicate()
            if server.returncode:
                raise RuntimeError(f"the ring did not finish: {report.decode()}")
        finally:
            server.kill()
