"""What an agent can do next: each way through its current step, and how that way ends."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from interlock.core import Code, Span
from interlock.pluscal.expressions import Apply, Expr, Name
from interlock.pluscal.tree import Variable
from interlock.protocol import steps
from interlock.protocol.bookkeeping import SENT_BASIS
from interlock.protocol.standard import FREE, Op
from interlock.protocol.steps import Node, StepGraph
from interlock.semantics import operators
from interlock.semantics.errors import UndefinedError, UnsupportedError
from interlock.semantics.evaluator import Evaluator, Scope
from interlock.semantics.layout import State, View
from interlock.semantics.operators import as_int, as_sequence, as_set
from interlock.semantics.records import entry_for, message_in, messages_in
from interlock.semantics.values import UNSET, Value, label_of, ordered
from interlock.topology import Channel, Resource, ResourceKind

_MOST_NODES = 200_000

_Given = tuple[tuple[steps.Action, Value], ...]


@dataclass(frozen=True, slots=True, eq=False)
class Attempt:
    agent: str
    step: StepGraph
    path: tuple[Node, ...]
    """The nodes passed. The last one is where the attempt ends."""
    written: Mapping[int, Value]
    given: _Given = field(default=(), kw_only=True)
    """The value or key of each act on the path."""

    def after(self, state: State) -> State:
        values = list(state)
        for slot, value in self.written.items():
            values[slot] = value
        return tuple(values)


@dataclass(frozen=True, slots=True, eq=False)
class Move(Attempt):
    """The step runs to its end."""


@dataclass(frozen=True, slots=True, eq=False)
class Blocked(Attempt):
    """The step cannot be taken this way yet."""


@dataclass(frozen=True, slots=True, eq=False)
class Fault(Attempt):
    code: Code
    span: Span
    target: Channel | Resource | None = None
    reason: str = ""
    """Why an expression has no value."""


class Stepper:
    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator = evaluator
        self.layout = evaluator.layout
        self.topology = evaluator.protocol.topology

    def attempts(self, state: View, agent: str, step: StepGraph) -> list[Attempt]:
        """Raises `UnsupportedError`."""
        ended: list[Attempt] = []
        pending: list[tuple[tuple[Node, ...], Scope, _Given]]
        pending = [((step.start,), self.evaluator.scope(state, agent), ())]
        for _ in range(_MOST_NODES):
            if not pending:
                return ended
            path, scope, given = pending.pop()
            node = path[-1]
            if isinstance(node, steps.Jump):
                move = Move(
                    agent, step, path, {**scope.written, self.layout.pc[agent]: node.label}, given=given
                )
                ended.append(self._off_topology(move, state) or move)
                continue
            if isinstance(node, steps.Action) and node.argument:
                # If it has no value, the body fails where it uses it, just as in TLC.
                with suppress(UndefinedError):
                    given += ((node, self.evaluator.value(node.argument, scope)),)
            try:
                onward = list(self._onward(node, scope, agent))
            except UndefinedError as error:
                span = error.span if error.span and node.site.contains(error.span) else node.site
                ended.append(
                    Fault(
                        agent,
                        step,
                        path,
                        scope.written,
                        Code.EVALUATION,
                        span,
                        reason=error.text,
                        given=given,
                    )
                )
                continue
            except UnsupportedError as error:
                error.span = error.span or node.site
                raise
            pending += (((*path, following), inner, given) for following, inner in reversed(onward))
            if not onward:
                ended.append(_stopped(agent, step, path, scope.written, given))
        raise UnsupportedError("a step with this many ways through it", step.span)

    def _onward(self, node: Node, scope: Scope, agent: str) -> Iterator[tuple[Node, Scope]]:
        evaluator = self.evaluator
        match node:
            case steps.Operation():
                if (after := self._operate(node, scope, agent)) is not None:
                    yield node.next, after
            case steps.Action():
                yield node.next, scope
            case steps.Write():
                after = scope
                for target, value in zip(node.targets, node.values, strict=True):
                    after = self._assign(target, value, scope, after)
                yield node.next, after
            case steps.Branch():
                yield node.then if evaluator.holds(node.condition, scope) else node.otherwise, scope
            case steps.Choice():
                yield from ((option, scope) for option in node.options)
            case steps.Guard() if evaluator.allows(node.condition, scope):
                yield node.next, scope
            case steps.Assertion() if evaluator.holds(node.condition, scope):
                yield node.next, scope
            case steps.Bind():
                name = node.variable.name.name
                yield from (
                    (node.next, scope.binding({name: value})) for value in self.values(node.variable, scope)
                )
            case steps.Transfer():
                raise UnsupportedError("procedures")

    def values(self, variable: Variable, scope: Scope) -> list[Value]:
        """What a declaration or a `with` can give its variable."""
        value = self.evaluator.value(variable.value, scope) if variable.value else UNSET
        return ordered(as_set(value)) if variable.chosen else [value]

    def _operate(self, node: steps.Operation, scope: Scope, agent: str) -> Scope | None:
        slot = self.layout.of(node.target)
        old = scope.read(slot)
        match node.op:
            case Op.SEND if node.argument:
                entry = self.evaluator.value(node.argument, scope)
                if self.topology.has_retractions:
                    entry = entry_for(entry, self.evaluator.value(Name(node.site, SENT_BASIS), scope))
                return _written(scope, slot, (*as_sequence(old), entry))
            case Op.RECEIVE if node.argument and (queue := as_sequence(old)):
                message = message_in(queue[0], self.topology)
                return _written(self._assign(node.argument, message, scope, scope), slot, queue[1:])
            case Op.ACQUIRE_LOCK if operators.equal(old, FREE):
                return _written(scope, slot, agent)
            case Op.RELEASE_LOCK if operators.equal(old, agent):
                return _written(scope, slot, FREE)
            case Op.ACQUIRE_COUNTER if as_int(old) > 0:
                return _written(scope, slot, as_int(old) - 1)
            case Op.RELEASE_COUNTER:
                return _written(scope, slot, operators.NOTATION["plus"](old, 1))
        return None

    def _assign(self, target: Expr, value: Expr | Value, reading: Scope, writing: Scope) -> Scope:
        """The two scopes differ within `a := b || b := a`, whose parts all read the values from before."""
        keys: list[Value] = []
        while isinstance(target, Apply):
            target, key = target.arguments
            keys.insert(0, self.evaluator.value(key, reading))
        assert isinstance(target, Name)

        def replacement(old: Value) -> Value:
            if not isinstance(value, Expr):
                return value
            return self.evaluator.value(value, reading.binding({"@": old}))

        slot = reading.variables[target.name]
        old = writing.read(slot) if keys else UNSET
        return _written(writing, slot, operators.updated(old, keys, replacement))

    def _off_topology(self, move: Move, state: View) -> Fault | None:
        """Judged by the step's effect, so that it also covers a channel or lock that is assigned directly."""
        for slot, new in move.written.items():
            if target := self.layout.slots[slot].target:
                change = (messages_in(value, self.topology) for value in (state[slot], new))
                if code := _breach(target, move.agent, *change):
                    site = site_of(target, move.path)
                    return Fault(
                        move.agent, move.step, move.path, move.written, code, site, target, given=move.given
                    )
        return None


