"""What a piece of n8n's JavaScript reads and writes, told from its syntax alone. Nothing is run."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace

import tree_sitter
import tree_sitter_javascript

from interlock.workflows.model import Pick, Usage, ValueType
from interlock.workflows.platforms.n8n.handles import Handle, Level, Range, roots

Syntax = tree_sitter.Node
Scope = dict[str, Handle | None]

_LANGUAGE = tree_sitter.Language(tree_sitter_javascript.language())
_METHODS_OF = {
    ValueType.ARRAY: "map filter reduce forEach flatMap find some every join sort pluck sum",
    ValueType.STRING: "trim toLowerCase toUpperCase split replace replaceAll startsWith endsWith substring",
    ValueType.NUMBER: "toFixed round",
}
_OWNERS = {method: type_ for type_, methods in _METHODS_OF.items() for method in methods.split()}
_ELEMENT_AT = dict.fromkeys(("map", "filter", "forEach", "flatMap", "find", "some", "every"), 0) | {
    "reduce": 1
}
_TESTS = frozenset({"$if", "$ifEmpty", "Boolean", "Array.isArray"})
_FUNCTIONS = frozenset({"arrow_function", "function_expression", "function_declaration", "method_definition"})
_NAMES = frozenset({"identifier", "shorthand_property_identifier"})
_EXITS = re.compile(r"\b(?:return|continue|break|throw)\b")


@dataclass(frozen=True, slots=True)
class Reading:
    """Ranges are offsets in the text."""

    reads: list[Handle]
    keys: list[tuple[str, Range]]
    """The fields that it spells out for the items that it returns."""
    error: Range | None


def read_script(text: str, *, has_item: bool) -> Reading:
    # One byte a character, so that tree-sitter's offsets are the text's.
    root = tree_sitter.Parser(_LANGUAGE).parse(re.sub(r"[^\x01-\x7f]", "_", text).encode()).root_node
    walk = _Walk(text)
    with suppress(RecursionError):
        walk.block(root.named_children, dict(roots(has_item=has_item)))
    return Reading(walk.reads(), walk.keys, _first_error(root))


def _first_error(syntax: Syntax) -> Range | None:
    if not syntax.has_error:
        return None
    while not syntax.is_error and (inner := next((each for each in syntax.children if each.has_error), None)):
        syntax = inner
    return syntax.start_byte, syntax.end_byte


class _Walk:
    def __init__(self, text: str) -> None:
        self.keys: list[tuple[str, Range]] = []
        self._text = text
        self._reads: list[Handle] = []
        self._written: list[Handle] = []
        self._unsure = 0
        """Above 0 in code that may not run."""

    def reads(self) -> list[Handle]:
        """Without what the script sets itself. What it tests anywhere counts as tested everywhere."""
        tested = {each.identity: each for each in self._reads if each.is_tested}.values()
        return [
            replace(read, is_tested=True) if any(map(read.is_within, tested)) else read
            for read in self._reads
            if not any(map(read.is_within, self._written))
        ]

    def use(
        self, syntax: Syntax | None, scope: Scope, *, tested: bool = False, usage: Usage | None = None
    ) -> None:
        self._note(self._value(syntax, scope), tested=tested, usage=usage)

    def _note(
        self,
        handle: Handle | None,
        *,
        tested: bool = False,
        expects: ValueType | None = None,
        usage: Usage | None = None,
    ) -> None:
        if handle and (handle.node or handle.path or handle.level is Level.DATA):
            tested, unsure = tested or handle.is_tested, handle.is_unsure or self._unsure > 0
            self._reads.append(
                replace(handle, expects=expects, usage=usage, is_tested=tested, is_unsure=unsure)
            )

    def _maybe(self, parts: list[Syntax | None], scope: Scope) -> None:
        self._unsure += 1
        for part in parts:
            self.use(part, scope)
        self._unsure -= 1

    def _value(self, syntax: Syntax | None, scope: Scope) -> Handle | None:
        """What it stands for, if that is the workflow's data. All else that it reads is noted."""
        if syntax is None:
            return None
        part, parts = syntax.child_by_field_name, syntax.named_children
        match syntax.type:
            case name if name in _NAMES:
                handle = scope.get(self._words(syntax))
                return handle and replace(handle, range=_range(syntax))
            case "parenthesized_expression" | "await_expression" if len(parts) == 1:
                return self._value(parts[0], scope)
            case "member_expression" | "subscript_expression":
                return self._member(syntax, scope)
            case "call_expression":
                return self._call(syntax, scope)
            case "binary_expression":
                self._binary(syntax, scope)
            case "unary_expression":
                self.use(
                    part("argument"), scope, tested=self._words(part("operator")) in {"!", "typeof", "delete"}
                )
            case "variable_declarator":
                self._bind(part("name"), self._value(part("value"), scope), scope)
            case "assignment_expression" | "augmented_assignment_expression":
                self._assign(syntax, scope)
            case "for_in_statement":
                whole = self._value(part("right"), scope)
                self._note(whole)
                inner = dict(scope)
                is_of = self._words(part("operator")) == "of"
                self._bind(part("left"), whole.element() if whole and is_of else None, inner)
                self.use(part("body"), inner)
            case "if_statement" | "ternary_expression" | "while_statement":
                self.use(part("condition"), scope, tested=True)
                self._maybe([part("consequence"), part("alternative"), part("body")], scope)
            case "try_statement" | "switch_body":
                self._maybe([*parts], scope)
            case "statement_block":
                self.block(parts, dict(scope))
            case kind if kind in _FUNCTIONS:
                self._function(syntax, {}, scope)
            case "template_substitution":
                self.use(parts[0] if parts else None, scope, usage=Usage.PRINTED)
            case _:
                self.keys += self._keys(syntax)
                for each in parts:
                    self.use(each, scope)
        return None

    def block(self, statements: list[Syntax], scope: Scope) -> None:
        for index, statement in enumerate(statements):
            self.use(statement, scope)
            if statement.type == "if_statement" and _EXITS.search(self._words(statement)):
                self._maybe([*statements[index + 1 :]], scope)
                return

    def _member(self, syntax: Syntax, scope: Scope) -> Handle | None:
        part = syntax.child_by_field_name
        owner, key = self._value(part("object"), scope), part("property") or part("index")
        step = self._step(key)
        if step is None:
            self._note(owner)
            self.use(key, scope)
            return None
        if owner and owner.level is Level.DATA and step[0] == "length":
            self._note(owner, tested=bool(part("optional_chain")))
            return None
        member = owner and owner.member(*step)
        if member is None:
            self._note(owner, tested=step[0] == "isExecuted")
            return None
        return replace(
            member, range=_range(syntax), is_tested=member.is_tested or bool(part("optional_chain"))
        )

    def _call(self, syntax: Syntax, scope: Scope) -> Handle | None:
        callee, given = syntax.child_by_field_name("function"), syntax.child_by_field_name("arguments")
        arguments = given.named_children if given else []
        name, first = self._words(callee), next(iter(arguments), None)
        if name in {"$", "$items"} and first and first.type == "string" and (step := self._step(first)):
            level = Level.NODE if name == "$" else Level.ITEMS
            return Handle(level, str(step[0]), step[1], range=_range(syntax), pick=Pick.ALL)
        if name == "JSON.parse" and (text := self._value(first, scope)):
            return self._parsed(text)
        if name in _TESTS:
            self.use(first, scope, tested=True)
            self._maybe([*arguments[1:]], scope)
        elif callee and callee.type == "member_expression":
            return self._method(syntax, callee, arguments, scope)
        else:
            for each in (callee, *arguments[name == "JSON.parse" :]):
                self.use(each, scope)
        return None

    def _parsed(self, text: Handle) -> Handle | None:
        if text.level is not Level.DATA or text.parsed is not None:
            self._note(text)
            return None
        self._note(parsed := replace(text, parsed=(), parsed_range=text.range), expects=ValueType.STRING)
        return parsed

    def _method(self, call: Syntax, callee: Syntax, arguments: list[Syntax], scope: Scope) -> Handle | None:
        owner = self._value(callee.child_by_field_name("object"), scope)
        name = self._words(callee.child_by_field_name("property"))
        if owner and owner.level is Level.DATA:
            if name == "parseJson":
                return self._parsed(owner)
            is_tested = bool(callee.child_by_field_name("optional_chain")) or name in {
                "isEmpty",
                "isNotEmpty",
            }
            # A method of what was parsed says nothing about the text.
            self._note(owner, tested=is_tested, expects=_OWNERS.get(name) if owner.parsed is None else None)
        elif owner and owner.level is Level.NODE and (picked := owner.picked(name)):
            return replace(picked, range=_range(call))
        else:
            self._note(owner)
        for index, argument in enumerate(arguments):
            if owner and not index and argument.type in _FUNCTIONS and name in _ELEMENT_AT:
                self._function(argument, {_ELEMENT_AT[name]: owner.element()}, scope)
            else:
                self.use(argument, scope)
        if owner and name in {"filter", "slice", "sort", "reverse"}:
            return replace(owner, is_unsure=owner.is_unsure or name == "filter", is_reordered=True)
        return None

    def _function(self, syntax: Syntax, given: dict[int, Handle | None], scope: Scope) -> None:
        listed, single = syntax.child_by_field_name("parameters"), syntax.child_by_field_name("parameter")
        inner = dict(scope)
        for index, parameter in enumerate(listed.named_children if listed else [single]):
            self._bind(parameter, given.get(index), inner)
        body = syntax.child_by_field_name("body")
        # A bare field as the body of `filter` is a test.
        self.use(body, inner, tested=_is_predicate(self._words(syntax.parent and syntax.parent.prev_sibling)))

    def _binary(self, syntax: Syntax, scope: Scope) -> None:
        left, right = syntax.child_by_field_name("left"), syntax.child_by_field_name("right")
        operator = self._words(syntax.child_by_field_name("operator"))
        if operator in {"??", "||", "&&"}:
            self.use(left, scope, tested=True)
            self._maybe([right], scope)
            return
        is_test = operator == "in" or bool({self._words(left), self._words(right)} & {"null", "undefined"})
        for side in (left, right):
            self.use(side, scope, tested=is_test, usage=self._sum(syntax) if operator == "+" else None)

    def _sum(self, syntax: Syntax) -> Usage:
        while syntax.parent and syntax.parent.type == "binary_expression":
            syntax = syntax.parent
        terms = [syntax]
        for term in terms:
            terms += term.named_children if term.type == "binary_expression" else ()
        return (
            Usage.PRINTED
            if any(term.type in {"string", "template_string"} for term in terms)
            else Usage.ADDED
        )

    def _assign(self, syntax: Syntax, scope: Scope) -> None:
        left, right = syntax.child_by_field_name("left"), syntax.child_by_field_name("right")
        adds = self._words(syntax.child_by_field_name("operator")) == "+="
        self.use(right, scope, usage=Usage.ADDED if adds else None)
        if left and left.type == "identifier":
            scope[self._words(left)] = None
        elif target := self._value(left, scope):
            self._written.append(target)
            if len(target.path) == 1 and target.parsed is None:
                self.keys.append((str(target.path[0]), target.steps[0]))

    def _bind(self, pattern: Syntax | None, value: Handle | None, scope: Scope) -> None:
        if pattern is None:
            return
        part = pattern.child_by_field_name
        match pattern.type:
            case "identifier":
                scope[self._words(pattern)] = value
                self._note(value and replace(value, is_bound=True))
            case "shorthand_property_identifier_pattern":
                name = self._words(pattern)
                scope[name] = value and value.member(name, _range(pattern))
            case "pair_pattern":
                step = self._step(part("key"))
                self._bind(part("value"), value.member(*step) if value and step else None, scope)
            case "assignment_pattern" | "object_assignment_pattern":
                self._bind(part("left"), value and replace(value, is_tested=True), scope)
            case "array_pattern":
                for index, each in enumerate(pattern.named_children):
                    self._bind(each, value and value.member(index, _range(each)), scope)
            case _:
                for each in pattern.named_children:
                    self._bind(each, value if pattern.type == "object_pattern" else None, scope)

    def _step(self, key: Syntax | None) -> tuple[str | int, Range] | None:
        """A key or an index that is spelt out."""
        words = self._words(key)
        if key and key.type in {"property_identifier", "shorthand_property_identifier"}:
            return words, _range(key)
        if key and key.type == "string" and len(words) > 1:
            return re.sub(r"\\(.)", r"\1", words[1:-1]), (key.start_byte + 1, key.end_byte - 1)
        if key and key.type == "number" and words.isdigit() and len(words) < 9:
            return int(words), _range(key)
        return None

    def _keys(self, syntax: Syntax) -> list[tuple[str, Range]]:
        """Of an object that stands under `json`, or is returned."""
        outer = syntax.parent
        while outer and outer.type in {"array", "parenthesized_expression"}:
            outer = outer.parent
        if syntax.type != "object" or not outer:
            return []
        is_json = self._words(outer.child_by_field_name("key")) == "json"
        if not is_json and outer.type not in {"return_statement", "arrow_function"}:
            return []
        steps = (self._step(each.child_by_field_name("key") or each) for each in syntax.named_children)
        return [
            (str(key), at) for key, at in filter(None, steps) if is_json or key not in {"json", "pairedItem"}
        ]

    def _words(self, syntax: Syntax | None) -> str:
        return self._text[syntax.start_byte : syntax.end_byte] if syntax else ""


def _is_predicate(callee: str) -> bool:
    return callee.endswith((".filter", ".find", ".some", ".every"))


def _range(syntax: Syntax) -> Range:
    return syntax.start_byte, syntax.end_byte
