"""The typed tree of TLA+ expressions. Nodes compare by identity; `shape` compares their form."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, replace

from interlock.core import Span


@dataclass(frozen=True, slots=True, eq=False)
class Literal:
    span: Span
    value: bool | int | str


@dataclass(frozen=True, slots=True, eq=False)
class Name:
    span: Span
    name: str


@dataclass(frozen=True, slots=True, eq=False)
class Call:
    """An operator called by name, such as `Len(queue)`."""

    span: Span
    operator: Name
    arguments: tuple[Expr, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Apply:
    """A piece of built-in notation, named as the grammar names it (`land`, `cup`, `if_then_else`).

    Some are folded together: `r.a` is `index(r, "a")`, `f[a, b]` is `index(f, <<a, b>>)`, a bulleted
    list is `land` or `lor`, and `except` is `(base, <<path>>, value)`. Records alternate field and
    value; `case` alternates condition and value.
    """

    span: Span
    form: str
    arguments: tuple[Expr, ...] = ()


@dataclass(frozen=True, slots=True, eq=False)
class Bound:
    """`x \\in S`, or `<<x, y>> \\in S` when `unpacks`."""

    names: tuple[Name, ...]
    domain: Expr | None
    unpacks: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Binder:
    """`forall`, `exists`, `choose`, `set_filter`, `set_map`, `function_literal` or `lambda`."""

    span: Span
    form: str
    bounds: tuple[Bound, ...]
    body: Expr


@dataclass(frozen=True, slots=True, eq=False)
class Definition:
    span: Span
    name: Name
    parameters: tuple[Name, ...]
    body: Expr


@dataclass(frozen=True, slots=True, eq=False)
class Let:
    span: Span
    definitions: tuple[Definition, ...]
    body: Expr


Expr = Literal | Name | Call | Apply | Binder | Let

OPAQUE = "opaque"
"""The form of notation that only TLC understands. Its parts are not read."""


def children(expr: Expr) -> tuple[Expr, ...]:
    match expr:
        case Apply():
            return expr.arguments
        case Call():
            return (expr.operator, *expr.arguments)
        case Binder():
            return (*(bound.domain for bound in expr.bounds if bound.domain), expr.body)
        case Let():
            return (*(definition.body for definition in expr.definitions), expr.body)
    return ()


def walk(expr: Expr) -> Iterator[Expr]:
    pending = [expr]
    while pending:
        yield (node := pending.pop())
        pending += reversed(children(node))


def operands(expr: Expr, form: str) -> list[Expr]:
    """The parts of a nest of one connective: the conjuncts for `land`, the disjuncts for `lor`."""
    if isinstance(expr, Apply) and expr.form == form:
        return [part for argument in expr.arguments for part in operands(argument, form)]
    return [expr]


def root_variable(target: Expr) -> Name | None:
    """The `x` of `x`, `x[i]` or `x.a`."""
    while isinstance(target, Apply) and target.form == "index":
        target = target.arguments[0]
    return target if isinstance(target, Name) else None


def substitute(expr: Expr, values: Mapping[str, Expr]) -> Expr:
    """Replace names as a PlusCal macro does: by spelling, with no regard for scope."""
    match expr:
        case Name():
            return values.get(expr.name, expr)
        case Apply():
            return Apply(expr.span, expr.form, tuple(substitute(part, values) for part in expr.arguments))
        case Call():
            operator = values.get(expr.operator.name)
            arguments = tuple(substitute(part, values) for part in expr.arguments)
            return Call(expr.span, operator if isinstance(operator, Name) else expr.operator, arguments)
        case Binder():
            bounds = (replace(b, domain=b.domain and substitute(b.domain, values)) for b in expr.bounds)
            return Binder(expr.span, expr.form, tuple(bounds), substitute(expr.body, values))
        case Let():
            definitions = (replace(d, body=substitute(d.body, values)) for d in expr.definitions)
            return Let(expr.span, tuple(definitions), substitute(expr.body, values))
    return expr


def shape(expr: Expr, renamed: Mapping[str, str] | None = None) -> Hashable:
    """Equal for two expressions that differ only in layout, and in the names that are `renamed`."""
    match expr:
        case Literal():
            return repr(expr.value)
        case Name():
            return "name", (renamed or {}).get(expr.name, expr.name)
        case Apply() if expr.form != OPAQUE:
            return expr.form, *(shape(part, renamed) for part in expr.arguments)
        case Call():
            return "call", *(shape(part, renamed) for part in children(expr))
        case Binder():
            bounds = tuple((bound.unpacks, *(name.name for name in bound.names)) for bound in expr.bounds)
            return expr.form, bounds, *(shape(part, renamed) for part in children(expr))
        case Let():
            heads = tuple(tuple(name.name for name in (d.name, *d.parameters)) for d in expr.definitions)
            return "let", heads, *(shape(part, renamed) for part in children(expr))
    return tuple(expr.span.text.split())
