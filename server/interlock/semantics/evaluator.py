"""Gives an expression its value in a state."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from interlock.pluscal.expressions import Apply, Binder, Bound, Call, Expr, Let, Literal, Name
from interlock.protocol import Protocol
from interlock.semantics import operators
from interlock.semantics.errors import ExpressionError, UndefinedError, UnsupportedError
from interlock.semantics.layout import Layout, View
from interlock.semantics.operators import as_bool, as_int, as_sequence, as_set, as_table
from interlock.semantics.values import (
    UNSET,
    Function,
    ModelValue,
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
        """`holds` for an `await`, in which TLC evaluates every side of a disjunction."""
        expr, scope = self._resolved(guard, scope)
        if isinstance(expr, Apply) and expr.form == "lor":
            return sum(self.allows(part, scope) for part in expr.arguments) > 0
        if isinstance(expr, Apply) and expr.form == "land":
            return all(self.allows(part, scope) for part in expr.arguments)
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
                    return self.value(*self._resolved(expr, scope))
        except ExpressionError as error:
            error.span = error.span or expr.span
            raise
        except RecursionError:
            raise UnsupportedError("recursion this deep", expr.span) from None

    def _name(self, name: str, scope: Scope) -> Value:
        if name in scope.variables:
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
        if name not in self.layout.by_agent:
            raise UnsupportedError(name)
        slots = self.layout.by_agent[name]
        roles = {self.protocol.role_of[agent] for agent in slots}
        if _has_renamed_labels(self.protocol, self.layout) if name == "pc" else len(roles) > 1:
            raise UnsupportedError(
                f"{name} while two processes use one name, which the translator then changes"
            )
        if name == "pc" or roles.pop().process.is_set:
            return Function({agent: scope.state[slot] for agent, slot in slots.items()})
        return scope.state[next(iter(slots.values()))]

    def _resolved(self, expr: Expr, scope: Scope) -> tuple[Expr, Scope]:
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
            body, scope = self._resolved(body, scope)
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
            expr, inner = self._resolved(call, scope)
            if expr is call and inner is scope:
                raise UndefinedError(f"{name} takes no arguments")
            return self.value(expr, inner)
        if name in operators.NAMED:
            return operators.NAMED[name](*[self.value(argument, scope) for argument in arguments])  # type: ignore[no-any-return]
        if name == "SelectSeq":
            test = Deferred(arguments[1], scope)
            items = as_sequence(self.value(arguments[0], scope))
            return tuple(item for item in items if self.holds(*self._applied(test, [item])))
        raise UnsupportedError(name)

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
                return truth(self._contains(parts[1], scope, self.value(parts[0], scope)) == (form == "in"))
            case "subseteq":
                return truth(
                    all(self._contains(parts[1], scope, item) for item in self._items(parts[0], scope))
                )
            case "cap" | "setminus":
                items = self._items(parts[0], scope)
                return frozenset(
                    item for item in items if self._contains(parts[1], scope, item) == (form == "cap")
                )
            case "if_then_else":
                return self.value(parts[1] if self.holds(parts[0], scope) else parts[2], scope)
            case "case":
                for condition, result in zip(parts[::2], parts[1::2], strict=True):
                    if self.holds(condition, scope):
                        return self.value(result, scope)
                raise UndefinedError("no arm of this CASE applies")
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

    def _index(self, table: Expr, scope: Scope, key: Value) -> Value:
        """A function's definition is applied to the one key, so it may be recursive or infinite."""
        match self._resolved(table, scope):
            case Binder(
                form="function_literal", bounds=(Bound(domain=domain) as bound,), body=body
            ), inner if domain:
                if not self._contains(domain, inner, key):
                    raise UndefinedError(f"{table.span.text} has no entry {brief(key)}")
                return self.value(body, inner.binding(_matched(bound, key)))
        return operators.index(self.value(table, scope), key)

    def _contains(self, members: Expr, scope: Scope, value: Value) -> bool:
        """Membership is decided by the set's form where it can be, so the set may be infinite."""
        expr, scope = self._resolved(members, scope)

        def within(part: Expr, item: Value) -> bool:
            return self._contains(part, scope, item)

        match expr:
            case Apply(form="cup" | "cap" | "setminus" as form, arguments=(left, right)):
                if form == "cup":
                    return within(left, value) or within(right, value)
                return within(left, value) and within(right, value) == (form == "cap")
            case Binder(form="set_filter", bounds=(Bound(domain=domain) as bound,)) if domain:
                return within(domain, value) and self.holds(expr.body, scope.binding(_matched(bound, value)))
            case Apply(form="nat_number_set" | "int_number_set" | "string_set") if isinstance(
                value, ModelValue
            ):
                return False
            case Apply(form="nat_number_set" | "int_number_set" as form):
                return as_int(value) >= 0 or form == "int_number_set"
            case Apply(form="string_set"):
                return operators.equal(value, value if isinstance(value, str) else "")
            case Apply(form="dots_2", arguments=(low, high)) if isinstance(value, int):
                return as_int(self.value(low, scope)) <= value <= as_int(self.value(high, scope))
            case Apply(form="powerset", arguments=(base,)) if isinstance(value, frozenset):
                return all(within(base, item) for item in ordered(value))
            case Call(operator=Name(name="Seq"), arguments=(base,)) if isinstance(value, tuple):
                return all(within(base, item) for item in value)
            case Apply(form="times", arguments=sets) if isinstance(value, tuple):
                return len(value) == len(sets) and all(map(within, sets, value))
            case Apply(form="set_of_functions", arguments=(keys, base)) if isinstance(
                value, tuple | Function
            ):
                table = as_table(value)
                return table.keys() == self.value(keys, scope) and all(
                    within(base, v) for v in table.values()
                )
            case Apply(form="set_of_records", arguments=parts) if isinstance(value, Function):
                fields = {
                    self.value(key, scope): base for key, base in zip(parts[::2], parts[1::2], strict=True)
                }
                return value.table.keys() == fields.keys() and all(
                    within(fields[k], value.table[k]) for k in fields
                )
        return operators.contains(self.value(expr, scope), value)

    def _binder(self, expr: Binder, scope: Scope) -> Value:
        body, choices = expr.body, self._choices(expr, scope)
        match expr.form:
            case "forall":
                return truth(all(self.holds(body, inner) for _, inner in choices))
            case "exists":
                return truth(any(self.holds(body, inner) for _, inner in choices))
            case "set_map":
                return frozenset(self.value(body, inner) for _, inner in choices)
            case "function_literal":
                return function({key: self.value(body, inner) for key, inner in choices})
        fitting = [key for key, inner in choices if self.holds(body, inner)]
        if expr.form == "set_filter":
            return frozenset(fitting)
        if not fitting:
            raise UndefinedError("no value fits this CHOOSE")
        # TLC takes the first in an order of its own, which we know only for numbers.
        if len(fitting) > 1 and not all(isinstance(key, int) for key in fitting):
            raise UnsupportedError("a CHOOSE that several values fit")
        return fitting[0]

    def _choices(self, expr: Binder, scope: Scope) -> Iterator[tuple[Value, Scope]]:
        domains = [self._items(bound.domain, scope) for bound in expr.bounds if bound.domain]
        if len(domains) != len(expr.bounds):
            raise UnsupportedError(f"{expr.form.upper()} without a set")
        for values in product(*domains):
            self._spend()
            names = (_matched(bound, value) for bound, value in zip(expr.bounds, values, strict=True))
            yield (
                values[0] if len(values) == 1 else values,
                scope.binding({k: v for n in names for k, v in n.items()}),
            )

    def _items(self, members: Expr, scope: Scope) -> list[Value]:
        return ordered(as_set(self.value(members, scope)))

    def _spend(self) -> None:
        self.rounds_left -= 1
        if self.rounds_left < 0:
            raise UnsupportedError("an expression that takes this long to evaluate")


def _matched(bound: Bound, value: Value) -> dict[str, Value]:
    values = as_sequence(value) if bound.unpacks else (value,)
    if len(values) != len(bound.names):
        raise UndefinedError(f"{brief(value)} does not have {len(bound.names)} parts")
    return {name.name: part for name, part in zip(bound.names, values, strict=True)}


def _has_renamed_labels(protocol: Protocol, layout: Layout) -> bool:
    labels = Counter(label for role in protocol.roles for label in role.steps)
    others = {*layout.globals, *layout.by_agent, *(role.process.name.name for role in protocol.roles)}
    return any(count > 1 or label in others for label, count in labels.items())
