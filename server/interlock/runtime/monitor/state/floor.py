"""What the agents really share, in every mode: locks, counters, queues, stores and tools.

Each call is run as a step of one macro by the semantics that the check used. So the guards against the
hazards are the check's own assertions, and `check` can tell the story of whatever goes wrong.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from interlock.check.hazards import hazard
from interlock.check.replay import Transition
from interlock.core import Finding, Span
from interlock.pluscal import tree
from interlock.pluscal.expressions import Name
from interlock.protocol import Protocol, steps
from interlock.protocol.acts import Act, Target
from interlock.protocol.completions import completion_graph
from interlock.protocol.findings import Findings
from interlock.protocol.macros import Expander
from interlock.protocol.standard import DONE, FREE, Op
from interlock.protocol.step_builder import StepBuilder
from interlock.protocol.steps import Node, StepGraph
from interlock.protocol.vocabulary import Vocabulary
from interlock.runtime.monitor.order.history import History
from interlock.runtime.monitor.order.menu import applied
from interlock.semantics import Attempt, Fault, Machine, Move, State, Value
from interlock.semantics.evaluator import Scope
from interlock.semantics.layout import Slot, View
from interlock.semantics.moves import Stepper
from interlock.semantics.operators import updated
from interlock.semantics.records import members
from interlock.topology import Channel, Resource, ResourceKind, Tool

_GIVEN, _OUT = "_given", "_out"
"""The variables that hold a call's value and take its answer. No user's name begins so."""

Place = tuple[str, Span]
"""The label and the statement at which a call is shown."""


class _FloorMachine(Machine):
    def __init__(self, protocol: Protocol) -> None:
        super().__init__(protocol)
        self.waits: dict[str, StepGraph] = {}
        """For an explanation: the step that each blocked call amounts to."""

    def add(self, slot: Slot) -> int:
        layout = self.layout
        layout.slots.append(slot)
        for names in (layout.globals, *layout.visible.values()):
            names[slot.name] = len(layout.slots) - 1
        return len(layout.slots) - 1

    def step(self, state: View, agent: str) -> StepGraph | None:
        return self.waits.get(agent) or super().step(state, agent)

    def completions(self, state: View, agent: str) -> list[Move]:
        return []


class _Unguarded(Stepper):
    def _onward(self, node: Node, scope: Scope, agent: str) -> Iterator[tuple[Node, Scope]]:
        if isinstance(node, steps.Assertion):
            yield node.next, scope
        elif isinstance(node, steps.Operation) and node.op is Op.RELEASE_LOCK:
            yield node.next, scope._replace(written={**scope.written, self.layout.of(node.target): FREE})
        else:
            yield from super()._onward(node, scope, agent)

    def _off_topology(self, move: Move, state: View) -> Fault | None:
        return None


class _Guarded(Stepper):
    def _off_topology(self, move: Move, state: View) -> Fault | None:
        """The call was held to the topology already, or the mode lets it leave it."""
        return None


class Floor:
    def __init__(self, protocol: Protocol, start: State) -> None:
        self.machine = machine = _FloorMachine(protocol)
        self.width = len(start)
        """The slots below this are the protocol's own."""
        self._given = machine.add(Slot(_GIVEN))
        machine.add(Slot(_OUT))
        self.state = self._start = (*start, "", "")
        self._moves: list[Attempt] = []
        self._guarded, self._unguarded = _Guarded(machine.evaluator), _Unguarded(machine.evaluator)
        self._vocabulary = Vocabulary(protocol.topology, protocol.algorithm)
        self._builder = StepBuilder(self._vocabulary, protocol.module, Findings())
        self._graphs: dict[tuple[Op | Act, str, Place], StepGraph] = {}

    def improvise(self, target: Channel | Resource) -> None:
        """Makes a channel or lock that the topology does not have, unless it was made before."""
        if target.variable in self.machine.layout.globals:
            return
        self.machine.add(Slot(target.variable, target=target))
        empty = () if isinstance(target, Channel) else FREE
        self.state, self._start = (*self.state, empty), (*self._start, empty)

    def slot(self, target: Target) -> int:
        return self.machine.layout.of(target)

    def value(self, target: Target) -> Value:
        return self.state[self.slot(target)]

    def is_available(self, target: Target) -> bool:
        is_lock = isinstance(target, Resource) and target.kind is ResourceKind.LOCK
        value = self.value(target)
        return value == FREE if is_lock else value > 0 if isinstance(value, int) else bool(value)

    def held_by(self, agent: str) -> list[Resource]:
        return [lock for lock in self.machine.protocol.topology.locks if self.value(lock) == agent]

    def attempts(self, agent: str, graph: StepGraph, given: Value | None, *, guarded: bool) -> list[Attempt]:
        """Unguarded, a hazard or a foreign release goes through."""
        state = self.state if given is None else applied(self.state, {self._given: given})
        return (self._guarded if guarded else self._unguarded).attempts(state, agent, graph)

    def make(self, move: Attempt) -> None:
        self._moves.append(move)
        self.state = move.after(self.state)

    def graph(self, macro: Op | Act, target: Target | None, place: Place) -> StepGraph:
        """A step that is just one macro."""
        if (key := (macro, target.variable if target else "", place)) not in self._graphs:
            label, site = place
            names = {"value": _GIVEN, "key": _GIVEN, "message": _GIVEN, macro.noun: key[1]}
            operands = {Op.SEND: ("message",), Op.RECEIVE: ("variable",)}
            parameters = (
                macro.parameters if isinstance(macro, Act) else (macro.noun, *operands.get(macro, ()))
            )
            arguments = tuple(Name(site, names.get(each, _OUT)) for each in parameters)
            call = tree.MacroCall(site, Name(site, macro.value), arguments)
            builder = self._builder
            builder.standard = Expander(self._vocabulary.standard, Findings())  # Its budget is for one text.
            builder.targets = {target.variable: target} if target else {}
            body = (tree.Label(site, label), call, tree.Goto(site, Name(site, label)))
            self._graphs[key] = builder.build(body, site)[label]
        return self._graphs[key]

    def pending(self, tool: Tool) -> frozenset[Value]:
        return members(self.value(tool), "pending")

    def completion(self, agent: str, tool: Tool, entry: Value, site: Span, *, stays: bool) -> Attempt | None:
        """The move in which a pending effect completes. Its entry `stays` if it also stands for a repeat."""
        graph: StepGraph = completion_graph(tool, DONE, site)
        own = self.machine.protocol.role_of[agent].steps.values()
        issues = (
            each for step in own for each in step.actions if each.act is Act.ISSUE and each.target is tool
        )
        # A story tells a completion by the entry that goes, and shows it at the agent's `issue`.
        if stays or not any(issues):
            graph = StepGraph(tool.id, site, graph.start, "", graph.bookkeeping)
        slot, pending = self.slot(tool), self.pending(tool)
        for move in self._guarded.attempts(self.state, agent, graph):
            if isinstance(move, Move) and pending - members(record := move.written[slot], "pending") == {
                entry
            }:
                return replace(
                    move, written={slot: updated(record, ["pending"], lambda _: pending) if stays else record}
                )
        return None

    def finish(self, agent: str, place: Place) -> None:
        end = steps.Jump(DONE)
        self.make(Move(agent, StepGraph(*place, end, ""), (end,), {self.machine.layout.pc[agent]: DONE}))

    def history(self, left: Mapping[str, str], waits: Mapping[str, StepGraph] | None = None) -> History:
        self.machine.waits = {}
        history = History(self.machine, self._start, self._moves, left)
        self.machine.waits = dict(waits or {})
        return history

    def explain(self, fault: Fault, left: Mapping[str, str]) -> Finding:
        history = self.history(left)
        history.add(Transition(fault, history.end, fault.after(history.end)))
        return replace(hazard(history, fault), trace=replace(history.trace(), fatal=len(history.steps)))
