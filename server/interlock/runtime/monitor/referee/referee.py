"""The monitor's core. It has no clock and does no I/O: its records are a function of its inputs."""

from collections import Counter, deque
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from interlock.core import Finding, FindingError, Severity
from interlock.protocol import Protocol, steps
from interlock.protocol.acts import Act
from interlock.runtime.monitor.calls import (
    Call,
    Ending,
    Happening,
    Outcome,
    RejectionError,
    Reply,
    ToolOutcome,
)
from interlock.runtime.monitor.gate import advice
from interlock.runtime.monitor.gate.checkpoint import Checkpoint, HeldError, Review
from interlock.runtime.monitor.gate.gate import Gate
from interlock.runtime.monitor.gate.replies import nothing
from interlock.runtime.monitor.gate.requests import Request, RequestReader, clipped, violation
from interlock.runtime.monitor.order.signs import DONE, Wish
from interlock.runtime.monitor.referee import asides
from interlock.runtime.monitor.referee.injector import Injector
from interlock.runtime.monitor.referee.mediator import Mediator
from interlock.runtime.monitor.referee.seats import Seat
from interlock.runtime.monitor.referee.waiting import Waiting, WaitingCalls
from interlock.runtime.monitor.state import findings
from interlock.runtime.monitor.state.journal import Answer, Journal
from interlock.runtime.monitor.state.waits import Wait
from interlock.runtime.monitor.state.world import World
from interlock.runtime.operations import OPERATIONS, Mode
from interlock.runtime.recording import END, RUNNING, WAITING, Decision, Record
from interlock.semantics import UnsupportedError

_MOST_IDLE_ROUNDS = 100
"""Agents that spin, and change variables as they do, could wake each other for ever."""
_OK = Answer({"status": "ok"})