def _written(scope: Scope, slot: int, value: Value) -> Scope:
    return Scope(scope.state, {**scope.written, slot: value}, scope.variables, scope.bound)


def _stopped(
    agent: str, step: StepGraph, path: tuple[Node, ...], written: Mapping[int, Value], given: _Given
) -> Attempt:
    match path[-1]:
        case steps.Assertion(site=site, code=code):
            return Fault(agent, step, path, written, code, site, given=given)
        case steps.Operation(op=Op.RELEASE_LOCK, site=site, target=lock):
            return Fault(agent, step, path, written, Code.FOREIGN_RELEASE, site, lock, given=given)
    return Blocked(agent, step, path, written, given=given)


def _breach(target: Channel | Resource, agent: str, old: Value, new: Value) -> Code | None:
    if old == new:
        return None
    if isinstance(target, Resource):
        is_own = target.kind is ResourceKind.COUNTER or old == agent or (old, new) == (FREE, agent)
        return None if is_own else Code.FOREIGN_RELEASE
    if not (isinstance(old, tuple) and isinstance(new, tuple)):
        return Code.EVALUATION
    if not (
        (len(new) >= len(old) and agent in target.senders)
        or (len(new) <= len(old) and agent in target.receivers)
    ):
        return Code.WRONG_ENDPOINT
    return None if all(label_of(message) in target.labels for message in new) else Code.UNDECLARED_LABEL


def site_of(target: Channel | Resource, path: tuple[Node, ...]) -> Span:
    """The statement on a path that changes a channel or resource."""
    changes = (node for node in path if isinstance(node, steps.Operation | steps.Write))
    return next(node.site for node in changes if target.variable in steps.changed_by(node))
