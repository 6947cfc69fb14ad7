"""Follows strings through expressions."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from interlock.core import Span
from interlock.language.strings.values import EMPTY, Held, Meetings, Part, Step, Value, at, under
from interlock.pluscal.expression_reader import unquote
from interlock.pluscal.expressions import OPAQUE, Apply, Binder, Call, Definition, Expr, Let, Literal, Name
from interlock.pluscal.plain import STRING

_MOST_WORK = 2_000_000
_ELEMENT, _KEY = Part.ELEMENT, Part.KEY


class TooMuchWorkError(Exception):
    pass


@dataclass(frozen=True, eq=False)
class _Closure:
    definition: Definition
    scope: "Scope"


Scope = Mapping[str, Value | _Closure]


class Follower:
    def __init__(self, definitions: Mapping[str, Definition], meetings: Meetings) -> None:
        self.meetings = meetings
        self.globals: dict[str, Value] = {}
        self._definitions = {name: _Closure(definition, {}) for name, definition in definitions.items()}
        self._active: dict[Definition, bool] = {}
        """The definitions that are being followed, and whether each has called itself."""
        self._work = 0

    def follow(self, expr: Expr, scope: Scope) -> Value:
        value = self._follow(expr, scope)
        self.spend(value)
        return value

    def spend(self, value: Value) -> None:
        self._work += 1 + len(value)
        if self._work > _MOST_WORK:
            raise TooMuchWorkError

    def define(self, definition: Definition) -> Value:
        return self._enter(_Closure(definition, {}), (), definition.span)

    def updated(self, base: Value, keys: Sequence[Expr], new: Expr | Value, scope: Scope) -> Value:
        """`base` with a new value at a path of keys. What was there stays too, as it may in other runs."""
        if not keys:
            return new if isinstance(new, frozenset) else self.follow(new, {**scope, "@": base})
        old = self._index(base, keys[0], scope)
        return base | under(_step(keys[0]), self.updated(old, keys[1:], new, scope))

    def _follow(self, expr: Expr, scope: Scope) -> Value:
        match expr:
            case Literal(value=str(text)):
                self.meetings.literals[expr] = None
                return frozenset([Held((), text, expr)])
            case Name():
                return self._name(expr, scope)
            case Call():
                return self._call(expr, scope)
            case Binder():
                return self._binder(expr, scope)
            case Let():
                inner = dict(scope)
                inner |= {each.name.name: _Closure(each, inner) for each in expr.definitions}
                return self.follow(expr.body, inner)
            case Apply(form="index", arguments=(table, key)):
                return self._index(self.follow(table, scope), key, scope)
            case Apply(form="except", arguments=(base, Apply(arguments=keys), new)):
                return self.updated(self.follow(base, scope), keys, new, scope)
            case Apply(form="prev_func_val"):
                return self._name(Name(expr.span, "@"), scope)
            case Apply(form=form) if form == OPAQUE:
                return self._opaque(expr.span, scope)
            case Apply():
                return self._notation(expr, [self.follow(part, scope) for part in expr.arguments])
        return EMPTY

    def _meaning(self, name: str, scope: Scope) -> Value | _Closure:
        return scope.get(name, self.globals.get(name, self._definitions.get(name, EMPTY)))

    def _name(self, name: Name, scope: Scope) -> Value:
        meaning = self._meaning(name.name, scope)
        if not isinstance(meaning, _Closure):
            return meaning
        value = self._enter(meaning, (), name.span)
        return self._lost(name.span, value) if meaning.definition.parameters else value

    def _enter(self, closure: _Closure, arguments: Sequence[Value], site: Span) -> Value:
        definition = closure.definition
        if definition in self._active:
            self._active[definition] = True
            return self._lost(site, *arguments)
        names = [parameter.name for parameter in definition.parameters]
        scope = {**closure.scope, **dict.fromkeys(names, EMPTY), **dict(zip(names, arguments, strict=False))}
        self._active[definition] = False
        value = self.follow(definition.body, scope)
        return self._lost(site, value) if self._active.pop(definition) else value

    def _index(self, table: Value, key: Expr, scope: Scope) -> Value:
        self.meetings.compare(at(_KEY, table), self.follow(key, scope))
        return at(_step(key), table)

    def _call(self, call: Call, scope: Scope) -> Value:
        if call.operator.name == "SelectSeq" and len(call.arguments) == 2:
            return self._selected(*call.arguments, scope=scope)
        arguments = [self.follow(argument, scope) for argument in call.arguments]
        if isinstance(meaning := self._meaning(call.operator.name, scope), _Closure):
            return self._enter(meaning, arguments, call.span)
        match call.operator.name, arguments:
            case "Head", [sequence]:
                return at(_ELEMENT, sequence)
            case "Append", [sequence, last]:
                return sequence | under(_ELEMENT, last)
            case "Seq", [members]:
                return under(_ELEMENT, members)
            case "Tail" | "SubSeq", [sequence, *_]:
                return self._not_text(call.span, sequence)
            case "Len", [sequence]:
                self._not_text(call.span, sequence)
                return EMPTY
            case "Print", [_, result]:
                return result
            case "Cardinality" | "IsFiniteSet" | "Assert" | "PrintT", _:
                return EMPTY
        return self._lost(call.span, *arguments)

    def _selected(self, sequence: Expr, test: Expr, *, scope: Scope) -> Value:
        value = self.follow(sequence, scope)
        match test:
            case Binder(form="lambda", bounds=(bound,)):
                self.follow(test.body, {**scope, bound.names[0].name: at(_ELEMENT, value)})
            case Name():
                member = Name(test.span, "@")
                self._call(Call(test.span, test, (member,)), {**scope, "@": at(_ELEMENT, value)})
        return value

    def _binder(self, binder: Binder, scope: Scope) -> Value:
        inner, members = dict(scope), EMPTY
        for bound in binder.bounds:
            member = at(_ELEMENT, self.follow(bound.domain, scope)) if bound.domain else EMPTY
            members |= under(_ELEMENT, member) if len(binder.bounds) > 1 else member
            inner |= {name.name: at(_ELEMENT, member) if bound.unpacks else member for name in bound.names}
        body = self.follow(binder.body, inner)
        match binder.form:
            case "choose":
                return members
            case "set_filter":
                return under(_ELEMENT, members)
            case "set_map":
                return under(_ELEMENT, self.meetings.meet(body))
            case "function_literal":
                return under(_KEY, members) | under(_ELEMENT, body)
        return self._lost(binder.span, body)

    def _notation(self, expr: Apply, parts: list[Value]) -> Value:
        meet = self.meetings.meet
        match expr.form, parts:
            case "in" | "notin", [member, members]:
                self.meetings.compare(member, at(_ELEMENT, members))
            case "eq" | "neq" | "subseteq", [left, right]:
                self.meetings.compare(left, right)
            case "finite_set_literal" | "tuple_literal" | "powerset" | "times", _:
                return under(_ELEMENT, meet(*parts))
            case "union", [sets]:
                return at(_ELEMENT, sets)
            case "domain", [function]:
                return under(_ELEMENT, at(_KEY, function))
            case "map_to", [key, value]:
                return under(_KEY, key) | under(_ELEMENT, value)
            case "set_of_functions", [keys, values]:
                return under(_ELEMENT, under(_KEY, at(_ELEMENT, keys)) | values)
            case "record_literal", _:
                return _record(expr, parts[::2], parts[1::2])
            case "set_of_records", _:
                return under(
                    _ELEMENT, _record(expr, parts[::2], [at(_ELEMENT, each) for each in parts[1::2]])
                )
            case "circ", _:
                return self._not_text(expr.span, meet(*parts))
            case _:
                return meet(*parts)
        return EMPTY

    def _opaque(self, span: Span, scope: Scope) -> Value:
        for text in map(unquote, STRING.findall(span.text)):
            self._lost(span, frozenset([Held((), text, Literal(span, text))]))
        return self._lost(
            span, *(self._name(Name(span, word), scope) for word in re.findall(r"\w+", span.text))
        )

    def _not_text(self, span: Span, sequence: Value) -> Value:
        """A string is a sequence too, but once it is cut, joined or measured, its spelling matters."""
        self.meetings.lose((held for held in sequence if not held.path), span)
        return sequence

    def _lost(self, span: Span, *values: Value) -> Value:
        self.meetings.lose(EMPTY.union(*values), span)
        return EMPTY


def _step(key: Expr) -> Step:
    return key.value if isinstance(key, Literal) and isinstance(key.value, str) else _ELEMENT


def _record(expr: Apply, fields: list[Value], values: list[Value]) -> Value:
    entries = (under(_step(field), value) for field, value in zip(expr.arguments[::2], values, strict=True))
    return under(_KEY, EMPTY.union(*fields)).union(*entries)
