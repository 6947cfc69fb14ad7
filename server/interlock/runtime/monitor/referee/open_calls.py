"""Keeps each call from when it is taken until it is answered, and writes its records on the way."""

from collections import Counter, deque
from collections.abc import Mapping
from dataclasses import replace

from interlock.protocol.acts import Act
from interlock.runtime.monitor.calls import Call, RejectionError, Reply
from interlock.runtime.monitor.gate.checkpoint import HeldError, Review
from interlock.runtime.monitor.gate.gate import Gate
from interlock.runtime.monitor.gate.replies import nothing
from interlock.runtime.monitor.referee.injector import Injector
from interlock.runtime.monitor.referee.mediator import Mediator
from interlock.runtime.monitor.referee.seats import Seat
from interlock.runtime.monitor.referee.waiting import Waiting, WaitingCalls
from interlock.runtime.monitor.state.journal import Answer
from interlock.runtime.monitor.state.world import World
from interlock.runtime.recording import RUNNING, WAITING, Decision, Record


class OpenCalls:
    def __init__(
        self, world: World, gate: Gate, mediators: Mapping[str, Mediator], injector: Injector | None
    ) -> None:
        self._world, self._journal = world, world.journal
        self._checkpoint, self._injector = gate.checkpoint, injector
        self.seats = {agent: Seat() for agent in world.protocol.agents}
        self.waiting = WaitingCalls(world, self.is_active, gate.effects.is_running)
        self.running: dict[int, tuple[Call, Answer]] = {}
        """The tools that have not replied, by the step of their start."""
        self.mediators = mediators
        self.mediating = deque[str]()
        """The agents whose mediators can go on."""
        self.answers: list[tuple[str, Reply]] = []
        self.tally = Counter[Decision]()
        self._is_closed = False

    def is_active(self, agent: str) -> bool:
        return not (self._is_closed or self.seats[agent].is_done or agent in self._world.left)

    def write(self, call: Call, answer: Answer, decision: Decision | None = None) -> Record:
        seat = self.seats[call.agent]
        is_input = call is seat.call and seat.step == self._journal.next_step
        answer = answer if is_input else replace(answer, links=[*answer.links, seat.step])
        decision = decision or (Decision.OBSERVED if answer.objection else Decision.ACCEPTED)
        return self._journal.write(call, answer, decision, derived=not is_input)

    def hold(self, call: Call, held: HeldError) -> None:
        self.waiting.pop(call.agent, None)
        record = self.write(call, Answer({"status": WAITING, "tool": call.arguments["tool_id"]}, held.site))
        self._checkpoint.reviews[call.agent] = Review(call, held.site, record.step)

    def reject(self, call: Call, rejection: RejectionError) -> None:
        reply, order = self.seats[call.agent].turned_back(rejection), self._world.order
        step = order.machine.step(order.state, call.agent)
        site = rejection.site or (step.span if step else None)
        answer = Answer(reply, site, objection=str(rejection), policy=rejection.policy)
        self.answer(call, answer, is_rejected=True)

    def answer(self, call: Call, answer: Answer, *, is_rejected: bool = False, is_void: bool = False) -> None:
        """A call that `is_void` has done nothing, so a retry with its id is tried afresh."""
        told = self._injector.tamper(call, answer) if self._injector else answer
        agent, seat, reply = call.agent, self.seats[call.agent], told.reply
        self.waiting.pop(agent, None)
        self._checkpoint.reviews.pop(agent, None)
        record = self.write(call, told, Decision.REJECTED if is_rejected else None)
        if reply["status"] == RUNNING:
            self.running[record.step] = call, answer
            if call.operation == Act.ISSUE:
                self.answer(call, replace(answer, reply={**reply, "status": "issued"}, links=[record.step]))
            return
        self.tally[record.decision] += 1
        if reply["status"] == "done" and not seat.is_done:
            seat.is_done = True
            self.waiting.suspect_all()
        if call is not seat.call:
            self.mediators[agent].hear(call, reply)
            self.mediating.append(agent)
            return
        seat.took_effect = not (is_rejected or is_void)
        if call.call_id is not None and seat.took_effect:
            seat.answered.setdefault(call.call_id, (call, reply, record.step))
        seat.call = None
        self.answers.append((agent, reply))

    def time_out(self, waiting: Waiting) -> None:
        agent = waiting.request.agent
        call = self.seats[agent].call
        assert call
        reply = nothing(waiting.request, "timeout") if call is waiting.request.call else {"status": "timeout"}
        self.answer(call, Answer(reply, waiting.wait.place[1], [waiting.step]), is_void=True)

    def dismiss(self, agent: str, farewell: RejectionError) -> None:
        call, waiting = self.seats[agent].call, self.waiting.get(agent)
        assert call
        self.answer(call, Answer(farewell.reply, waiting.wait.place[1] if waiting else None), is_void=True)

    def close(self, farewell: RejectionError) -> None:
        """The run has ended, and each call that is still open is told so."""
        for agent in [agent for agent, seat in self.seats.items() if seat.call]:
            self.dismiss(agent, farewell)
        self._is_closed = True
