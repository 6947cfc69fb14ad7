"""Finds out who did what between two states."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

from interlock.core import Code
from interlock.protocol import steps
from interlock.protocol.model import written_label
from interlock.protocol.standard import FREE, Op
from interlock.protocol.steps import Node, StepGraph
from interlock.semantics import (
    Attempt,
    Blocked,
    Counterexample,
    Fault,
    Machine,
    Move,
    State,
    UnsupportedError,
)
from interlock.semantics.values import label_of
from interlock.topology import Channel

_MOST_PATHS = 2000


@dataclass(frozen=True, slots=True)
class Transition:
    attempt: Attempt
    before: State
    after: State


class ReplayError(Exception):
    """No agent has a move that leads from one state to the next."""


def replay(machine: Machine, states: tuple[State, ...]) -> list[Transition]:
    return [Transition(_move(machine, before, after), before, after) for before, after in pairwise(states)]


def _move(machine: Machine, before: State, after: State) -> Attempt:
    places = machine.layout.pc
    moved = [agent for agent, slot in places.items() if before[slot] != after[slot]]
    for agent in moved or places:
        try:
            moves = (each for each in machine.attempts(before, agent) if isinstance(each, Move))
            found = next((move for move in moves if move.after(before) == after), None)
        except UnsupportedError:
            found = next(_likely_moves(machine, agent, before, after), None)
        if found:
            return found
    raise ReplayError


def final_fault(machine: Machine, counterexample: Counterexample) -> Fault | None:
    """The step from the last state in which the fault happens."""
    state, code, place = counterexample.states[-1], counterexample.code, counterexample.span
    faults: list[Fault] = []
    for agent in [counterexample.agent] if counterexample.agent else machine.protocol.agents:
        try:
            faults += (
                each
                for each in machine.attempts(state, agent)
                if isinstance(each, Fault) and each.code is code
            )
        except UnsupportedError:
            faults += _likely_faults(machine, agent, counterexample)
    return min(faults, key=lambda fault: place is not None and fault.span.line != place.line, default=None)


def blocked_attempts(machine: Machine, state: State, agent: str) -> list[Attempt]:
    try:
        return [attempt for attempt in machine.attempts(state, agent) if isinstance(attempt, Blocked)]
    except UnsupportedError:
        return list(_likely_waits(machine, agent, state))


# Where a step uses something that only TLC can evaluate, its conditions are unknown. What it did to
# the state still tells which path it took, up to paths that have the same effect.


def _paths(step: StepGraph | None) -> Iterator[tuple[StepGraph, tuple[Node, ...]]]:
    def every(start: Node) -> Iterator[tuple[Node, ...]]:
        pending: list[tuple[Node, ...]] = [(start,)]
        while pending:
            path = pending.pop()
            following = steps.successors(path[-1])
            pending += ((*path, node) for node in reversed(following))
            if not following:
                yield path

    return ((step, path) for path in islice(every(step.start), _MOST_PATHS)) if step else iter(())


def _likely_moves(machine: Machine, agent: str, before: State, after: State) -> Iterator[Move]:
    layout = machine.layout
    written = {slot: new for slot, (old, new) in enumerate(zip(before, after, strict=True)) if old != new}
    for step, path in _paths(machine.step(before, agent)):
        end = path[-1]
        assigned = {layout.visible[agent][name] for node in path for name in steps.changed_by(node)}
        operations = (node for node in path if isinstance(node, steps.Operation))
        if isinstance(end, steps.Jump):
            fits = end.label == after[layout.pc[agent]] and written.keys() <= assigned | {layout.pc[agent]}
        else:
            fits = layout.pc[agent] in written
        if fits and all(_could_do(machine, operation, before, after) for operation in operations):
            yield Move(agent, step, path, written)


def _could_do(machine: Machine, operation: steps.Operation, before: State, after: State) -> bool:
    if isinstance(channel := operation.target, Channel):
        old, new = machine.queue(before, channel), machine.queue(after, channel)
        if operation.op is Op.RECEIVE:
            return len(new) < len(old)
        label = operation.argument and written_label(operation.argument)
        return len(new) > len(old) and (not label or label.value == label_of(new[-1]))
    was, now = (state[machine.layout.of(channel)] for state in (before, after))
    is_taken = now < was if isinstance(was, int) and isinstance(now, int) else was == FREE
    return was != now and is_taken == operation.op.can_block


def _likely_faults(machine: Machine, agent: str, counterexample: Counterexample) -> Iterator[Fault]:
    state, code, place = counterexample.states[-1], counterexample.code, counterexample.span
    step = machine.step(state, agent)
    if step is None:
        return
    for node in step.nodes if code is Code.ASSERTION and place else ():
        if isinstance(node, steps.Assertion) and place and node.site.contains(place.before):
            yield Fault(agent, step, (node,), {}, code, node.site)
    for operation in step.operations:
        target, sends = operation.target, operation.op is Op.SEND
        if not isinstance(target, Channel):
            is_foreign = operation.op is Op.RELEASE_LOCK and state[machine.layout.of(target)] != agent
            fits = code is Code.FOREIGN_RELEASE and is_foreign
        elif code is Code.WRONG_ENDPOINT:
            fits = agent not in (target.senders if sends else target.receivers)
        else:
            is_computed = sends and operation.argument is not None and not written_label(operation.argument)
            fits = code is Code.UNDECLARED_LABEL and is_computed
        if fits:
            yield Fault(agent, step, (operation,), {}, code, operation.site, target)


def _likely_waits(machine: Machine, agent: str, state: State) -> Iterator[Blocked]:
    def is_unavailable(node: Node) -> bool:
        if not steps.can_block(node):
            return False
        value = state[machine.layout.of(node.target)]
        return value != FREE if node.op is Op.ACQUIRE_LOCK else not value

    if step := machine.step(state, agent):
        nodes = list(steps.reachable(step.start, is_unavailable))
        guards = [node for node in nodes if isinstance(node, steps.Guard | steps.Bind)]
        yield from (
            Blocked(agent, step, (node,), {}) for node in list(filter(is_unavailable, nodes)) or guards
        )
