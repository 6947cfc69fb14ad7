"""The monitor's core. It has no clock and does no I/O: its records are a function of its inputs."""

from collections.abc import Mapping
from typing import Any

from interlock.core import Finding, FindingError
from interlock.protocol import Protocol, steps
from interlock.protocol.acts import Act
from interlock.runtime.monitor.calls import Call, Happening, Reply, RunResult
from interlock.runtime.monitor.gate import advice
from interlock.runtime.monitor.gate.gate import Gate
from interlock.runtime.monitor.referee.dispatch import Dispatcher
from interlock.runtime.monitor.referee.endings import Endings
from interlock.runtime.monitor.referee.happenings import Happenings
from interlock.runtime.monitor.referee.injector import Injector
from interlock.runtime.monitor.referee.mediator import Mediator
from interlock.runtime.monitor.referee.open_calls import OpenCalls
from interlock.runtime.monitor.state import findings
from interlock.runtime.monitor.state.journal import Journal
from interlock.runtime.monitor.state.world import World
from interlock.runtime.operations import Mode
from interlock.runtime.recording import Record

_MOST_IDLE_ROUNDS = 100
"""Agents that spin, and change variables as they do, could wake each other for ever."""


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
        journal = Journal(protocol.topology.contracts)
        self.world = world = World(protocol, self.settings.get("initial", {}), journal, strict=strict)
        self._gate = gate = Gate(world, self.mode, self.tools)
        self.checkpoint, self.contracts = gate.checkpoint, journal.contracts
        self.injector = Injector(world, self.settings) if "faults" in self.settings else None
        mediated = protocol.agents if self.mode is Mode.MEDIATED else ()
        mediators = {agent: Mediator(world, agent, self.tools) for agent in mediated}
        self._open = OpenCalls(world, gate, mediators, self.injector)
        self._endings = Endings(world, self._open)
        self._dispatcher = Dispatcher(world, gate, self._open, self._endings, self.injector)
        self._happenings = Happenings(world, gate, self._open, self._endings, self._dispatcher)

    @property
    def outcome(self) -> RunResult | None:
        """None until the run has ended."""
        return self._endings.outcome

    @property
    def findings(self) -> list[Finding]:
        return self.world.journal.findings

    @property
    def answers(self) -> list[tuple[str, Reply]]:
        """The calls that the last input ended: whose, and with what reply."""
        return self._open.answers

    def apply(self, call: Call) -> list[Record]:
        """The input's own record, then those that it causes. Once the run has ended there are none."""
        self._open.answers = []
        if self.outcome:
            self._dispatcher.take_after_the_end(call)
        elif call.operation in tuple(Happening):
            self._happenings.take(call)
        else:
            self._dispatcher.take(call)
        if not self.outcome:
            self._settle()
        records = self.world.journal.take()
        self.checkpoint.see(records)
        return records

    def is_waiting(self, agent: str) -> bool:
        return agent in self._open.waiting

    def is_in_a_call(self, agent: str) -> bool:
        return self._open.seats[agent].call is not None

    def is_under_review(self, agent: str) -> bool:
        return agent in self.checkpoint.reviews

    def answered(self, agent: str, call_id: str | None) -> Call | None:
        """The call that has taken effect under an id."""
        answered = self._open.seats[agent].answered if agent in self._open.seats else {}
        return answered[call_id][0] if call_id in answered else None

    def wanted_tool(self, agent: str) -> str | None:
        """The tool to which the `arguments` of a mediated agent's next call will go."""
        return self._open.mediators[agent].wanted_tool if self._open.mediators else None

    def can_give_up(self, agent: str) -> bool:
        """Whether the agent is in a wait that nothing but time may ever end."""
        waiting = self._open.waiting.get(agent)
        return bool(waiting and waiting.wait.is_patient and waiting.request.name != Act.AWAIT_EFFECTS)

    def is_done(self, agent: str) -> bool:
        return self._open.seats[agent].is_done

    def took_effect(self, agent: str) -> bool:
        """False if the agent's last call was rejected, or gave up waiting and did nothing."""
        return self._open.seats[agent].took_effect

    def is_active(self, agent: str) -> bool:
        return self._open.is_active(agent)

    def options(self, agent: str, *, optional: bool = False) -> list[advice.Option]:
        return self._dispatcher.options(agent, optional=optional)

    def interruptions(self) -> list[Call]:
        return [] if self.outcome else self._happenings.interruptions()

    def _settle(self) -> None:
        """Tries the calls that may have become possible, until nothing moves."""
        world, idle_rounds = self.world, 0
        while True:
            self._gate.effects.complete()
            changed, world.changed, steps_before = world.changed, 0, self.world.journal.steps
            if changed and idle_rounds < _MOST_IDLE_ROUNDS:
                for agent, waiting in list(self._open.waiting.items()):
                    if waiting.wait.may_be_over(changed, world.floor):
                        self._dispatcher.retry(agent, waiting)
                idle_rounds += self.world.journal.steps == steps_before
            elif self._open.mediating:
                self._dispatcher.mediate(self._open.mediating.popleft())
            else:
                break
        self._let_a_sender_go()
        self._endings.look_for_one()

    def _let_a_sender_go(self) -> None:
        """One that is held back at a queue's bound times out at once if nobody is left to make room."""
        held = [
            self._open.waiting[agent]
            for agent, each in self._open.mediators.items()
            if each.is_held_back and agent in self._open.waiting
        ]
        waits = (self._open.waiting.get(agent) for agent in self._open.seats if self._open.is_active(agent))
        if (
            held
            and not self._open.running
            and all(each and each.request.name != Act.RECEIVE_OR_TIMEOUT for each in waits)
        ):
            self._open.time_out(held[0])
