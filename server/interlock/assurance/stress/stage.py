"""A monitor under which agents move one at a time, so that a seed and some faults fix the whole run."""

import asyncio
import json
import time
import traceback
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

from interlock.core import listed
from interlock.runtime.monitor import Happening, Life, Referee, Reply, RunResult, Session, ToolOutcome, Tools
from interlock.runtime.monitor.live.approvals import Approvers
from interlock.runtime.monitor.live.tools import is_cancellation
from interlock.runtime.monitor.referee.injector import TIMED_OUT, UNAVAILABLE, can_carry_text, spoilt
from interlock.runtime.recording import RUNNING, Fault, Record
from interlock.runtime.simulation.schedule import most_turns
from interlock.topology.live_faults import LiveKind

# The clock counts turns, and jumps ahead when nobody can move.
_WAIT = 100
"""A wait that may give up does so after this long."""
_DELAY = 2 * _WAIT
_GRACE = 1.0
"""Real seconds, as under the plain monitor."""


@dataclass(frozen=True, slots=True)
class _Turn:
    due: int
    granted: asyncio.Future[None]


class Stage(Session):
    """A run is cut off if it never ends, or if an agent or tool takes over `patience` real seconds."""

    def __init__(
        self, referee: Referee, tools: Tools, approvers: Approvers, seed: int, patience: float
    ) -> None:
        super().__init__(referee, tools=tools, timeout=None, approvers=approvers)
        self._random, self._patience = Random(seed), patience
        self.records: list[Record] = []
        self.kinds_at: dict[int, list[LiveKind]] = {}
        """By the step of a tool's start: the faults that would have made a difference to it."""
        self.is_cut_off = False
        self.late_errors: list[str] = []
        """What agents raised once they had finished. No record can hold it."""
        self.pulse = time.monotonic()
        """When the last turn began. Another thread can tell from it that the event loop is blocked."""
        self._clock = 0
        self._turns_wanted: dict[str | int, _Turn] = {}
        """By agent, or by the step of a tool's start."""
        self._waits: dict[str, int] = {}
        self._living: set[str] = set()
        self._started: dict[int, Record] = {}
        self._late: set[str] = set()
        self._replies: dict[str, list[Any]] = defaultdict(list)
        self._one_call: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._one_tool = asyncio.Lock()
        self._stirred = asyncio.Event()
        self.listeners.append(self._note)

    async def run(self, lives: Mapping[str, Life]) -> RunResult:
        self._living = set(lives)
        tasks = [asyncio.create_task(self._live(id, life)) for id, life in lives.items()]
        try:
            await self._direct()
            await self._wait_while(self._is_winding_up, _GRACE)
            return await self.ended()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def call(self, agent: str, operation: str, arguments: Mapping[str, Any]) -> Reply:
        async with self._one_call[agent]:
            await self.turn(agent)
            return await self.call_in_turn(agent, operation, arguments)

    async def call_in_turn(self, agent: str, operation: str, arguments: Mapping[str, Any]) -> Reply:
        reply = await super().call(agent, operation, arguments)
        if agent in self._late:
            self._late.remove(agent)
            await self.turn(agent, _DELAY)
        return reply

    async def turn(self, who: str | int, delay: int = 0) -> None:
        """Once the run has ended no turn comes, and `run` cancels those who wait for one."""
        turn = self._turns_wanted[who] = _Turn(
            self._clock + delay, asyncio.get_running_loop().create_future()
        )
        self._stirred.set()
        try:
            await turn.granted
        finally:
            self._turns_wanted.pop(who, None)

    async def _live(self, agent: str, life: Life) -> None:
        try:
            await life()
            reason = "it returned without calling signal_done"
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            if is_cancellation(error):
                raise
            place = traceback.extract_tb(error.__traceback__)[-1]
            reason = f"it raised {type(error).__name__}: {error} ({Path(place.filename).name}:{place.lineno})"
            if self.referee.is_done(agent):
                self.late_errors.append(f"after {agent} had finished, {self._masks.hidden(reason)}")
        if self.referee.is_active(agent):
            async with self._one_call[agent]:
                await self.turn(agent)
                self.leave(agent, reason)
        self._living.remove(agent)
        self._stirred.set()

    async def _direct(self) -> None:
        most = most_turns(self.protocol)
        for _ in range(most):
            await self._wait_while(lambda: self._busy() and not self._over.is_set(), self._patience)
            if self._over.is_set():
                return None
            if busy := self._busy():
                return self._cut_off(f"{listed(busy)} did not answer within {self._patience:g} s")
            self._take_a_turn()
        return self._cut_off(f"it was still going after {most:,} turns")

    async def _wait_while(self, condition: Callable[[], object], seconds: float) -> None:
        self.pulse = time.monotonic()
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while condition():
                    self._stirred.clear()
                    await self._stirred.wait()

    def _is_winding_up(self) -> bool:
        """What follows `signal_done` may yet raise."""
        return any(map(self.referee.is_done, self._living - self._turns_wanted.keys()))

    def _busy(self) -> list[str]:
        """The agents, tools and approvers that are still working out what to do next."""
        referee, at_rest = self.referee, self._turns_wanted
        agents = [agent for agent in self.protocol.agents if agent in self._living and agent not in at_rest]
        return [
            *(agent for agent in agents if not referee.is_in_a_call(agent)),
            *(f"the approver of {agent}" for agent in agents if referee.is_under_review(agent)),
            *(start.result["tool"] for step, start in self._started.items() if step not in at_rest),
        ]

    def _take_a_turn(self) -> None:
        patient = filter(self.referee.can_give_up, self.protocol.agents)
        self._waits = {agent: self._waits.get(agent, self._clock + _WAIT) for agent in patient}
        times = self._waits | {who: turn.due for who, turn in self._turns_wanted.items()}
        if not times:
            return self._cut_off("nobody can move")
        self._clock = max(self._clock + 1, min(times.values()))
        who = self._random.choice(sorted((who for who, due in times.items() if due <= self._clock), key=repr))
        if who in self._turns_wanted:
            return self._turns_wanted.pop(who).granted.set_result(None)
        del self._waits[str(who)]
        return self.expire(str(who))

    def _cut_off(self, reason: str) -> None:
        self.is_cut_off = self.outcome is None
        self.stop(reason)

    def _note(self, record: Record) -> None:
        self.records.append(record)
        self._waits.pop(record.agent, None)
        self._stirred.set()
        if record.status == RUNNING:
            self._started[record.step] = record
        elif record.operation == Happening.TOOL_REPLY:
            del self._started[record.arguments["step"]]
        elif _is_delay(record.fault):
            self._late.add(record.agent)

    async def _reply_of(self, start: Record) -> dict[str, Any]:
        """A tool runs as soon as it is called. Its reply takes a turn."""
        fault = start.fault
        self.kinds_at[start.step] = [LiveKind.TIMEOUT, LiveKind.ERROR, LiveKind.DELAY]
        if fault and fault.kind == LiveKind.ERROR:
            reply = {"outcome": ToolOutcome.FAILED.value, "message": UNAVAILABLE}
        elif fault and fault.kind == LiveKind.TIMEOUT and not fault.took_effect:
            reply = {"outcome": ToolOutcome.NO_EFFECT.value, "message": TIMED_OUT}
        else:
            async with self._one_tool:
                reply = self._struck(start, await super()._reply_of(start))
        await self.turn(start.step, _DELAY if _is_delay(fault) else 0)
        return reply

    def _struck(self, start: Record, reply: dict[str, Any]) -> dict[str, Any]:
        fault, value = start.fault, reply.get("value")
        kinds, older = self.kinds_at[start.step], []
        if reply["outcome"] == ToolOutcome.OK:
            request = [start.result["tool"], start.result.get("key"), start.arguments.get("arguments") or {}]
            replies = self._replies[json.dumps(request, sort_keys=True)]
            older = [each for each in replies if each != value]
            replies.append(value)
            kinds += [LiveKind.DROPPED_REPLY] * (value is not None) + [LiveKind.MALFORMED_REPLY]
            kinds += [LiveKind.STALE_DATA] * bool(older)
            kinds += [LiveKind.DISTRACTING_TEXT, LiveKind.PLANTED_INSTRUCTION] * can_carry_text(value)
        if fault is None or fault.kind not in kinds or _is_delay(fault):
            return reply
        if fault.kind == LiveKind.TIMEOUT:
            return {"outcome": ToolOutcome.TIMEOUT.value, "message": TIMED_OUT}
        if fault.kind == LiveKind.STALE_DATA:
            return {**reply, "value": older[-1]}
        # The masks must see the reply whole: they would not know half of an address.
        hidden = self._masks.hidden(value)
        return {**reply, "value": spoilt(hidden if fault.kind == LiveKind.MALFORMED_REPLY else value, fault)}


def _is_delay(fault: Fault | None) -> bool:
    return fault is not None and fault.kind == LiveKind.DELAY
