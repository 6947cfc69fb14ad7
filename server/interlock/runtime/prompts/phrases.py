"""TLA+ expressions in plain words."""

import json
from collections.abc import Iterable, Iterator

from interlock.core import listed
from interlock.pluscal.config import MODEL_VALUE
from interlock.pluscal.expressions import (
    Apply,
    Binder,
    Call,
    Definition,
    Expr,
    Let,
    Literal,
    Name,
    substitute,
)
from interlock.protocol import Protocol
from interlock.protocol.constants import members, unfold
from interlock.protocol.standard import DONE, FREE
from interlock.topology import Channel, Resource, ResourceKind, Store, Tool

# Each has its words, and those of its negation.
_RELATIONS = {
    "eq": ("is", "is not"),
    "neq": ("is not", "is"),
    "lt": ("is less than", "is at least"),
    "gt": ("is more than", "is at most"),
    "leq": ("is at most", "is more than"),
    "geq": ("is at least", "is less than"),
    "in": ("is in", "is not in"),
    "notin": ("is not in", "is in"),
    "subseteq": ("has only members of", "has a member that is not in"),
}
_BETWEEN = {
    "land": "and", "lor": "or", "iff": "exactly when", "equiv": "exactly when", "plus": "+", "minus": "-",
    "mul": "*", "div": "divided, rounding down, by", "mod": "modulo", "pow": "to the power",
    "cup": "together with", "cap": "intersected with", "setminus": "without", "circ": "followed by",
    "times": "paired in every way with", "compose": "filled out from",
}  # fmt: skip
_PATTERNS = {
    "implies": "if {} then {}",
    "if_then_else": "{1} if {0}, otherwise {2}",
    "negative": "-{}",
    "dots_2": "the whole numbers from {} to {}",
    "boolean_set": "{{true, false}}",
    "nat_number_set": "the whole numbers from 0 up",
    "int_number_set": "the whole numbers",
    "string_set": "the strings",
    "prev_func_val": "its old value",
    "powerset": "the subsets of {}",
    "union": "the union of the sets in {}",
    "domain": "the keys of {}",
    "map_to": "{{{}: {}}}",
    "set_of_functions": "the tables from {} to {}",
    "except": "{} with the entry at {} set to {}",
    "Len": "the length of {}",
    "Head": "the first item of {}",
    "Tail": "{} without its first item",
    "Append": "{} with {} added at the end",
    "SubSeq": "items {1} to {2} of {0}",
    "Cardinality": "the size of {}",
    "ToString": "{} as text",
}
_BINDERS = {
    "forall": "for every {0}, {1}",
    "exists": "for some {0}, {1}",
    "choose": "a fixed {0} for which {1}",
    "set_filter": "the set of each {0} for which {1}",
    "set_map": "the set of {1} for each {0}",
    "function_literal": "a table that gives {1} for each {0}",
    "lambda": "the function of {0} that gives {1}",
}
_FIELDS = {
    "value": "the value in the store {}",
    "ran": "the keys for which {} has taken effect",
    "ran_twice": "the keys for which {} has taken effect more than once",
}
_SHORT_LIST = 8
_BRACKETED = ("finite_set_literal", "tuple_literal", "record_literal", "index", "boolean_set", MODEL_VALUE)


def named(name: str) -> str:
    return f"`{name}`"


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


