"""The inputs that are no agent's call: a timeout, a tool's reply, a ruling, a death, or a stop."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from interlock.protocol.acts import Act
from interlock.runtime.monitor.calls import Call, Happening, RejectionError, Reply, ToolOutcome
from interlock.runtime.monitor.gate.gate import Gate
from interlock.runtime.monitor.referee.dispatch import Dispatcher
from interlock.runtime.monitor.referee.endings import Endings
from interlock.runtime.monitor.referee.open_calls import OpenCalls
from interlock.runtime.monitor.state import findings
from interlock.runtime.monitor.state.journal import Answer
from interlock.runtime.monitor.state.world import World
from interlock.runtime.recording import Decision


class Happenings:
    def __init__(
        self, world: World, gate: Gate, open_calls: OpenCalls, endings: Endings, dispatcher: Dispatcher
    ) -> None:
        self._world, self._gate, self._checkpoint = world, gate, gate.checkpoint
        self._open, self._endings, self._dispatcher = open_calls, endings, dispatcher

    def interruptions(self) -> list[Call]:
        """The inputs that close each wait and each running tool, for a run whose process has died."""
        unknown = {"outcome": ToolOutcome.TIMEOUT.value, "message": "the monitor stopped while the tool ran"}
        reason = {"interrupted": True}
        pending = (agent for agent, seat in self._open.seats.items() if seat.call)
        waiting = [agent for agent in pending if agent in self._open.waiting]
        return [
            *self._checkpoint.interruptions(),
            *(Call(agent, Happening.EXPIRE.value, reason) for agent in waiting),
            *(
                Call(call.agent, Happening.TOOL_REPLY.value, {"step": step, **unknown, **reason})
                for step, (call, _) in self._open.running.items()
            ),
        ]

    def take(self, call: Call) -> None:
        agent, reason = call.agent, str(call.arguments.get("reason", ""))
        start = call.arguments.get("step")
        waiting = self._open.waiting.get(agent) if call.operation == Happening.EXPIRE else None
        links = [waiting.step] if waiting else [start] if isinstance(start, int) else []
        if call.operation == Happening.LEAVE and agent in self._open.seats and self._open.is_active(agent):
            self._world.left[agent] = reason
            if not self._checkpoint.is_blocked(agent):
                self._world.journal.report(*findings.kept_locks(self._world, agent, "dies"))
            self._open.waiting.suspect_all()
        self._world.journal.write(
            call, Answer({"status": "ok"}, links=links), Decision.ACCEPTED, derived=False
        )
        if call.operation == Happening.STOP:
            self._endings.stop(reason)
        elif agent in self._world.left and self._checkpoint.is_blocked(agent):
            self._endings.stop(f"{agent} gave up, since a policy had blocked its call")
        elif call.operation == Happening.POLICY and agent in self._checkpoint.reviews:
            self._dispatcher.ruled(self._checkpoint.reviews[agent], call.arguments)
        elif (
            call.operation == Happening.TOOL_REPLY and isinstance(start, int) and start in self._open.running
        ):
            self._tool_replied(start, call.arguments)
        elif (
            waiting
            and waiting.request.name == Act.RECEIVE_OR_TIMEOUT
            and not call.arguments.get("interrupted")
        ):
            self._dispatcher.attempt(waiting.request, expired=True)
        elif waiting:
            self._open.time_out(waiting)
        elif agent in self._world.left and (agent in self._open.waiting or agent in self._checkpoint.reviews):
            self._open.dismiss(agent, RejectionError("stopped", f"{agent} has left"))

        is_due = call.operation == Happening.EXPIRE or call.arguments.get("interrupted")
        if is_due and agent in self._open.mediating and (task := self._open.seats[agent].call):
            self._open.mediating.remove(agent)
            self._open.answer(task, Answer({"status": "timeout"}), is_void=True)

    def _tool_replied(self, start: int, given: Mapping[str, Any]) -> None:
        (call, begun), effects = self._open.running.pop(start), self._gate.effects
        outcome = next((each for each in ToolOutcome if each == given.get("outcome")), ToolOutcome.FAILED)
        may_time_out = call.operation == Act.CALL_TOOL and call.agent in effects.calling
        reply: Reply = {**begun.reply, "status": "timeout", "message": given.get("message", "")}
        if outcome is ToolOutcome.OK:
            reply = {**begun.reply, "status": "ok", "value": given.get("value")}
        elif outcome is ToolOutcome.FAILED and not may_time_out:
            reply |= {"status": "error", "error": "tool_failed"}
        self._open.waiting.suspect_all()
        if call.operation == Act.ISSUE:
            effects.reply(start, reply, self._world.journal.steps)
            return
        replied = self._world.journal.steps
        links = self._gate.finish_call(call.agent, outcome) if may_time_out else []
        self._open.answer(call, replace(begun, reply=reply, links=[start, replied, *links]))
