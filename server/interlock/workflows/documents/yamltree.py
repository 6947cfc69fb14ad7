"""YAML as the same tree as JSON. Tags are not obeyed, and aliases are shared, never copied."""

import re
from dataclasses import replace
from typing import Any, NamedTuple

import tree_sitter
import tree_sitter_yaml

from interlock.core import MAX_NESTING, Code, Finding, FindingError, Source, Span
from interlock.workflows.documents import yamlscalars
from interlock.workflows.documents.tree import Tree

# What a file may come to once its aliases are written out.
MAX_VALUES = 200_000
MAX_CHARACTERS = 20_000_000
# The grammar's scanner counts lines in 16 bits, and overruns its memory if some 250 blocks are open.
# At most two blocks begin in one column.
MAX_LINES = 32_767
MAX_INDENTS = 120

_LANGUAGE = tree_sitter.Language(tree_sitter_yaml.language())
_TRIVIA = ("comment", "anchor", "tag", "yaml_directive", "tag_directive", "reserved_directive")
_LINE_LEAD = re.compile(rb"^(?:\xef\xbb\xbf)?[ \t]*(?:[-?:][ \t]+)*", re.MULTILINE)
_BLANK_LINES = re.compile(r"(?:[ \t]*(?:\r\n?|\n))*")


class _Anchored(NamedTuple):
    tree: Tree
    values: int
    characters: int
    height: int


def parse_yaml(source: Source) -> Tree:
    """Raises FindingError if the text is not one YAML document, or is too large."""
    if problem := _beyond_the_scanner(source.utf8):
        raise FindingError(Finding(Code.TOO_LARGE, f"{source.name} {problem}", source.span()))
    return _Builder(source).document(tree_sitter.Parser(_LANGUAGE).parse(source.utf8).root_node)


def _beyond_the_scanner(text: bytes) -> str | None:
    if text.count(b"\n") >= MAX_LINES:
        return f"has more than {MAX_LINES:,} lines, the limit for YAML"
    if text.count(b",") > MAX_VALUES:
        return f"has more than {MAX_VALUES:,} values"
    columns: set[int] = set()
    for lead in set(_LINE_LEAD.findall(text)):
        columns.update((len(lead), *(indicator.start() for indicator in re.finditer(rb"[-?:]", lead))))
    return f"has more than {MAX_INDENTS} levels of indentation" if len(columns) > MAX_INDENTS else None


