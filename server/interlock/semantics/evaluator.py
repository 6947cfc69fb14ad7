"""Gives an expression its value in a state."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

from interlock.pluscal.expressions import Apply, Binder, Bound, Call, Expr, Let, Literal, Name
from interlock.protocol import Protocol
from interlock.semantics import operators
from interlock.semantics.errors import ExpressionError, UndefinedError, UnsupportedError
from interlock.semantics.kinds import set_of
from interlock.semantics.layout import Layout, View
from interlock.semantics.membership import combined, has, includes, members_of
from interlock.semantics.mentions import keeps_labels
from interlock.semantics.operators import any_of, as_bool, as_sequence, as_set
from interlock.semantics.values import (
    UNSET,
    Function,
    Value,
    brief,
    function,
    ordered,
    truth,
)

_MOST_ROUNDS = 300_000


class Scope(NamedTuple):
    state: View
    """As it was when the step began."""
    written: Mapping[int, Value]
    """What the step has assigned so far. A definition does not see this, just as in TLC."""
    variables: Mapping[str, int]
    bound: Mapping[str, Value | Deferred]

    def read(self, slot: int) -> Value:
        return self.written[slot] if slot in self.written else self.state[slot]

    def binding(self, names: Mapping[str, Value | Deferred]) -> Scope:
        return Scope(self.state, self.written, self.variables, {**self.bound, **names})

    def matching(self, bounds: Sequence[Bound], values: Sequence[Value]) -> Scope:
        """With each `x`, or each name of a `<<x, y>>`, bound to its part of the values."""
        names: dict[str, Value] = {}
        for bound, value in zip(bounds, values, strict=True):
            parts = as_sequence(value) if bound.unpacks else (value,)
            if len(parts) != len(bound.names):
                raise UndefinedError(f"{brief(value)} does not have {len(bound.names)} parts")
            names.update(zip((name.name for name in bound.names), parts, strict=True))
        return self.binding(names)


_Choice = tuple[Value, Scope]


@dataclass(slots=True)
class Deferred:
    """An argument or a definition: like TLC, we evaluate it only when it is used."""

    body: Expr
    scope: Scope
    parameters: tuple[Name, ...] = ()
    value: Value | None = None


class Evaluator:
    def __init__(self, protocol: Protocol, layout: Layout) -> None:
        self.protocol = protocol
        self.layout = layout
        self.rounds_left = _MOST_ROUNDS

    def scope(self, state: View, agent: str | None = None) -> Scope:
        """The scope of an agent's statements, or of a definition. Work is limited from here on."""
        self.rounds_left = _MOST_ROUNDS
        if agent is None:
            return Scope(state, {}, self.layout.globals, {})
        return Scope(state, {}, self.layout.visible[agent], {"self": agent})

    def holds(self, expr: Expr, scope: Scope) -> bool:
        try:
            return as_bool(self.value(expr, scope))
        except ExpressionError as error:
            error.span = error.span or expr.span
            raise

    def allows(self, guard: Expr, scope: Scope) -> bool:
        """`holds` for an `await`, in which TLC follows every way for it to be true, not just the first."""
        expr, scope = self.resolved(guard, scope)
        match expr:
            case Apply(form="lor", arguments=parts):
                return sum(self.allows(part, scope) for part in parts) > 0
            case Apply(form="land", arguments=parts):
                return all(self.allows(part, scope) for part in parts)
            case Apply(form="implies", arguments=(premise, conclusion)):
                return not self.holds(premise, scope) or self.allows(conclusion, scope)
            case Apply(form="if_then_else" | "case"):
                return self.allows(self._arm(expr, scope), scope)
            case Binder(form="exists", body=body):
                return sum(self.allows(body, inner) for _, inner in self._choices(expr, scope)) > 0
            case Binder(form="forall", body=body):
                return not self._some(expr, scope, lambda inner: not self.allows(body, inner))
        return self.holds(expr, scope)

    def value(self, expr: Expr, scope: Scope) -> Value:
        try:
            match expr:
                case Name():
                    return self._name(expr.name, scope)
                case Literal(value=value):
                    return truth(value) if isinstance(value, bool) else value
                case Apply():
                    return self._apply(expr, scope)
                case Call():
                    return self._call(expr, scope)
                case Binder():
                    return self._binder(expr, scope)
                case Let():
                    return self.value(*self.resolved(expr, scope))
        except ExpressionError as error:
            error.span = error.span or expr.span
            raise
        except RecursionError:
            raise UnsupportedError("recursion this deep", expr.span) from None

    def _name(self, name: str, scope: Scope) -> Value:
        # A definition above the algorithm may give a parameter the name of a variable.
        if name in scope.variables and name not in scope.bound:
            return scope.read(scope.variables[name])
        meaning = self._meaning(name, scope)
        if isinstance(meaning, Deferred):
            if meaning.value is None:
                self._spend()
                meaning.value = self.value(meaning.body, meaning.scope)
            return meaning.value
        if meaning is not None:
            return meaning
        if name == "ProcSet":
            return frozenset(self.protocol.agents)
        return UNSET if name == UNSET.name else self._every_agents(name, scope)

    def _meaning(self, name: str, scope: Scope) -> Value | Deferred | None:
        if name in scope.bound:
            return scope.bound[name]
        if definition := self.protocol.definitions.get(name):
            return Deferred(
                definition.body, Scope(scope.state, {}, self.layout.globals, {}), definition.parameters
            )
        return None

    def _every_agents(self, name: str, scope: Scope) -> Value:
        """`pc`, or a process's variable as the rest of the module sees it."""
        if name in self._by_agent:
            return Function({agent: scope.state[slot] for agent, slot in self._by_agent[name].items()})
        slots = self.layout.by_agent.get(name)
        if slots is None:
            raise UnsupportedError(name)
        if name == "pc" or len(slots) > 1:
            raise UnsupportedError(f"{name} while two processes share a name")
        return scope.state[next(iter(slots.values()))]

    @cached_property
    def _by_agent(self) -> Mapping[str, Mapping[str, int]]:
        """The variables that are functions of the agent, less any that the translator's renaming affects."""
        protocol, layout = self.protocol, self.layout

        def is_kept(name: str) -> bool:
            if name == "pc":
                return keeps_labels(protocol)
            roles = {protocol.role_of[agent] for agent in layout.by_agent[name]}
            return len(roles) == 1 and roles.pop().process.is_set

        return {name: slots for name, slots in layout.by_agent.items() if is_kept(name)}

    def resolved(self, expr: Expr, scope: Scope) -> tuple[Expr, Scope]:
        """The expression that a name, a call or a LET stands for."""
        while True:
            if isinstance(expr, Let):
                bound = dict(scope.bound)
                scope = scope._replace(bound=bound)
                bound |= {d.name.name: Deferred(d.body, scope, d.parameters) for d in expr.definitions}
                expr = expr.body
                continue
            name = expr.operator if isinstance(expr, Call) else expr
            meaning = self._meaning(name.name, scope) if isinstance(name, Name) else None
            if not isinstance(meaning, Deferred):
                return expr, scope
            self._spend()
            if isinstance(expr, Call):
                expr, scope = self._applied(
                    meaning, [Deferred(argument, scope) for argument in expr.arguments]
                )
            elif meaning.parameters:
                return expr, scope
            else:
                expr, scope = meaning.body, meaning.scope

    def _applied(self, operator: Deferred, arguments: list[Value | Deferred]) -> tuple[Expr, Scope]:
        body, scope, parameters = operator.body, operator.scope, operator.parameters
        if not parameters:  # an operator that was passed as an argument
            body, scope = self.resolved(body, scope)
            if isinstance(body, Name) and isinstance(named := self._meaning(body.name, scope), Deferred):
                return self._applied(named, arguments)
            if isinstance(body, Binder) and body.form == "lambda":
                parameters = tuple(bound.names[0] for bound in body.bounds)
                body = body.body
        if len(parameters) != len(arguments):
            raise UnsupportedError("this operator as an argument", body.span)
        return body, scope.binding(
            {p.name: argument for p, argument in zip(parameters, arguments, strict=True)}
        )

    def _call(self, call: Call, scope: Scope) -> Value:
        name, arguments = call.operator.name, call.arguments
        if name in scope.bound or name in self.protocol.definitions:
            expr, inner = self.resolved(call, scope)
            if expr is call and inner is scope:
                raise UndefinedError(f"{name} takes no arguments")
            return self.value(expr, inner)
        if name in operators.NAMED:
            return operators.NAMED[name](*[self.value(argument, scope) for argument in arguments])  # type: ignore[no-any-return]
        if name not in ("SelectSeq", "SortSeq"):
            raise UnsupportedError(name)
        items, test = as_sequence(self.value(arguments[0], scope)), Deferred(arguments[1], scope)
        if name == "SelectSeq":
            return tuple(item for item in items if self.holds(*self._applied(test, [item])))
        # TLC's own insertion sort, since the result of a test that is no strict order depends on it.
        done: list[Value] = []
        for item in items:
            place = len(done)
            while place and self.holds(*self._applied(test, [item, done[place - 1]])):
                self._spend()
                place -= 1
            done.insert(place, item)
        return tuple(done)

    def _apply(self, expr: Apply, scope: Scope) -> Value:
        form, parts = expr.form, expr.arguments
        if form in operators.NOTATION:
            return operators.NOTATION[form](*[self.value(part, scope) for part in parts])  # type: ignore[no-any-return]
        match form:
            case "land":
                return truth(all(self.holds(part, scope) for part in parts))
            case "lor":
                return truth(any(self.holds(part, scope) for part in parts))
            case "implies":
                return truth(not self.holds(parts[0], scope) or self.holds(parts[1], scope))
            case "in" | "notin":
                value = self.value(parts[0], scope)
                return truth(has(members_of(self, parts[1], scope), value) == (form == "in"))
            case "subseteq":
                values = as_set(self.value(parts[0], scope))
                return truth(includes(members_of(self, parts[1], scope), values))
            case "cap" | "setminus":
                result = combined(
                    form, as_set(self.value(parts[0], scope)), members_of(self, parts[1], scope)
                )
                assert isinstance(result, frozenset)
                return result
            case "if_then_else" | "case":
                return self.value(self._arm(expr, scope), scope)
            case "index":
                return self._index(parts[0], scope, self.value(parts[1], scope))
            case "except":
                base, path = self.value(parts[0], scope), as_sequence(self.value(parts[1], scope))
                return operators.updated(
                    base, path, lambda old: self.value(parts[2], scope.binding({"@": old}))
                )
            case "prev_func_val":
                return self._name("@", scope)
        raise UnsupportedError(
            " ".join(expr.span.text.split())[:60] + (" as a whole set" if "set" in form else "")
        )

    def _arm(self, expr: Apply, scope: Scope) -> Expr:
        parts = expr.arguments
        if expr.form == "if_then_else":
            return parts[1] if self.holds(parts[0], scope) else parts[2]
        for condition, result in zip(parts[::2], parts[1::2], strict=True):
            if self.holds(condition, scope):
                return result
        raise UndefinedError("no arm of this CASE applies", expr.span)

    def _index(self, table: Expr, scope: Scope, key: Value) -> Value:
        """A function's definition is applied to the one key, so it may be recursive or infinite."""
        match self.resolved(table, scope):
            case Binder(form="function_literal", bounds=bounds, body=body), outer:
                keys = as_sequence(key) if len(bounds) > 1 else (key,)
                domains = [members_of(self, bound.domain, outer) for bound in bounds if bound.domain]
                if len(keys) != len(bounds):
                    raise UnsupportedError("a function given the wrong number of arguments")
                if not all(map(has, domains, keys)):
                    raise UndefinedError(f"{table.span.text[:60]} has no entry {brief(key)}")
                return self.value(body, outer.matching(bounds, keys))
        return operators.index(self.value(table, scope), key)

    def _binder(self, expr: Binder, scope: Scope) -> Value:
        body, choices = expr.body, self._choices(expr, scope)
        match expr.form:
            case "forall":
                return truth(not self._some(expr, scope, lambda inner: not self.holds(body, inner)))
            case "exists":
                return truth(self._some(expr, scope, lambda inner: self.holds(body, inner)))
            case "set_map":
                return set_of(self.value(body, inner) for _, inner in choices)
            case "set_filter":
                return frozenset(key for key, inner in choices if self.holds(body, inner))
            case "function_literal":
                return function({key: self.value(body, inner) for key, inner in choices})
        return self._chosen(expr, scope)

    def _chosen(self, expr: Binder, scope: Scope) -> Value:
        fitting: list[Value] = []

        def fits(choice: _Choice) -> bool:
            if holds := self.holds(expr.body, choice[1]):
                fitting.append(choice[0])
            return holds

        if not _search(self._choices(expr, scope), fits):
            raise UndefinedError("no value fits this CHOOSE")
        if len(fitting) > 1:
            raise UnsupportedError("a CHOOSE that several values fit")
        return fitting[0]

    def _some(self, expr: Binder, scope: Scope, test: Callable[[Scope], bool]) -> bool:
        return _search(self._choices(expr, scope), lambda choice: test(choice[1]))

    def _choices(self, expr: Binder, scope: Scope) -> Iterator[_Choice]:
        domains = [ordered(as_set(self.value(bound.domain, scope))) for bound in expr.bounds if bound.domain]
        if len(domains) != len(expr.bounds):
            raise UnsupportedError(f"{expr.form.upper()} without a set")
        for values in product(*domains):
            self._spend()
            yield values[0] if len(values) == 1 else values, scope.matching(expr.bounds, values)

    def _spend(self) -> None:
        self.rounds_left -= 1
        if self.rounds_left < 0:
            raise UnsupportedError("an expression that takes this long to evaluate")


def _search(choices: Iterator[_Choice], test: Callable[[_Choice], bool]) -> bool:
    """TLC stops at the first that passes, in an order that we know only for numbers."""
    every = list(choices)
    return any(map(test, every)) if all(isinstance(key, int) for key, _ in every) else any_of(every, test)