class Phrases:
    """For one agent. It notes the names that it uses, so that they can be explained."""

    def __init__(self, protocol: Protocol, agent: str) -> None:
        self._protocol, self._agent = protocol, agent
        self._targets = {**protocol.shared, **protocol.records}
        self.names: dict[str, None] = {}

    def constant(self, expr: Expr) -> bool | int | str | None:
        """Its value, if that can be read off."""
        match unfold(expr, self._protocol.definitions):
            case Literal(value=value):
                return value
            case Name(name="self"):
                return self._agent
            case Apply(form="eq" | "neq" as form, arguments=(left, right)) if self._is_self(left, right):
                return (self.constant(left) == self.constant(right)) == (form == "eq")
            case Apply(form="in" | "notin" as form, arguments=(Name(name="self"), listing)):
                found = members(listing, self._protocol.definitions)
                return None if found is None else (self._agent in found) == (form == "in")
        return None

    def opened(self, expr: Expr) -> Expr:
        """What a definition stands for, if that is a record."""
        definitions = self._protocol.definitions
        body = unfold(expr, definitions)
        if isinstance(expr, Call) and (definition := definitions.get(expr.operator.name)):
            names = (parameter.name for parameter in definition.parameters)
            body = substitute(definition.body, dict(zip(names, expr.arguments, strict=False)))
        return body if isinstance(body, Apply) and body.form == "record_literal" else expr

    def condition(self, expr: Expr, holds: bool = True) -> str:
        """A clause which says that `expr` holds, or that it does not."""
        if isinstance(always := self.constant(expr), bool):
            return as_json(always == holds)
        match expr:
            case Apply(form="lnot", arguments=(inner,)):
                return self.condition(inner, not holds)
            case Apply(form="land" | "lor" as form, arguments=parts):
                joiner = " and " if (form == "land") == holds else " or "
                return joiner.join(self._clause(part, holds) for part in parts)
            case Apply(form=form, arguments=(left, right)) if form in _RELATIONS:
                return self._relation(form, left, right, holds)
            case Apply(form="index", arguments=(base, Literal(value="listed"))) if self._target(base):
                return f"the tool {self.value(base)} is {'listed' if holds else 'removed'}"
            case Apply(form="implies" | "iff" | "equiv") | Binder(form="forall" | "exists"):
                return self.value(expr) if holds else f"it is not so that ({self.value(expr)})"
            case Let(body=body, definitions=definitions):
                return f"{self._clause(body, holds)}, where {listed(map(self.meaning, definitions))}"
        return f"{self._part(expr)} is {as_json(holds)}"

    def value(self, expr: Expr) -> str:
        if (constant := self.constant(expr)) is not None:
            return as_json(constant)
        match expr:
            case Name() if self._is_short_list(listing := unfold(expr, self._protocol.definitions)):
                return self.value(listing)
            case Name(name=name):
                self.names[name] = None
                return named(target.id if (target := self._target(expr)) else name)
            case Call(operator=Name(name="Len"), arguments=(queue,)) if self._target(queue):
                return f"the number of messages in {self.value(queue)}"
            case Call(operator=Name(name=name), arguments=parts) if name not in self._protocol.definitions:
                if name in _PATTERNS:
                    return _PATTERNS[name].format(*map(self._part, parts))
                return f"{named(name)}({self._values(parts)})"
            case Call():
                return f"{self.value(expr.operator)}({self._values(expr.arguments)})"
            case Apply():
                return self._applied(expr)
            case Binder():
                bounds = (
                    ", ".join(named(name.name) for name in bound.names)
                    + (f" in {self._part(bound.domain)}" if bound.domain else "")
                    for bound in expr.bounds
                )
                is_test = expr.form in ("forall", "exists", "choose", "set_filter")
                body = self._clause(expr.body) if is_test else self._part(expr.body)
                return _BINDERS[expr.form].format(listed(bounds), body)
        assert isinstance(expr, Let)
        return f"{self._part(expr.body)}, where {listed(map(self.meaning, expr.definitions))}"

    def meaning(self, definition: Definition, name: str = "") -> str:
        parameters = ", ".join(named(parameter.name) for parameter in definition.parameters)
        head = named(name or definition.name.name) + (f"({parameters})" if parameters else "")
        return f"{head} is {self.value(definition.body)}"

    def glossary(self) -> Iterator[str]:
        """The definitions that have been named, and those that they name in turn."""
        definitions, told = self._protocol.definitions, set[str]()
        while name := next((n for n in self.names if n in definitions and n not in told), None):
            told.add(name)
            yield self.meaning(definitions[name], name)

    def _applied(self, expr: Apply) -> str:
        parts = expr.arguments
        match expr.form, parts:
            case "index", (Name(name="pc"), agent):
                return f"the name of the step that {self._part(agent)} is at"
            case "index", (base, Literal(value=str(field))) if field in _FIELDS and isinstance(
                self._target(base), Store | Tool
            ):
                return _FIELDS[field].format(self.value(base))
            case "index", (base, key):
                return f"{self._part(base)}[{self.value(key)}]"
            case "finite_set_literal", _:
                return f"{{{self._values(parts)}}}" if parts else "the empty set"
            case "tuple_literal", _:
                return f"[{self._values(parts)}]"
            case "record_literal" | "set_of_records", _:
                fields = ", ".join(f"{self.value(key)}: {self._part(value)}" for key, value in _pairs(parts))
                return (
                    f"{{{fields}}}"
                    if expr.form == "record_literal"
                    else f"the records drawn from {{{fields}}}"
                )
            case "case", _:
                arms = (
                    self._part(value) + ("" if self.constant(test) is True else f" if {self._clause(test)}")
                    for test, value in _pairs(parts)
                )
                return ", otherwise ".join(arms)
            case "implies", (first, second):
                return _PATTERNS["implies"].format(self._clause(first), self._clause(second))
            case "iff" | "equiv", _:
                return f" {_BETWEEN[expr.form]} ".join(map(self._clause, parts))
            case "if_then_else", (test, *values):
                return _PATTERNS[expr.form].format(self._clause(test), *map(self._part, values))
            case form, _ if form in ("lnot", "land", "lor", *_RELATIONS):
                return f"whether {self.condition(expr)}"
            case form, _ if form in _BETWEEN:
                return f" {_BETWEEN[form]} ".join(map(self._part, parts))
            case form, _ if form in _PATTERNS:
                return _PATTERNS[form].format(*map(self._part, parts))
        return named(" ".join(expr.span.text.split()))

    def _relation(self, form: str, left: Expr, right: Expr, holds: bool) -> str:
        verb = _RELATIONS[form][not holds]
        target, other = self._target(left), self.constant(right)
        match verb, left, right:
            case "is" | "is not", _, _ if isinstance(target, Resource) and target.kind is ResourceKind.LOCK:
                state = "free" if other == FREE else f"held by {self._part(right)}"
                return f"the lock {named(target.id)} {verb} {state}"
            case "is" | "is not", Apply(form="index", arguments=(Name(name="pc"), agent)), _ if other == DONE:
                return f"{self._part(agent)} has {'' if verb == 'is' else 'not '}finished"
            case "is" | "is not", _, Apply(form="tuple_literal" | "finite_set_literal", arguments=()):
                return f"{self._part(left)} {verb} empty"
            case "is" | "is not" | "is more than" | "is at most", Call(
                operator=Name(name="Len"), arguments=(queue,)
            ), _ if other == 0:
                return f"{self._part(queue)} is {'' if verb in ('is', 'is at most') else 'not '}empty"
            case "is in" | "is not in", _, Apply(form="index", arguments=(tool, Literal(value="ran"))) if (
                isinstance(self._target(tool), Tool)
            ):
                effect = "has taken effect" if verb == "is in" else "has not taken effect"
                return f"{self.value(tool)} {effect} for the key {self._part(left)}"
        subject = f"the number of free units of {named(target.id)}" if isinstance(target, Resource) else ""
        return f"{subject or self._part(left)} {verb} {self._part(right)}"

    def _clause(self, expr: Expr, holds: bool = True) -> str:
        """A condition within another."""
        while isinstance(expr, Apply) and expr.form == "lnot":
            expr, holds = expr.arguments[0], not holds
        is_compound = isinstance(expr, Apply | Binder) and expr.form in (
            *("land", "lor", "implies", "iff", "equiv", "forall", "exists"),
        )
        return f"({self.condition(expr, holds)})" if is_compound else self.condition(expr, holds)

    def _part(self, expr: Expr) -> str:
        """A value within another."""
        match expr:
            case Literal() | Name() | Apply(form="prev_func_val"):
                return self.value(expr)
            case Call(operator=Name(name=name)) if name not in ("Append", "Tail", "SubSeq"):
                return self.value(expr)
            case Apply(form=form) if form in _BRACKETED:
                return self.value(expr)
        return f"({self.value(expr)})"

    def _is_self(self, *sides: Expr) -> bool:
        """Whether a comparison only asks which agent of a process this is."""
        values = [unfold(side, self._protocol.definitions) for side in sides]
        selves = [each for each in values if isinstance(each, Name) and each.name == "self"]
        return len(selves) == 1 and any(isinstance(each, Literal) for each in values)

    def _is_short_list(self, expr: Expr) -> bool:
        match expr:
            case Apply(form="finite_set_literal" | "tuple_literal", arguments=parts):
                return len(parts) <= _SHORT_LIST and all(self.constant(part) is not None for part in parts)
        return False

    def _values(self, parts: Iterable[Expr]) -> str:
        return ", ".join(map(self._part, parts))

    def _target(self, expr: Expr) -> Channel | Resource | Store | Tool | None:
        return self._targets.get(expr.name) if isinstance(expr, Name) else None


def _pairs(parts: tuple[Expr, ...]) -> Iterator[tuple[Expr, Expr]]:
    return zip(parts[::2], parts[1::2], strict=True)