class _Builder:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._anchors: dict[str, _Anchored] = {}
        self._values = self._characters = self._deepest = 0

    def document(self, stream: tree_sitter.Node) -> Tree:
        if stream.has_error:
            raise self._syntax_error(stream)
        documents = [parts[0] for each in _parts(stream) if (parts := _parts(each))]
        if len(documents) > 1:
            message = f"{self._source.name} holds more than one YAML document"
            raise FindingError(Finding(Code.SYNTAX, message, self._span(documents[1]).before))
        return self._value(documents[0], 0) if documents else Tree(self._source.span(), None)

    def _value(self, syntax: tree_sitter.Node, depth: int) -> Tree:
        values, characters, deepest = self._values, self._characters, self._deepest
        self._deepest = 0
        self._count(syntax, 1, 0, depth)
        parts = _parts(syntax) if syntax.type in ("block_node", "flow_node") else [syntax]
        tree = self._content(parts[0], depth) if parts else Tree(self._span(syntax).after, None)
        for child in syntax.children[:2]:
            if child.type == "anchor":
                size = self._values - values, self._characters - characters, self._deepest - depth
                self._anchors[self._span(child).text[1:]] = _Anchored(tree, *size)
        self._deepest = max(self._deepest, deepest)
        return tree

    def _content(self, syntax: tree_sitter.Node, depth: int) -> Tree:
        span = self._span(syntax)
        match syntax.type:
            case "block_mapping" | "flow_mapping" | "flow_pair":
                pairs = [syntax] if syntax.type == "flow_pair" else _parts(syntax)
                members = _merged([self._member(pair, depth + 1) for pair in pairs])
                value = {key: member.value for key, member in members.items()}
                return Tree(self._trimmed(syntax), value, tuple(members.values()))
            case "block_sequence" | "flow_sequence":
                items = tuple(self._item(item, depth + 1) for item in _parts(syntax))
                return Tree(self._trimmed(syntax), [item.value for item in items], items)
            case "alias":
                return self._alias(syntax, depth)
        self._count(syntax, 0, span.end - span.start, depth)
        return Tree(span, self._scalar(syntax, span))

    def _member(self, pair: tree_sitter.Node, depth: int) -> Tree:
        name = pair if pair.type == "flow_node" else pair.child_by_field_name("key")
        key = self._value(name, depth) if name else Tree(self._span(pair).before, "")
        if not isinstance(key.value, str):
            key = Tree(key.span, key.span.text)
        value = pair.child_by_field_name("value")
        tree = self._value(value, depth) if value else Tree(self._trimmed(pair).after, None)
        return Tree(tree.span, tree.value, tree.children, key)

    def _item(self, item: tree_sitter.Node, depth: int) -> Tree:
        parts = _parts(item) if item.type == "block_sequence_item" else [item]
        return self._value(parts[0], depth) if parts else Tree(self._trimmed(item).after, None)

    def _alias(self, syntax: tree_sitter.Node, depth: int) -> Tree:
        span = self._span(syntax)
        if (anchored := self._anchors.get(span.text[1:])) is None:
            raise FindingError(Finding(Code.SYNTAX, "this alias names no anchor that ends before it", span))
        self._count(syntax, anchored.values, anchored.characters, depth + anchored.height)
        # A scalar's span is where its characters are written, so that they can be found and masked.
        return replace(anchored.tree, span=span) if anchored.tree.children else anchored.tree

    def _scalar(self, syntax: tree_sitter.Node, span: Span) -> Any:
        match syntax.type:
            case "single_quote_scalar":
                return yamlscalars.single_quoted(span.text)
            case "double_quote_scalar":
                return yamlscalars.double_quoted(span.text)
            case "block_scalar":
                blank = _BLANK_LINES.match(self._source.text, span.end)
                owner = syntax.parent and syntax.parent.parent
                indent = owner.start_point.column if owner else 0
                return yamlscalars.block(span.text + (blank[0] if blank else ""), indent)
        return yamlscalars.plain(span.text)

    def _count(self, syntax: tree_sitter.Node, values: int, characters: int, depth: int) -> None:
        self._values += values
        self._characters += characters
        self._deepest = max(self._deepest, depth)
        if depth > MAX_NESTING:
            problem = f"is nested more than {MAX_NESTING} levels deep"
        elif self._values <= MAX_VALUES and self._characters <= MAX_CHARACTERS:
            return
        elif syntax.type == "alias":
            problem = "has aliases that expand to more than any workflow holds"
        else:
            problem = f"has more than {MAX_VALUES:,} values"
        raise FindingError(
            Finding(Code.TOO_LARGE, f"{self._source.name} {problem}", self._span(syntax).before)
        )

    def _syntax_error(self, syntax: tree_sitter.Node) -> FindingError:
        while broken := next((child for child in syntax.children if child.has_error), None):
            syntax = broken
        # An error wraps all that was read before the parser was stuck.
        span = self._span(syntax.children[-1] if syntax.children else syntax).after
        detail = "look for an open quote or bracket, or a wrong indent; if it was cut short, export it again"
        return FindingError(
            Finding(Code.SYNTAX, f"{self._source.name} is not valid YAML from here on", span, detail)
        )

    def _span(self, syntax: tree_sitter.Node) -> Span:
        return self._source.byte_span(syntax.start_byte, syntax.end_byte)

    def _trimmed(self, syntax: tree_sitter.Node) -> Span:
        """A block's span, without the comments and line breaks that the grammar counts into it."""
        last = syntax
        while last.type != "block_scalar" and (
            own := [each for each in last.children if each.type != "comment"]
        ):
            last = own[-1]
        return self._source.byte_span(syntax.start_byte, last.end_byte)


def _parts(syntax: tree_sitter.Node) -> list[tree_sitter.Node]:
    return [child for child in syntax.named_children if child.type not in _TRIVIA]


def _merged(members: list[Tree]) -> dict[str, Tree]:
    """By key, with what `<<` brings in. Of two with one key, the later wins."""
    own = {member.key.value: member for member in members if member.key}
    if merge := own.pop("<<", None):
        for mapping in merge.children if isinstance(merge.value, list) else (merge,):
            own |= {
                each.key.value: each for each in mapping.children if each.key and each.key.value not in own
            }
    return own
