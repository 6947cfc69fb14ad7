"""Takes an agent's call as far as it can go now: to an answer, a wait, or a review by the policies."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from interlock.protocol.acts import Act
from interlock.runtime.monitor.calls import Call, Happening, RejectionError
from interlock.runtime.monitor.gate import advice
from interlock.runtime.monitor.gate.checkpoint import HeldError, Review
from interlock.runtime.monitor.gate.gate import Gate
from interlock.runtime.monitor.gate.requests import Request, RequestReader, clipped, violation
from interlock.runtime.monitor.order.signs import DONE, Wish
from interlock.runtime.monitor.referee import asides
from interlock.runtime.monitor.referee.endings import Endings
from interlock.runtime.monitor.referee.injector import Injector
from interlock.runtime.monitor.referee.open_calls import OpenCalls
from interlock.runtime.monitor.referee.waiting import Waiting
from interlock.runtime.monitor.state import findings
from interlock.runtime.monitor.state.journal import Answer
from interlock.runtime.monitor.state.waits import Wait
from interlock.runtime.monitor.state.world import World
from interlock.runtime.operations import OPERATIONS
from interlock.runtime.recording import RUNNING, WAITING, Decision
from interlock.semantics import UnsupportedError


class Dispatcher:
    def __init__(
        self, world: World, gate: Gate, open_calls: OpenCalls, endings: Endings, injector: Injector | None
    ) -> None:
        self._world, self._gate, self._checkpoint = world, gate, gate.checkpoint
        self._open, self._endings, self._injector = open_calls, endings, injector
        self._reader = RequestReader(world.protocol)

    def options(self, agent: str, *, optional: bool = False) -> list[advice.Option]:
        """What the protocol lets an agent do next; nothing where the monitor cannot follow it."""
        with suppress(UnsupportedError):
            if self._open.is_active(agent):
                return advice.options(self._world.order.judge(agent), optional=optional)
        return []

    def take(self, call: Call) -> None:
        seat = self._open.seats.get(call.agent)
        if seat is None or seat.call:
            why = f"{call.agent} is in another call" if seat else f"there is no agent {clipped(call.agent)}"
            reply = RejectionError("bad_call", why).reply
            self._world.journal.write(call, Answer(reply, objection=why), Decision.REJECTED, derived=False)
            self._open.answers.append((call.agent, reply))
            return
        seat.call, seat.step = call, self._world.journal.next_step
        self._begin(call)

    def take_after_the_end(self, call: Call) -> None:
        if call.agent in self._open.seats and call.operation not in tuple(Happening):
            try:
                answer = self._open.seats[call.agent].repeated(call)
                if not answer and call.operation in (DONE, "next_task", "get_content"):
                    answer = self._aside(call)
                reply = answer.reply if answer else RejectionError("stopped", "the run has ended").reply
            except RejectionError as rejection:
                reply = rejection.reply
            self._open.answers.append((call.agent, reply))

    def ruled(self, review: Review, given: Mapping[str, Any]) -> None:
        try:
            with self._checkpoint.ruled(review, given):
                self._begin(review.call)
        except RejectionError as rejection:
            self._open.reject(review.call, rejection)
            if self._checkpoint.is_cornered(review, self.options(review.call.agent)):
                self._endings.stop(f"{review.call.agent} cannot go on, since {rejection}")

    def attempt(self, request: Request, *, expired: bool = False) -> None:
        agent, earlier = request.agent, self._open.waiting.get(request.agent)
        try:
            result = self._gate.attempt(request, expired=expired)
        except RejectionError as rejection:
            self._open.reject(request.call, rejection)
            return
        except HeldError as held:
            self._open.hold(request.call, held)
            return
        if isinstance(result, Answer):
            self._open.seats[agent].misses = 0
            self._checkpoint.got_on(agent)
            self._open.answer(request.call, result)
        elif expired:
            message = "the protocol does not let it give up yet; call it again"
            legal = advice.legal_actions(self.options(agent))
            self._open.reject(request.call, RejectionError("not_ready", message, legal_actions=legal))
        else:
            waiting = Answer({"status": WAITING}, result.place[1], objection=result.objection)
            step = earlier.step if earlier else self._open.write(request.call, waiting).step
            self._open.waiting.enter(Waiting(request, result, step))

    def retry(self, agent: str, waiting: Waiting) -> None:
        if waiting.request.name == "next_task":
            del self._open.waiting[agent]
            self._open.mediating.append(agent)
        else:
            self.attempt(waiting.request)

    def mediate(self, agent: str) -> None:
        seat = self._open.seats[agent]
        assert seat.call
        if agent in self._world.left:
            return self._open.dismiss(agent, RejectionError("stopped", f"{agent} has left"))
        try:
            following = self._open.mediators[agent].proceed()
        except UnsupportedError as error:
            finding = findings.unsupported(error.text, error.span or self._world.protocol.algorithm.header)
            self._world.journal.report(finding)
            return self._open.reject(seat.call, RejectionError(finding.code.value, finding.message))
        if isinstance(following, Call):
            return self._begin(following)
        if isinstance(following, Wait):
            return self._open.waiting.enter(
                Waiting(Request(seat.call, Wish("next_task")), following, seat.step)
            )
        status = following["status"]
        return self._open.answer(
            seat.call, Answer(following), is_rejected=status == "error", is_void=status == "timeout"
        )

    def _begin(self, call: Call) -> None:
        """The agent's own call, or one that is made for it."""
        try:
            if call.misfit:
                raise RejectionError("bad_call", call.misfit["message"], tool=call.misfit["tool"])
            repeat = self._open.seats[call.agent].repeated(call)
            if self._injector and not repeat and (failure := self._injector.failure(call)):
                self._open.answer(call, failure, is_void=True)
            elif answer := repeat or self._aside(call):
                self._open.answer(call, answer)
            elif call.operation == "next_task":
                self._open.mediators[call.agent].hand_in(call.arguments)
                self._open.write(call, Answer({"status": WAITING}))
                self._open.mediating.append(call.agent)
            else:
                self.attempt(self._reader.read(call))
        except RejectionError as rejection:
            self._open.reject(call, rejection)
        except HeldError as held:
            self._open.hold(call, held)

    def _aside(self, call: Call) -> Answer | None:
        """The answer to a call that the protocol has nothing to say about. Checks the form of every call."""
        agent, name, arguments = call.agent, call.operation, call.arguments
        if name not in OPERATIONS or (name == "next_task" and not self._open.mediators):
            raise RejectionError(
                "bad_call", f"there is no operation {clipped(name)} in the mode {self._gate.mode}"
            )
        if problem := OPERATIONS[name].problem(arguments):
            raise RejectionError("bad_call", problem)
        if name == "legal_actions":
            return Answer(asides.legal_actions(self._world, agent, self.options(agent)))
        if answer := asides.answer_to(call, self._world):
            return answer
        if name in (DONE, "next_task") and self._open.seats[agent].is_done:
            return Answer({"status": "done", "agent": agent})
        if self._endings.outcome:
            raise RejectionError("stopped", "the run has ended")
        if not self._open.is_active(agent):
            raise RejectionError(
                "stopped", f"{agent} has {'left' if agent in self._world.left else 'finished'}"
            )
        declared = (tool.id for tool in self._world.protocol.topology.tools)
        if (
            name == Act.CALL_TOOL
            and (tool := arguments["tool_id"]) in self._gate.tools
            and tool not in declared
        ):
            return self._checkpoint.clear(call).on(Answer({"status": RUNNING, "tool": tool}), call)
        if self._open.mediators and name != "next_task" and call is self._open.seats[agent].call:
            raise violation(f"in the mode mediated the monitor makes such calls, and {agent} calls next_task")
        return None
