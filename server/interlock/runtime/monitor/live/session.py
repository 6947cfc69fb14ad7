"""The referee's asyncio face: waiting, time limits, the user's tools, and the recording."""

import asyncio
import logging
import traceback
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from interlock.contracts.policies import revealed
from interlock.core import Code, Finding, FindingError, listed
from interlock.protocol.acts import Act
from interlock.runtime.admission import Admission
from interlock.runtime.monitor.calls import Call, Happening, RejectionError, Reply, RunResult, ToolOutcome
from interlock.runtime.monitor.live.approvals import Approvers
from interlock.runtime.monitor.live.guard import Guard
from interlock.runtime.monitor.live.intake import call_from
from interlock.runtime.monitor.live.masks import Masks, task_setting
from interlock.runtime.monitor.live.tools import Tools, is_cancellation, problem_with, reply_of
from interlock.runtime.monitor.referee.referee import Referee
from interlock.runtime.operations import Mode
from interlock.runtime.recording import RUNNING, Header, Record, Writer

DEFAULT_TIMEOUT = 30.0

Life = Callable[[], Awaitable[object]]
"""All that one agent does."""

_GRACE = 1.0
"""The seconds in which an agent that did not finish can take in that the run has ended."""
_LOG = logging.getLogger("interlock")


class Session:
    """Holds one run. Use it from one event loop, and close it, which closes the writer too.

    `timeout` is how many seconds a call waits before it answers `timeout`; with None it waits on.
    If the recording cannot be written, every call raises `FindingError`.
    """

    def __init__(
        self,
        referee: Referee,
        writer: Writer | None = None,
        *,
        tools: Tools | None = None,
        timeout: float | None = DEFAULT_TIMEOUT,
        approvers: Approvers | None = None,
    ) -> None:
        self.referee, self.protocol, self.mode = referee, referee.protocol, referee.mode
        self._writer, self._tools, self._timeout = writer, tools or {}, timeout
        if missing := sorted(referee.tools - self._tools.keys()):
            raise ValueError(f"this run needs a function for {listed(missing)}")
        self._masks = Masks(self.protocol, lambda: referee.world.journal.next_step)
        self._guard = Guard(referee, self._masks, self._tools, approvers or {}, self._rule)
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._answers: dict[str, asyncio.Future[Reply]] = {}
        self._unheard: dict[str, tuple[Call, asyncio.Future[Reply]]] = {}
        """By agent: the call that was cancelled, which may have taken effect all the same."""
        self._running: set[asyncio.Task[None]] = set()
        self._over = asyncio.Event()
        self._failure: Exception | None = None
        self.listeners: list[Callable[[Record], None]] = []
        """Each is given every record, once it is written."""

    @classmethod
    def start(
        cls,
        admission: Admission,
        folder: Path,
        mode: Mode,
        record: Path | None,
        *,
        tools: Tools | None,
        approvers: Approvers | None,
        timeout: float | None = DEFAULT_TIMEOUT,
        task: str = "",
    ) -> Self:
        """A new run of the workspace in `folder`. Raises `FindingError`."""
        settings = {"tools": sorted(tools or ()), **task_setting(admission.protocol, task)}
        referee = Referee(admission.protocol, mode, settings)
        header = Header.of(admission.workspace, mode.value, settings)
        writer = Writer.create(record, header, folder) if record else None
        return cls(referee, writer, tools=tools, timeout=timeout, approvers=approvers)

    async def run(self, lives: Mapping[str, Life]) -> RunResult:
        """Runs each agent's life until the run ends. One that raises or returns early has left."""
        tasks = {agent: asyncio.create_task(self._live(agent, life)) for agent, life in lives.items()}
        try:
            outcome = await self.ended()
            await asyncio.wait(tasks.values(), timeout=_GRACE)
            await asyncio.gather(*(task for agent, task in tasks.items() if self.referee.is_done(agent)))
            return outcome
        finally:
            for task in tasks.values():
                task.cancel()
            await asyncio.gather(*tasks.values(), return_exceptions=True)

    async def _live(self, agent: str, life: Life) -> None:
        try:
            await life()
        except (Exception, asyncio.CancelledError) as error:
            if self.referee.is_done(agent) or is_cancellation(error):
                raise
            if self.referee.is_active(agent) and self._masks.has_masks:
                _LOG.error("%s died\n%s", agent, str(self._masks.hidden(traceback.format_exc())))
            elif self.referee.is_active(agent):
                _LOG.exception("%s died", agent)
            self.leave(agent, f"it raised {type(error).__name__}: {error}")
        else:
            self.leave(agent, "it returned without calling signal_done")

    @property
    def outcome(self) -> RunResult | None:
        """None until the run has ended."""
        return self.referee.outcome

    async def ended(self) -> RunResult:
        if self.outcome is None:
            await self._over.wait()
        if self._failure:
            raise self._failure
        assert self.outcome
        return self.outcome

    async def call(self, agent: str, operation: str, arguments: Mapping[str, Any]) -> Reply:
        """An agent's calls are taken one at a time, in the order in which they were made."""
        await asyncio.sleep(0)  # Or an agent that polls would keep the others from running.
        try:
            call = call_from(agent, operation, arguments)
            async with self._turns[agent]:
                reply = await self._missed_reply(call) or await self._reply(call)
        except RejectionError as rejection:
            reply = rejection.reply
        return dict(revealed(reply))

    async def _missed_reply(self, call: Call) -> Reply | None:
        """What a cancelled call came to, if it took effect. Another call is turned back to be told so."""
        if call.agent not in self._unheard:
            return None
        first, answer = self._unheard[call.agent]
        await asyncio.wait([answer])
        del self._unheard[call.agent]
        reply = answer.result()
        if not self.referee.took_effect(call.agent):
            return None
        if call == first:
            return reply
        message = f"this call was not made: the cancelled {first.operation} before it took effect"
        missed = {"operation": first.operation, "arguments": first.arguments, "reply": reply}
        raise RejectionError("missed_reply", message, missed=missed)

    def _checked(self, call: Call) -> Call:
        if call.agent not in self.protocol.role_of or self.referee.answered(call.agent, call.call_id):
            return call
        named = call.arguments.get("tool_id") if call.operation in (Act.CALL_TOOL, Act.ISSUE) else None
        name = self.referee.wanted_tool(call.agent) if call.operation == "next_task" else named
        if isinstance(name, str) and self.referee.checkpoint.may_call(call.agent, name):
            arguments = revealed(call.arguments.get("arguments") or {})
            if problem := problem_with(self.protocol, self._tools, name, arguments):
                message = self._masks.withheld(problem, f"the arguments of {name} are wrong")
                return replace(call, misfit={"tool": name, "message": message})
        return call

    async def _reply(self, call: Call) -> Reply:
        masked = self._checked(self._masks.call(call, self.referee.answered))
        answer: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self._answers[call.agent] = answer
        self._apply(masked)
        if not answer.done():
            self._set_timer(call.agent, answer)
            try:
                await asyncio.wait([answer])
            except asyncio.CancelledError:
                self._unheard[call.agent] = call, answer
                self.expire(call.agent, interrupted=True)
                raise
        return answer.result()

    def _set_timer(self, agent: str, answer: asyncio.Future[Reply]) -> None:
        """A tool that has started is waited for. If the timer finds no wait to end, it starts again."""

        def ring() -> None:
            if not answer.done():
                self.expire(agent)
                self._set_timer(agent, answer)

        if self._timeout is not None and not answer.done():
            timer = asyncio.get_running_loop().call_later(max(self._timeout, 0.001), ring)
            answer.add_done_callback(lambda _: timer.cancel())

    def recover(self) -> None:
        """For a referee that was fed a recording: closes the waits and tool calls that were cut off."""
        for call in self.referee.interruptions():
            self._feed(call)
        self._rule()

    def expire(self, agent: str, *, interrupted: bool = False) -> None:
        """Ends an agent's wait as if its time were up. If it is `interrupted`, the agent does not give up."""
        if self.referee.is_waiting(agent):
            self._apply(Call(agent, Happening.EXPIRE.value, {"interrupted": True} if interrupted else {}))
        elif interrupted:
            self._guard.withdraw(agent, "the call was cancelled")
            self._rule()

    def leave(self, agent: str, reason: str) -> None:
        if self.referee.is_active(agent):
            self._apply(Call(agent, Happening.LEAVE.value, {"reason": self._masks.hidden(reason)}))

    def stop(self, reason: str) -> None:
        if self.outcome is None:
            self._apply(Call("", Happening.STOP.value, {"reason": self._masks.hidden(reason)}))

    async def tools_returned(self) -> None:
        if self._running:
            await asyncio.wait(self._running)

    async def questions_answered(self) -> None:
        while questions := self._guard.questions:
            await asyncio.wait(questions)

    def close(self) -> None:
        """A run that has not ended can be resumed from its recording."""
        for task in self._running:
            task.cancel()
        if self._writer:
            self._writer.close()
        if self.outcome is None:
            self._fail(self._failure or _closed(self.referee))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()

    def _apply(self, call: Call) -> None:
        self._feed(call)
        self._rule()

    def _rule(self) -> None:
        try:
            while not self._failure and (ruling := self._guard.due()):
                self._feed(ruling)
        except Exception as failure:  # As in `_feed`.
            self._fail(failure)

    def _feed(self, call: Call) -> None:
        if self._failure:
            self._fail(self._failure)
            return
        try:
            records = self.referee.apply(call)
            if self._writer and records:
                self._writer.append(*records)
        except Exception as failure:  # Even a bug must reach those who wait, or they would wait for ever.
            self._fail(failure)
            return
        for record in records:
            if record.status == RUNNING:
                task = asyncio.create_task(self._run_tool(record))
                self._running.add(task)
                task.add_done_callback(self._running.discard)
        for agent, reply in self.referee.answers:
            if answer := self._answers.pop(agent, None):
                answer.set_result(reply)
        if self.outcome:
            self._over.set()
        for listener in self.listeners:
            for record in records:
                listener(record)

    async def _reply_of(self, start: Record) -> dict[str, Any]:
        tool, arguments = self._tools[start.arguments["tool_id"]], start.arguments.get("arguments") or {}
        return await reply_of(tool, revealed(arguments), self._masks.real_key(start.result.get("key")))

    async def _run_tool(self, start: Record) -> None:
        reply = self._masks.reply(await self._reply_of(start), start.policy.rules if start.policy else ())
        has_failed = reply["outcome"] != ToolOutcome.OK and not start.fault
        if start.operation == Act.ISSUE and has_failed:  # Nobody need ever ask.
            _LOG.warning(
                "%s, which %s issued, failed: %s", start.result["tool"], start.agent, str(reply["message"])
            )
        self._apply(Call(start.agent, Happening.TOOL_REPLY.value, {"step": start.step, **reply}))

    def _fail(self, failure: Exception) -> None:
        """Nobody may be told of a step that is not in the recording."""
        self._failure = failure
        self._guard.close()
        while self._answers:
            answer = self._answers.popitem()[1]
            answer.set_exception(failure)
            answer.exception()  # Its caller may be gone.
        self._over.set()


def _closed(referee: Referee) -> FindingError:
    return FindingError(Finding(Code.INCOMPLETE, "the monitor is closed", referee.protocol.algorithm.header))
