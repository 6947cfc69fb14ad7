"""Tells what happened in a step that uses something that only TLC can evaluate.

Its effect on the state, and whatever parts of it we can evaluate, rule out most of its paths.
"""

from collections.abc import Iterator
from itertools import islice, pairwise

from interlock.core import Code
from interlock.pluscal.expressions import Expr, Name
from interlock.protocol import steps
from interlock.protocol.model import written_label
from interlock.protocol.standard import DONE, FREE, Op
from interlock.protocol.steps import Node, StepGraph
from interlock.semantics import Blocked, Counterexample, ExpressionError, Fault, Machine, Move, State, Value
from interlock.semantics.mentions import names_in
from interlock.semantics.values import label_of, truth
from interlock.topology import Channel

_MOST_PATHS = 2000
FALLEN_OFF = "Error"
"""Where an agent stands once it has passed the end of a procedure."""

_Path = tuple[Node, ...]


def likely_move(machine: Machine, agent: str, before: State, after: State) -> Move | None:
    """Where several paths fit, the move leaves out the tests and choices in which they differ."""
    step = machine.step(before, agent)
    if step is None:
        return None
    written = {slot: new for slot, (old, new) in enumerate(zip(before, after, strict=True)) if old != new}
    fitting = [
        path
        for path in islice(_paths(step), _MOST_PATHS)
        if _explains(machine, agent, path, after, set(written))
        and _is_possible(machine, agent, path, before, after)
    ]
    if not fitting:
        return None
    ways = [dict(pairwise(path)) for path in fitting]
    forks = {
        node for node, following in ways[0].items() if any(way.get(node) is not following for way in ways)
    }
    sure = (node for node in fitting[0] if node not in forks or steps.changed_by(node))
    return Move(agent, step, tuple(sure), written)


def _paths(step: StepGraph) -> Iterator[_Path]:
    pending: list[_Path] = [(step.start,)]
    while pending:
        path = pending.pop()
        following = steps.successors(path[-1])
        pending += ((*path, node) for node in reversed(following))
        if not following:
            yield path


def _explains(machine: Machine, agent: str, path: _Path, after: State, changed: set[int]) -> bool:
    """Whether a path ends where the agent did, and assigns all that changed."""
    layout, end = machine.layout, path[-1]
    place = after[layout.pc[agent]]
    assigned = {layout.visible[agent][name] for node in path for name in steps.changed_by(node)}
    if isinstance(end, steps.Jump):
        arrives = end.label == (DONE if place == FALLEN_OFF else place)
    else:
        assert isinstance(end, steps.Transfer)
        arrives = not end.labels or end.labels[0] == place
        own = machine.protocol.role_of[agent].process.variables
        slots = enumerate(layout.slots)
        assigned |= {i for i, slot in slots if slot.agent == agent and slot.variable not in own}
    return arrives and changed <= assigned | {layout.pc[agent]}


def _is_possible(machine: Machine, agent: str, path: _Path, before: State, after: State) -> bool:
    visible = machine.layout.visible[agent]
    # A step assigns a variable only once, so from then on it has its final value.
    written: dict[int, Value] = {}

    def may_be(expr: Expr, wanted: Value) -> bool:
        try:
            scope = machine.evaluator.scope(before, agent)._replace(written=written)
            return machine.evaluator.value(expr, scope) == wanted
        except ExpressionError:
            return True

    for node, following in pairwise(path):
        match node:
            case steps.Operation() if not _could_do(machine, node, before, after):
                return False
            case steps.Branch() if node.then is not node.otherwise:
                if not may_be(node.condition, truth(following is node.then)):
                    return False
            case steps.Guard() if not may_be(node.condition, truth(True)):
                return False
            case steps.Write(targets=(Name(name=name),)) if not may_be(node.values[0], after[visible[name]]):
                return False
        written |= {visible[name]: after[visible[name]] for name in steps.changed_by(node)}
    return True


def _could_do(machine: Machine, operation: steps.Operation, before: State, after: State) -> bool:
    if isinstance(target := operation.target, Channel):
        old, new = machine.messages(before, target), machine.messages(after, target)
        if operation.op is Op.RECEIVE:
            return len(new) < len(old)
        label = operation.argument and written_label(operation.argument)
        return len(new) > len(old) and (not label or label.value == label_of(new[-1]))
    was, now = (state[machine.layout.of(target)] for state in (before, after))
    is_taken = now < was if isinstance(was, int) and isinstance(now, int) else was == FREE
    return was != now and is_taken == operation.op.can_block


def likely_faults(machine: Machine, agent: str, counterexample: Counterexample) -> Iterator[Fault]:
    state, code, place = counterexample.states[-1], counterexample.code, counterexample.span
    step = machine.step(state, agent)
    if step is None:
        return
    for node in step.nodes:
        if isinstance(node, steps.Jump):
            continue
        if isinstance(node, steps.Assertion) and node.code is not Code.ASSERTION:
            if node.code is code and _may_fail(machine, agent, state, node.condition):
                action = next(each for each in step.actions if node in each.body)
                yield Fault(agent, step, (action, node), {}, code, node.site)
        elif code is Code.ASSERTION and not place:
            if any("Assert" in names_in(machine.protocol, expr) for expr in steps.expressions(node)):
                yield Fault(agent, step, (node,), {}, code, node.site)
        elif code is Code.ASSERTION:
            if place and isinstance(node, steps.Assertion) and node.site.contains(place.before):
                yield Fault(agent, step, (node,), {}, code, node.site)
        elif code is Code.EVALUATION:
            if place and node.site.contains(place):
                yield Fault(agent, step, (node,), {}, code, place, reason=counterexample.reason)
        elif isinstance(node, steps.Operation) and _could_break(machine, agent, state, node) is code:
            yield Fault(agent, step, (node,), {}, code, node.site, node.target)


def _may_fail(machine: Machine, agent: str, state: State, condition: Expr) -> bool:
    try:
        return not machine.evaluator.holds(condition, machine.evaluator.scope(state, agent))
    except ExpressionError:
        return True


def _could_break(machine: Machine, agent: str, state: State, operation: steps.Operation) -> Code | None:
    target, sends = operation.target, operation.op is Op.SEND
    if not isinstance(target, Channel):
        is_foreign = operation.op is Op.RELEASE_LOCK and state[machine.layout.of(target)] != agent
        return Code.FOREIGN_RELEASE if is_foreign else None
    if agent not in (target.senders if sends else target.receivers):
        return Code.WRONG_ENDPOINT
    is_computed = sends and operation.argument is not None and not written_label(operation.argument)
    return Code.UNDECLARED_LABEL if is_computed else None


def likely_waits(machine: Machine, agent: str, state: State) -> Iterator[Blocked]:
    def is_unavailable(node: Node) -> bool:
        if not steps.can_block(node):
            return False
        value = state[machine.layout.of(node.target)]
        return value != FREE if node.op is Op.ACQUIRE_LOCK else not value

    def may_block(node: Node) -> bool:
        return isinstance(node, steps.Guard) or (isinstance(node, steps.Bind) and node.variable.chosen)

    if step := machine.step(state, agent):
        nodes = list(steps.reachable(step.start, is_unavailable))
        for node in list(filter(is_unavailable, nodes)) or filter(may_block, nodes):
            yield Blocked(agent, step, (node,), {})