class Referee:
    """Of the `settings` it reads `tools`, the names that have a function, and `initial`, which gives
    variables that could start with several values one of them. Raises `FindingError` if no run can start.
    """

    def __init__(
        self, protocol: Protocol, mode: Mode | str = Mode.ORDER, settings: Mapping[str, Any] | None = None
    ) -> None:
        self.protocol, self.mode, self.settings = protocol, Mode(mode), dict(settings or {})
        self.tools = frozenset[str](self.settings.get("tools", ()))
        strict = self.mode in (Mode.ORDER, Mode.MEDIATED)
        nodes = (node for role in protocol.roles for step in role.steps.values() for node in step.nodes)
        if strict and (call := next((node for node in nodes if isinstance(node, steps.Transfer)), None)):
            raise FindingError(findings.unsupported("procedures", call.site))
        self._journal = Journal(protocol.topology.contracts)
        self.contracts = self._journal.contracts
        self.world = World(protocol, self.settings.get("initial", {}), self._journal, strict=strict)
        self.checkpoint = Checkpoint(protocol)
        self._gate = Gate(self.world, self.mode, self.tools, self.checkpoint)
        self._reader = RequestReader(protocol)
        self.injector = Injector(self.world, self.settings) if "faults" in self.settings else None
        self._seats = {agent: Seat() for agent in protocol.agents}
        mediated = protocol.agents if self.mode is Mode.MEDIATED else ()
        self._mediators = {agent: Mediator(self.world, agent, self.tools) for agent in mediated}
        self._mediating: deque[str] = deque()
        self._lobby = WaitingCalls(self.world, self.is_active, self._gate.effects.is_running)
        self._waiting = self._lobby.waiting
        self._running: dict[int, tuple[Call, Answer]] = {}
        """The tools that have not replied, by the step of their start."""
        self._tally: Counter[Decision] = Counter()
        self.outcome: Outcome | None = None
        self.answers: list[tuple[str, Reply]] = []
        """The calls that the last input ended: whose, and with what reply."""

    @property
    def findings(self) -> list[Finding]:
        return self._journal.findings

    def apply(self, call: Call) -> list[Record]:
        """The input's own record, then those that it causes. Once the run has ended there are none."""
        self.answers = []
        if self.outcome:
            self._after_the_end(call)
        elif call.operation in tuple(Happening):
            self._befall(call)
        else:
            self._take(call)
        if not self.outcome:
            self._settle()
        records = self._journal.take()
        self.checkpoint.see(records)
        return records

    def interruptions(self) -> list[Call]:
        """The inputs that close each wait and each running tool, for a run whose process has died."""
        if self.outcome:
            return []
        unknown = {"outcome": ToolOutcome.TIMEOUT.value, "message": "the monitor stopped while the tool ran"}
        reason = {"interrupted": True}
        pending = (agent for agent, seat in self._seats.items() if seat.call)
        return [
            *self.checkpoint.interruptions(),
            *(Call(agent, Happening.EXPIRE.value, reason) for agent in pending if agent in self._waiting),
            *(
                Call(call.agent, Happening.TOOL_REPLY.value, {"step": step, **unknown, **reason})
                for step, (call, _) in self._running.items()
            ),
        ]

    def is_waiting(self, agent: str) -> bool:
        return agent in self._waiting

    def is_in_a_call(self, agent: str) -> bool:
        return self._seats[agent].call is not None

    def is_under_review(self, agent: str) -> bool:
        return agent in self.checkpoint.reviews

    def answered(self, agent: str, call_id: str | None) -> Call | None:
        """The call that has taken effect under an id."""
        answered = self._seats[agent].answered if agent in self._seats else {}
        return answered[call_id][0] if call_id in answered else None

    def wanted_tool(self, agent: str) -> str | None:
        """The tool to which the `arguments` of a mediated agent's next call will go."""
        return self._mediators[agent].wanted_tool if self._mediators else None

    def can_give_up(self, agent: str) -> bool:
        """Whether the agent is in a wait that nothing but time may ever end."""
        waiting = self._waiting.get(agent)
        return bool(waiting and waiting.wait.is_patient and waiting.request.name != Act.AWAIT_EFFECTS)

    def is_done(self, agent: str) -> bool:
        return self._seats[agent].is_done

    def took_effect(self, agent: str) -> bool:
        """False if the agent's last call was rejected, or gave up waiting and did nothing."""
        return self._seats[agent].took_effect

    def is_active(self, agent: str) -> bool:
        return not (self.outcome or self._seats[agent].is_done or agent in self.world.left)

    def options(self, agent: str, *, optional: bool = False) -> list[advice.Option]:
        """What the protocol lets an agent do next; nothing where the monitor cannot follow it."""
        with suppress(UnsupportedError):
            if self.is_active(agent):
                return advice.options(self.world.order.judge(agent), optional=optional)
        return []

    def _take(self, call: Call) -> None:
        seat = self._seats.get(call.agent)
        if seat is None or seat.call:
            why = f"{call.agent} is in another call" if seat else f"there is no agent {clipped(call.agent)}"
            reply = RejectionError("bad_call", why).reply
            self._journal.write(call, Answer(reply, objection=why), Decision.REJECTED, derived=False)
            self.answers.append((call.agent, reply))
            return
        seat.call, seat.step = call, self._journal.next_step
        self._begin(call)

    def _begin(self, call: Call) -> None:
        """The agent's own call, or one that is made for it."""
        try:
            if call.misfit:
                raise RejectionError("bad_call", call.misfit["message"], tool=call.misfit["tool"])
            repeat = self._seats[call.agent].repeated(call)
            if self.injector and not repeat and (failure := self.injector.failure(call)):
                self._answer(call, failure, is_void=True)
            elif answer := repeat or self._aside(call):
                self._answer(call, answer)
            elif call.operation == "next_task":
                self._mediators[call.agent].hand_in(call.arguments)
                self._write(call, Answer({"status": WAITING}))
                self._mediating.append(call.agent)
            else:
                self._try(self._reader.read(call))
        except RejectionError as rejection:
            self._reject(call, rejection)
        except HeldError as held:
            self._hold(call, held)

    def _aside(self, call: Call) -> Answer | None:
        """The answer to a call that the protocol has nothing to say about. Checks the form of every call."""
        agent, name, arguments = call.agent, call.operation, call.arguments
        if name not in OPERATIONS or (name == "next_task" and not self._mediators):
            raise RejectionError("bad_call", f"there is no operation {clipped(name)} in the mode {self.mode}")
        if problem := OPERATIONS[name].problem(arguments):
            raise RejectionError("bad_call", problem)
        if name == "legal_actions":
            return Answer(asides.legal_actions(self.world, agent, self.options(agent)))
        if answer := asides.answer_to(call, self.world):
            return answer
        if name in (DONE, "next_task") and self._seats[agent].is_done:
            return Answer({"status": "done", "agent": agent})
        if self.outcome:
            raise RejectionError("stopped", "the run has ended")
        if not self.is_active(agent):
            raise RejectionError(
                "stopped", f"{agent} has {'left' if agent in self.world.left else 'finished'}"
            )
        declared = (tool.id for tool in self.protocol.topology.tools)
        if name == Act.CALL_TOOL and (tool := arguments["tool_id"]) in self.tools and tool not in declared:
            return self.checkpoint.clear(call).on(Answer({"status": RUNNING, "tool": tool}), call)
        if self._mediators and name != "next_task" and call is self._seats[agent].call:
            raise violation(f"in the mode mediated the monitor makes such calls, and {agent} calls next_task")
        return None

    def _hold(self, call: Call, held: HeldError) -> None:
        self._waiting.pop(call.agent, None)
        record = self._write(call, Answer({"status": WAITING, "tool": call.arguments["tool_id"]}, held.site))
        self.checkpoint.reviews[call.agent] = Review(call, held.site, record.step)

    def _ruled(self, review: Review, given: Mapping[str, Any]) -> None:
        try:
            with self.checkpoint.ruled(review, given):
                self._begin(review.call)
        except RejectionError as rejection:
            self._reject(review.call, rejection)
            if self.checkpoint.is_cornered(review, self.options(review.call.agent)):
                self._stop(f"{review.call.agent} cannot go on, since {rejection}")

    def _stop(self, reason: str) -> None:
        self._end(RejectionError("stopped", f"the run was stopped: {reason}"), reason)

    def _try(self, request: Request, *, expired: bool = False) -> None:
        agent, earlier = request.agent, self._waiting.get(request.agent)
        try:
            result = self._gate.attempt(request, expired=expired)
        except RejectionError as rejection:
            self._reject(request.call, rejection)
            return
        except HeldError as held:
            self._hold(request.call, held)
            return
        if isinstance(result, Answer):
            self._seats[agent].misses = 0
            self.checkpoint.got_on(agent)
            self._answer(request.call, result)
        elif expired:
            message = "the protocol does not let it give up yet; call it again"
            legal = advice.legal_actions(self.options(agent))
            self._reject(request.call, RejectionError("not_ready", message, legal_actions=legal))
        else:
            waiting = Answer({"status": WAITING}, result.place[1], objection=result.objection)
            step = earlier.step if earlier else self._write(request.call, waiting).step
            self._lobby.enter(Waiting(request, result, step))

    def _reject(self, call: Call, rejection: RejectionError) -> None:
        reply, order = self._seats[call.agent].turned_back(rejection), self.world.order
        step = order.machine.step(order.state, call.agent)
        site = rejection.site or (step.span if step else None)
        answer = Answer(reply, site, objection=str(rejection), policy=rejection.policy)
        self._answer(call, answer, is_rejected=True)

    def _write(self, call: Call, answer: Answer, decision: Decision | None = None) -> Record:
        seat = self._seats[call.agent]
        is_input = call is seat.call and seat.step == self._journal.next_step
        answer = answer if is_input else replace(answer, links=[*answer.links, seat.step])
        decision = decision or (Decision.OBSERVED if answer.objection else Decision.ACCEPTED)
        return self._journal.write(call, answer, decision, derived=not is_input)

    def _answer(
        self, call: Call, answer: Answer, *, is_rejected: bool = False, is_void: bool = False
    ) -> None:
        """A call that `is_void` has done nothing, so a retry with its id is tried afresh."""
        told = self.injector.tamper(call, answer) if self.injector else answer
        agent, seat, reply = call.agent, self._seats[call.agent], told.reply
        self._waiting.pop(agent, None)
        self.checkpoint.reviews.pop(agent, None)
        record = self._write(call, told, Decision.REJECTED if is_rejected else None)
        if reply["status"] == RUNNING:
            self._running[record.step] = call, answer
            if call.operation == Act.ISSUE:
                self._answer(call, replace(answer, reply={**reply, "status": "issued"}, links=[record.step]))
            return
        self._tally[record.decision] += 1
        if reply["status"] == "done" and not seat.is_done:
            seat.is_done = True
            self._lobby.suspect_all()
        if call is not seat.call:
            self._mediators[agent].hear(call, reply)
            self._mediating.append(agent)
            return
        seat.took_effect = not (is_rejected or is_void)
        if call.call_id is not None and seat.took_effect:
            seat.answered.setdefault(call.call_id, (call, reply, record.step))
        seat.call = None
        self.answers.append((agent, reply))

    def _befall(self, call: Call) -> None:
        agent, reason = call.agent, str(call.arguments.get("reason", ""))
        start = call.arguments.get("step")
        waiting = self._waiting.get(agent) if call.operation == Happening.EXPIRE else None
        links = [waiting.step] if waiting else [start] if isinstance(start, int) else []
        if call.operation == Happening.LEAVE and agent in self._seats and self.is_active(agent):
            self.world.left[agent] = reason
            if not self.checkpoint.is_blocked(agent):
                self._report(findings.kept_locks(self.world, agent, "dies"))
            self._lobby.suspect_all()
        self._journal.write(call, replace(_OK, links=links), Decision.ACCEPTED, derived=False)
        if call.operation == Happening.STOP:
            self._stop(reason)
        elif agent in self.world.left and self.checkpoint.is_blocked(agent):
            self._stop(f"{agent} gave up, since a policy had blocked its call")
        elif call.operation == Happening.POLICY and self.is_under_review(agent):
            self._ruled(self.checkpoint.reviews[agent], call.arguments)
        elif call.operation == Happening.TOOL_REPLY and isinstance(start, int) and start in self._running:
            self._tool_replied(start, call.arguments)
        elif (
            waiting
            and waiting.request.name == Act.RECEIVE_OR_TIMEOUT
            and not call.arguments.get("interrupted")
        ):
            self._try(waiting.request, expired=True)
        elif waiting:
            self._time_out(waiting)
        elif agent in self.world.left and (agent in self._waiting or self.is_under_review(agent)):
            self._dismiss(agent, RejectionError("stopped", f"{agent} has left"))

        is_due = call.operation == Happening.EXPIRE or call.arguments.get("interrupted")
        if is_due and agent in self._mediating and (task := self._seats[agent].call):
            self._mediating.remove(agent)
            self._answer(task, Answer({"status": "timeout"}), is_void=True)

    def _time_out(self, waiting: Waiting) -> None:
        agent = waiting.request.agent
        call = self._seats[agent].call
        assert call
        reply = nothing(waiting.request, "timeout") if call is waiting.request.call else {"status": "timeout"}
        self._answer(call, Answer(reply, waiting.wait.place[1], [waiting.step]), is_void=True)

    def _tool_replied(self, start: int, given: Mapping[str, Any]) -> None:
        (call, begun), effects = self._running.pop(start), self._gate.effects
        outcome = next((each for each in ToolOutcome if each == given.get("outcome")), ToolOutcome.FAILED)
        may_time_out = call.operation == Act.CALL_TOOL and call.agent in effects.calling
        reply: Reply = {**begun.reply, "status": "timeout", "message": given.get("message", "")}
        if outcome is ToolOutcome.OK:
            reply = {**begun.reply, "status": "ok", "value": given.get("value")}
        elif outcome is ToolOutcome.FAILED and not may_time_out:
            reply |= {"status": "error", "error": "tool_failed"}
        self._lobby.suspect_all()
        if call.operation == Act.ISSUE:
            effects.reply(start, reply, self._journal.steps)
            return
        replied = self._journal.steps
        links = self._gate.finish_call(call.agent, outcome) if may_time_out else []
        self._answer(call, replace(begun, reply=reply, links=[start, replied, *links]))

    def _settle(self) -> None:
        """Tries the calls that may have become possible, until nothing moves."""
        world, idle_rounds = self.world, 0
        while True:
            self._gate.effects.complete()
            changed, world.changed, steps_before = world.changed, 0, self._journal.steps
            if changed and idle_rounds < _MOST_IDLE_ROUNDS:
                for agent, waiting in list(self._waiting.items()):
                    if waiting.wait.may_be_over(changed, world.floor):
                        self._retry(agent, waiting)
                idle_rounds += self._journal.steps == steps_before
            elif self._mediating:
                self._mediate(self._mediating.popleft())
            else:
                break
        self._let_a_sender_go()
        self._look_for_an_end()

    def _let_a_sender_go(self) -> None:
        """One that is held back at a queue's bound times out at once if nobody is left to make room."""
        held = [
            self._waiting[agent]
            for agent, each in self._mediators.items()
            if each.is_held_back and agent in self._waiting
        ]
        waits = (self._waiting.get(agent) for agent in self._seats if self.is_active(agent))
        if (
            held
            and not self._running
            and all(each and each.request.name != Act.RECEIVE_OR_TIMEOUT for each in waits)
        ):
            self._time_out(held[0])

    def _retry(self, agent: str, waiting: Waiting) -> None:
        if waiting.request.name == "next_task":
            del self._waiting[agent]
            self._mediating.append(agent)
        else:
            self._try(waiting.request)

    def _mediate(self, agent: str) -> None:
        seat = self._seats[agent]
        assert seat.call
        if agent in self.world.left:
            return self._dismiss(agent, RejectionError("stopped", f"{agent} has left"))
        try:
            following = self._mediators[agent].proceed()
        except UnsupportedError as error:
            finding = findings.unsupported(error.text, error.span or self.protocol.algorithm.header)
            self._report([finding])
            return self._reject(seat.call, RejectionError(finding.code.value, finding.message))
        if isinstance(following, Call):
            return self._begin(following)
        if isinstance(following, Wait):
            return self._lobby.enter(Waiting(Request(seat.call, Wish("next_task")), following, seat.step))
        status = following["status"]
        return self._answer(
            seat.call, Answer(following), is_rejected=status == "error", is_void=status == "timeout"
        )

    def _look_for_an_end(self) -> None:
        at_rest = (not self.is_active(agent) or self._lobby.is_resting(agent) for agent in self._seats)
        if stuck := self._lobby.deadlocked():
            finding = findings.deadlock(self.world, stuck)
            # The detail of a wait on a condition has the values in it, which are not for every agent.
            is_private = any(wait.reads for wait in stuck.values())
            told = finding.message if is_private else findings.in_one_line(finding)
            self._end(RejectionError("deadlock", told), "the run deadlocked", [finding])
        elif not self._running and all(at_rest):
            found = [] if self.world.left else list(findings.at_the_end(self.world, list(self._waiting)))
            self._end(
                RejectionError("stopped", "the other agents have finished, and no work is left"), None, found
            )

    def _end(self, farewell: RejectionError, reason: str | None, found: Iterable[Finding] = ()) -> None:
        """With no `reason`, the run has come to its own end."""
        resting = [] if reason is not None else list(self._waiting)
        unfinished = {
            agent: self.world.left.get(agent, reason or "")
            for agent, seat in self._seats.items()
            if not seat.is_done and agent not in resting
        }
        accepted, rejected, observed = (
            self._tally[each] for each in (Decision.ACCEPTED, Decision.REJECTED, Decision.OBSERVED)
        )
        for agent in [agent for agent, seat in self._seats.items() if seat.call]:
            self._dismiss(agent, farewell)
        self._report(found)
        if self.contracts:
            self.contracts.close(is_finished=not unfinished)
        is_violated = any(each.severity is Severity.ERROR for each in self.findings)
        ending = Ending.VIOLATED if is_violated else Ending.STOPPED if unfinished else Ending.FINISHED
        reply = {"status": ending.value, **({"unfinished": unfinished} if unfinished else {})}
        last = self._journal.write(Call("", END), Answer(reply), Decision.ACCEPTED, derived=True)
        self.outcome = Outcome(
            ending, tuple(self.findings), unfinished, accepted, rejected, observed, last.verdicts
        )

    def _dismiss(self, agent: str, farewell: RejectionError) -> None:
        call, waiting = self._seats[agent].call, self._waiting.get(agent)
        assert call
        self._answer(call, Answer(farewell.reply, waiting.wait.place[1] if waiting else None), is_void=True)

    def _after_the_end(self, call: Call) -> None:
        if call.agent in self._seats and call.operation not in tuple(Happening):
            assert self.outcome
            try:
                answer = self._seats[call.agent].repeated(call)
                if not answer and call.operation in (DONE, "next_task", "get_content"):
                    answer = self._aside(call)
                reply = answer.reply if answer else RejectionError("stopped", "the run has ended").reply
            except RejectionError as rejection:
                reply = rejection.reply
            self.answers.append((call.agent, reply))

    def _report(self, found: Iterable[Finding]) -> None:
        for finding in found:
            self._journal.report(finding)
