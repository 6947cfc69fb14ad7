"""Keeps the floor and the protocol's state in step, and notes what each change means for the record."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace

from interlock.check.story import shown_values
from interlock.core import Code, Finding, FindingError
from interlock.protocol import Protocol, steps
from interlock.protocol.acts import Target
from interlock.protocol.steps import StepGraph
from interlock.runtime.monitor.order.history import History
from interlock.runtime.monitor.order.order import Order
from interlock.runtime.monitor.order.signs import Run, Sign
from interlock.runtime.monitor.order.touches import mask_of
from interlock.runtime.monitor.state.floor import Floor
from interlock.runtime.monitor.state.journal import Journal
from interlock.runtime.monitor.state.payloads import Payloads
from interlock.runtime.monitor.values import as_option
from interlock.semantics import Attempt, Counterexample, ExpressionError, Machine, Move, State, Value
from interlock.topology import Channel


class World:
    """If it is not `strict`, the floor leads, and the protocol's state follows as well as it can."""

    def __init__(
        self, protocol: Protocol, initial: Mapping[str, str], journal: Journal, *, strict: bool
    ) -> None:
        start = start_of(Machine(protocol), lambda title, values: _named(initial.get(title), values))
        self.protocol, self.journal, self.strict = protocol, journal, strict
        self.floor, self.payloads = Floor(protocol, start), Payloads()
        self.order = Order(protocol, start, initial, self._is_available, atomic=strict)
        self.left: dict[str, str] = {}
        """The agents that died or gave up, each with the reason."""
        self.changed = 0
        """The slots that have changed since the waiting calls were last tried."""
        self._targets: dict[str, Target] = {target.id: target for target in protocol.shared.values()}
        self._published = dict(enumerate(start))
        self._passed: set[object] = set()
        kept = {*protocol.shared, *protocol.records}
        self._variables = {
            slot for name, slot in self.order.machine.layout.globals.items() if name not in kept
        }

    def _is_available(self, sign: Sign) -> bool:
        return self.floor.is_available(self._targets[sign.target])

    def is_full(self, channel_id: str) -> bool:
        """Whether one more message would take a run beyond what was checked."""
        channel = self._targets.get(channel_id)
        if not (
            isinstance(channel, Channel) and (bound := self.protocol.properties.bounds.get(channel.variable))
        ):
            return False
        return len(self.floor.machine.queue(self.floor.state, channel)) >= bound.most

    def moved(self, agent: str, route: Iterable[Run]) -> None:
        """After steps have gone into the protocol's state."""
        written: dict[int, Value] = {}
        for run in route:
            written |= run.attempt.written
            if self.protocol.assigned_directly:
                self._assign(run.attempt)
        changed = mask_of(written)
        self.changed |= changed | 1 << self.order.machine.layout.pc[agent]
        variables = {slot: value for slot, value in written.items() if slot in self._variables}
        self._publish({**variables, **dict(self.order.certain(agent))})
        for watch in self.order.touches.watches:
            if not watch.invariant and watch.slots & changed and watch.formula not in self._passed:
                evaluator = self.order.machine.evaluator
                with suppress(ExpressionError):
                    if not evaluator.holds(watch.formula, evaluator.scope(self.order.state)):
                        self._pass(
                            watch.formula, Counterexample(Code.CHANNEL_BOUND, (), span=watch.formula.span)
                        )

    def _assign(self, move: Attempt) -> None:
        """The monitor makes an assignment to a channel or resource itself, as it does any other."""
        floor = self.floor
        for node in (
            each for each in move.path if isinstance(each, steps.Write) and each not in move.step.bookkeeping
        ):
            targets = [
                self.protocol.shared[name] for name in steps.changed_by(node) if name in self.protocol.shared
            ]
            if written := {floor.slot(target): move.written[floor.slot(target)] for target in targets}:
                before, end = floor.state, steps.Jump(move.step.label)
                graph = StepGraph(move.step.label, move.step.span, node, "")
                self._make(Move(move.agent, graph, (node, end), written))
                for channel in (target for target in targets if isinstance(target, Channel)):
                    old, new = (floor.machine.messages(state, channel) for state in (before, floor.state))
                    self.payloads.rearrange(channel, old, new, self.journal.steps)

    def make(self, move: Attempt, *, impose: bool = False) -> None:
        """Carries out a move on the floor."""
        written = self._make(move)
        if impose or not self.strict:
            self.order.impose(replace(move, written=written))
        for slot in written:
            channel = self.floor.machine.layout.slots[slot].target
            if isinstance(channel, Channel) and channel.id not in self._passed:
                bound = self.protocol.properties.bounds.get(channel.variable)
                if bound and len(self.floor.machine.queue(self.floor.state, channel)) > bound.most:
                    self._pass(channel.id, Counterexample(Code.CHANNEL_BOUND, (), span=bound.span))

    def _make(self, move: Attempt) -> dict[int, Value]:
        floor = self.floor
        floor.make(move)
        self.changed |= mask_of(move.written)
        slots = floor.machine.layout.slots
        written = {
            slot: new for slot, new in move.written.items() if slot < floor.width and not slots[slot].agent
        }
        self._publish(written)
        return written

    def _publish(self, values: Mapping[int, Value]) -> None:
        published = self._published
        if new := {slot: value for slot, value in values.items() if published.get(slot, value) != value}:
            published.update(new)
            self.journal.show(shown_values(self.floor.machine, new))

    def _pass(self, bound: object, fault: Counterexample) -> None:
        self._passed.add(bound)
        self.journal.report(replace(self.floor.history(self.left).explain(fault), notes=(), trace=None))

    def history(self) -> History:
        """The protocol's own steps, if they tell all that has happened; otherwise the calls."""
        is_whole = self.strict and not self.order.claims
        return (self.order if is_whole else self.floor).history(self.left)


def start_of(machine: Machine, pick: Callable[[str, list[Value]], Value]) -> State:
    """`pick` is asked for each variable that could start with several values. Raises `FindingError`."""
    state: State = ()
    for slot in machine.layout.slots:
        try:
            values = machine.initial_values(state)
        except ExpressionError as error:
            message = f"the monitor cannot evaluate the first value of {slot.title}"
            span = error.span or machine.protocol.algorithm.header
            raise FindingError(Finding(Code.EVALUATION, message, span, error.text)) from None
        if not values:
            assert slot.variable
            message = f"no run starts: {slot.title} takes its first value from an empty set"
            raise FindingError(Finding(Code.EVALUATION, message, slot.variable.span))
        state = (*state, pick(slot.title, values) if values[1:] else values[0])
    return state


def _named(option: str | None, values: list[Value]) -> Value:
    return next((value for value in values if as_option(value) == option), values[0])
