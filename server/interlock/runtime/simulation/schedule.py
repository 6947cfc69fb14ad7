"""Runs simulated agents one call at a time, so that a seed fixes the whole run."""

import asyncio
from collections.abc import Awaitable, Callable
from random import Random
from typing import Any

from interlock.core import Code, Finding, Severity
from interlock.protocol import Protocol
from interlock.runtime.monitor import Approvers, Happening, NoEffectError, Referee, Reply, RunResult, Session
from interlock.runtime.monitor.order.signs import SEND
from interlock.runtime.monitor.state.world import start_of
from interlock.runtime.monitor.values import as_option
from interlock.runtime.operations import Mode
from interlock.runtime.recording import RUNNING, Record, Writer
from interlock.runtime.simulation.walker import Intent, Walker
from interlock.semantics import Machine, Value
from interlock.topology import Tool

MOST_TURNS = 5_000
_STEPS_A_TURN = 5
"""A turn in which the monitor makes more records than this counts as several."""
_TIMEOUT_SHARE = 0.3
"""Of the calls of a tool that may time out."""
_IMPATIENCE = 0.1
"""How likely a wait is to time out, against 1 for an agent's turn."""
OVERFLOW = 0.02
"""How often an agent that would fill a queue past its bound is let do so."""


def most_turns(protocol: Protocol) -> int:
    return MOST_TURNS + 500 * len(protocol.agents)


def first_values(protocol: Protocol, random: Random) -> dict[str, str]:
    """Draws one for each variable that could start with several."""
    initial: dict[str, str] = {}

    def pick(title: str, values: list[Value]) -> Value:
        value = random.choice(values)
        initial[title] = as_option(value)
        return value

    start_of(Machine(protocol), pick)
    return initial


def overflows(referee: Referee, intent: Intent) -> bool:
    return intent[0] == SEND and referee.world.is_full(intent[1]["channel_id"])


def _breaks_the_protocol(finding: Finding) -> bool:
    """A contract may fail only because simulated calls carry no data, which is no reason to stop."""
    return finding.severity is Severity.ERROR and finding.code not in (
        Code.CONTRACT_VIOLATED,
        Code.CONTRACT_ERROR,
    )


class Simulation:
    """Raises `FindingError` if no run can start. A recording's header takes `referee.settings`."""

    def __init__(self, protocol: Protocol, mode: Mode | str, seed: int, error_rate: float = 0) -> None:
        self._random = Random(seed)
        initial = first_values(protocol, self._random)
        self._tools = {tool.id: self._tool(tool) for tool in protocol.topology.tools}
        settings = {"seed": seed, "error_rate": error_rate, "tools": sorted(self._tools), "initial": initial}
        self.referee = Referee(protocol, mode, settings)
        self._walkers = {agent: Walker(self.referee, agent, seed, error_rate) for agent in protocol.agents}
        self._calls: dict[str, asyncio.Task[Reply]] = {}
        self._held: list[asyncio.Event] = []
        """One for each tool that runs, and replies when it is set."""
        self._running = self._steps = 0

    async def run(self, writer: Writer | None = None, approvers: Approvers | None = None) -> RunResult:
        """It stops when the protocol is first broken. Raises `FindingError` if it cannot record."""
        async with Session(
            self.referee, writer, tools=self._tools, timeout=None, approvers=approvers
        ) as session:
            session.listeners.append(self._count)
            ended = asyncio.ensure_future(session.ended())
            most, turns = most_turns(self.referee.protocol), 0
            try:
                while not (session.outcome or ended.done()):
                    if any(map(_breaks_the_protocol, self.referee.findings)):
                        session.stop("the run broke the protocol's rules")
                    elif max(turns, self._steps / _STEPS_A_TURN) >= most:
                        session.stop(f"it was still going after {turns:,} turns")
                    else:
                        turns += 1
                        await self._turn(session)
                        await self._settle(session, ended)
                return await ended
            finally:
                session.close()
                await asyncio.gather(ended, *self._calls.values(), return_exceptions=True)

    async def _turn(self, session: Session) -> None:
        referee = self.referee
        free = [agent for agent in self._walkers if agent not in self._calls and referee.is_active(agent)]
        waiting = [agent for agent in self._calls if referee.can_give_up(agent)]
        turns: list[str | asyncio.Event] = [*free, *self._held, *waiting]
        weights = [1.0] * (len(turns) - len(waiting)) + [_IMPATIENCE] * len(waiting)
        (turn,) = self._random.choices(turns, weights)
        if isinstance(turn, asyncio.Event):
            self._held.remove(turn)
            turn.set()
        elif turn in waiting:
            session.expire(turn)
        elif (intent := self._walkers[turn].intent()) is None:
            session.leave(turn, "the monitor cannot follow its process")
        elif not overflows(referee, intent) or self._random.random() < OVERFLOW:
            self._calls[turn], steps = asyncio.create_task(session.call(turn, *intent)), self._steps
            while self._steps == steps and not self._calls[turn].done():
                await asyncio.sleep(0)

    async def _settle(self, session: Session, ended: asyncio.Future[RunResult]) -> None:
        """Until each tool is held and each answer is heard, whatever order the event loop takes them in."""
        while (len(self._held) != self._running or self.referee.checkpoint.reviews) and not ended.done():
            await session.questions_answered()
            await asyncio.sleep(0)
        for agent in [agent for agent in self._calls if ended.done() or not self.referee.is_in_a_call(agent)]:
            self._walkers[agent].hear(await self._calls.pop(agent))

    def _count(self, record: Record) -> None:
        self._steps = record.step
        self._running += (record.status == RUNNING) - (record.operation == Happening.TOOL_REPLY)

    def _tool(self, tool: Tool) -> Callable[..., Awaitable[Any]]:
        async def simulated(**_: Any) -> str:
            self._held.append(release := asyncio.Event())
            await release.wait()
            if tool.may_time_out and self._random.random() < _TIMEOUT_SHARE:
                raise self._random.choice([TimeoutError, NoEffectError])("a simulated timeout")
            return f"a simulated reply from {tool.id}"

        return simulated
