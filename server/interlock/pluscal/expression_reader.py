"""Turns the grammar's nodes into typed expressions."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from tree_sitter import Node

from interlock.core import MAX_NESTING, Code, Finding
from interlock.pluscal.expressions import (
    OPAQUE,
    Apply,
    Binder,
    Bound,
    Call,
    Definition,
    Expr,
    Let,
    Literal,
    Name,
)
from interlock.pluscal.grammar import ParserInput
from interlock.pluscal.limits import too_deep

_PUNCTUATION = {
    "all_map_to", "assign", "bullet_conj", "bullet_disj", "case_arrow", "case_box", "def_eq",
    "langle_bracket", "maps_to", "rangle_bracket", "set_in", "vertvert", "pcal_end_either", "pcal_end_if",
    "pcal_end_while", "pcal_end_with",
}  # fmt: skip
_PLAIN_FORMS = {
    "boolean_set", "finite_set_literal", "if_then_else", "int_number_set", "nat_number_set", "prev_func_val",
    "set_of_functions", "string_set", "tuple_literal",
}  # fmt: skip
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "f": "\f"}

# TLA+ gives each operator a range of precedence, and refuses to order two whose ranges overlap.
# The grammar orders them all the same, so the refusal is made here.
_RELATIONS = ("eq", "neq", "lt", "gt", "leq", "geq", "in", "notin", "subseteq")
_PRECEDENCE = {
    "implies": {1}, "iff": {2}, "equiv": {2}, "land": {3}, "lor": {3}, **{name: {5} for name in _RELATIONS},
    "compose": {6}, "map_to": {7}, "cup": {8}, "cap": {8}, "setminus": {8}, "dots_2": {9}, "plus": {10},
    "mod": {10, 11}, "minus": {11}, "times": {10, 11, 12, 13}, "mul": {13}, "div": {13}, "circ": {13},
    "pow": {14},
}  # fmt: skip
_ASSOCIATIVE = {"land", "lor", "compose", "cup", "cap", "plus", "minus", "times", "mul", "circ"}
_CHAINED = {"land", "lor", "times", "compose"}


def parts(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type not in _PUNCTUATION]


def unquote(literal: str) -> str:
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), literal[1:-1])


class ExpressionReader:
    """Reads only nodes that have no error in them."""

    def __init__(self, text: ParserInput) -> None:
        self.span = text.span_of
        self.findings: list[Finding] = []
        self.depth = 0

    def name(self, node: Node) -> Name:
        span = self.span(node)
        return Name(span, span.text)

    def declared_name(self, node: Node) -> Name:
        """Of `x`, or of `Op(_, _)`."""
        return self.name(node.child_by_field_name("name") or node)

    def expression(self, node: Node) -> Expr:
        kind = node.type
        if kind == "identifier_ref":
            return self.name(node)
        with self.deeper(node):
            return self._compound(node, kind)

    @contextmanager
    def deeper(self, node: Node) -> Iterator[None]:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise too_deep(self.span(node))
        yield
        self.depth -= 1

    def expressions(self, nodes: list[Node]) -> tuple[Expr, ...]:
        return tuple(map(self.expression, nodes))

    def definition(self, node: Node) -> Definition:
        span, name = self.span(node), self.declared_name(node)
        *head, last = parts(node)
        body = self.expression(last)
        if node.type == "function_definition":
            return Definition(span, name, (), Binder(span, "function_literal", self._bounds(head[1:]), body))
        parameters = (self.declared_name(part) for part in head if self.span(part) != name.span)
        return Definition(span, name, tuple(parameters), body)

    def key(self, nodes: list[Node]) -> Expr:
        """What stands between the brackets of `f[a]` or `f[a, b]`."""
        keys = self.expressions(nodes)
        return keys[0] if len(keys) == 1 else Apply(keys[0].span.to(keys[-1].span), "tuple_literal", keys)

    def field(self, node: Node) -> Literal:
        span = self.span(node)
        return Literal(span, span.text)

    def _compound(self, node: Node, kind: str) -> Expr:
        span = self.span(node)
        match kind:
            case "string":
                return Literal(span, unquote(span.text))
            case "nat_number" if len(span.text) <= 10 and int(span.text) < 2**31:
                return Literal(span, int(span.text))
            case "real_number":
                detail = "count in a smaller unit, such as cents, or in a few levels, such as 1..3"
                self.findings.append(Finding(Code.SYNTAX, "there are only whole numbers", span, detail))
                return Apply(span, OPAQUE)
            case "boolean":
                return Literal(span, span.text == "TRUE")
            case "bound_infix_op":
                return self._infix(node)
        inner = parts(node)
        match kind:
            case _ if kind in _PLAIN_FORMS:
                return Apply(span, kind, self.expressions(inner))
            case "parentheses":
                return self.expression(inner[0])
            case "bound_op":
                return Call(span, self.name(inner[0]), self.expressions(inner[1:]))
            case "bound_prefix_op":
                return Apply(span, inner[0].type, (self.expression(inner[1]),))
            case "conj_list" | "disj_list":
                items = self.expressions([parts(item)[0] for item in inner])
                return Apply(span, "land" if kind == "conj_list" else "lor", items)
            case "function_evaluation":
                return Apply(span, "index", (self.expression(inner[0]), self.key(inner[1:])))
            case "record_value":
                return Apply(span, "index", (self.expression(inner[0]), self.field(inner[1])))
            case "record_literal" | "set_of_records":
                pairs = zip(map(self.field, inner[::2]), self.expressions(inner[1::2]), strict=True)
                return Apply(span, kind, tuple(part for pair in pairs for part in pair))
            case "case":
                return Apply(span, kind, tuple(part for arm in inner for part in self._arm(arm)))
            case "except":
                return self._except(node, inner)
            case "let_in" if all(part.type.endswith("_definition") for part in inner[:-1]):
                return Let(span, tuple(map(self.definition, inner[:-1])), self.expression(inner[-1]))
        return self._binder(node, kind, inner)

    def _binder(self, node: Node, kind: str, inner: list[Node]) -> Expr:
        span = self.span(node)
        match kind:
            case "bounded_quantification":
                return Binder(span, inner[0].type, self._bounds(inner[1:-1]), self.expression(inner[-1]))
            case "set_filter" | "function_literal":
                return Binder(span, kind, self._bounds(inner[:-1]), self.expression(inner[-1]))
            case "set_map":
                return Binder(span, kind, self._bounds(inner[1:]), self.expression(inner[0]))
            case "choose":
                domain = self.expression(inner[1]) if len(inner) == 3 else None
                return Binder(span, kind, (self._bound(inner[0], domain),), self.expression(inner[-1]))
            case "lambda":
                bounds = tuple(self._bound(part, None) for part in inner[:-1])
                return Binder(span, kind, bounds, self.expression(inner[-1]))
        return Apply(span, OPAQUE)

    def _bounds(self, nodes: list[Node]) -> tuple[Bound, ...]:
        bounds: list[Bound] = []
        for node in nodes:
            *introduced, last = parts(node)
            domain = self.expression(last)
            bounds += (self._bound(part, domain) for part in introduced)
        return tuple(bounds)

    def _bound(self, node: Node, domain: Expr | None) -> Bound:
        if node.type == "tuple_of_identifiers":
            return Bound(tuple(map(self.name, parts(node))), domain, unpacks=True)
        return Bound((self.name(node),), domain)

    def _arm(self, node: Node) -> tuple[Expr, ...]:
        arm = self.expressions(parts(node))
        return (Literal(self.span(node), True), *arm) if node.type == "other_arm" else arm

    def _except(self, node: Node, inner: list[Node]) -> Expr:
        if self.depth + len(inner) > MAX_NESTING:
            raise too_deep(self.span(node))
        result = self.expression(inner[0])
        for update in inner[1:]:
            specifier, value = parts(update)
            keys = tuple(
                self.key(parts(key)) if key.type == "except_update_fn_appl" else self.field(parts(key)[0])
                for key in parts(specifier)
            )
            path = Apply(self.span(specifier), "tuple_literal", keys)
            result = Apply(self.span(node), "except", (result, path, self.expression(value)))
        return result

    def _infix(self, node: Node) -> Expr:
        left, symbol, right = node.named_children
        form, sides = symbol.type, [right]
        # A loop, since a conjunction over every channel may be thousands long.
        while form in _CHAINED and left.type == "bound_infix_op" and left.named_children[1].type == form:
            left, _, right = left.named_children
            sides.append(right)
        sides = [left, *reversed(sides)]
        for side in sides:
            if side.type == "bound_infix_op":
                self._require_order(node, symbol, side.named_children[1])
        arguments = self.expressions(sides)
        if form in _PRECEDENCE:
            return Apply(self.span(node), form, arguments)
        return Call(self.span(node), self.name(symbol), arguments)

    def _require_order(self, node: Node, outer: Node, inner: Node) -> None:
        overlap = _PRECEDENCE.get(outer.type, set()) & _PRECEDENCE.get(inner.type, set())
        if overlap and not (outer.type == inner.type and outer.type in _ASSOCIATIVE):
            first, second = (
                self.span(op).text for op in sorted((outer, inner), key=lambda op: op.start_byte)
            )
            message = f"it is not defined which of {first} and {second} applies first"
            is_chain = outer.type in _RELATIONS and outer.type not in ("eq", "neq")
            detail = "comparisons do not chain: write 0 < n /\\ n < 3" if is_chain else "add parentheses"
            if re.search(r"&&|\|\|", self.span(node).text):
                detail = "to join two conditions, write /\\ for && and \\/ for ||"
            self.findings.append(Finding(Code.SYNTAX, message, self.span(node), detail))
