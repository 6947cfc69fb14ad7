"""JSON as a tree in which every key and value knows its place in the text."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import tree_sitter
import tree_sitter_json

from interlock.core import Code, Edit, Finding, Note, Source, Span
from interlock.topology.jsonsyntax import quoted, strict_json

_LANGUAGE = tree_sitter.Language(tree_sitter_json.language())
_SURROGATE = re.compile("[\ud800-\udfff]")
_COMMENT = re.compile(r"//[^\r\n]*|/\*.*?\*/", re.DOTALL)
_SHORT_INTEGER = re.compile(r"-?\d{1,18}")


@dataclass(frozen=True, slots=True)
class Node:
    span: Span
    value: Any
    """What `json.loads` would give, except that a very long integer is a float."""
    children: tuple[Node, ...] = ()
    """The items of a list, or the values of an object."""
    key: Node | None = None
    """The key that this value stands under, if it is in an object."""

    @property
    def inner(self) -> Span:
        """The span without its quotes or brackets."""
        return Span(self.span.source, self.span.start + 1, self.span.end - 1)

    @property
    def member(self) -> Span:
        """The span together with its key."""
        return self.key.span.to(self.span) if self.key else self.span

    def get(self, key: str) -> Node | None:
        return next((child for child in self.children if child.key and child.key.value == key), None)

    def __getitem__(self, key: str) -> Node:
        child = self.get(key)
        if child is None:
            raise KeyError(key)
        return child

    def at(self, path: Iterable[str | int]) -> Node:
        node = self
        for step in path:
            node = node.children[step] if isinstance(step, int) else node[step]
        return node

    def entries(self, key: str) -> tuple[Node, ...]:
        """What stands under a key, as a list: nothing if the key is absent, and a lone value as one item."""
        child = self.get(key)
        if child is None:
            return ()
        return child.children if isinstance(child.value, list) else (child,)

    def removal(self, child: Node) -> tuple[Edit, ...]:
        """The edits that take a child and its comma out, and keep the comments around it."""
        source, member = self.span.source, child.member
        index = next(index for index, each in enumerate(self.children) if each is child)
        if index > 0:
            gap = source.span(self.children[index - 1].span.end, member.start)
        elif len(self.children) > 1:
            gap = source.span(member.end, self.children[1].member.start)
        else:
            gap = source.span(member.end, self.inner.end)
        # Only white space, comments and one comma can stand in the gap.
        if "/" not in gap.text:
            return Edit(gap, ""), Edit(member, "")
        comma = _COMMENT.sub(lambda comment: " " * len(comment[0]), gap.text).find(",")
        spans = [member] if comma < 0 else [member, source.span(gap.start + comma, gap.start + comma + 1)]
        return tuple(Edit(span, "") for span in spans)


def parse_json(source: Source) -> Node:
    """Raises FindingError if the text is not JSON, or is too large."""
    # One byte a character, so that tree-sitter's offsets are the source's. Strings are read from the source.
    tree = tree_sitter.Parser(_LANGUAGE).parse(strict_json(source).encode("ascii", "replace"))
    return _convert(tree.root_node.children[0], source)


def ambiguities(node: Node) -> Iterator[Finding]:
    """What JSON's grammar allows but programs read differently: repeated keys, and halves of characters."""
    if isinstance(node.value, str) and _SURROGATE.search(node.value):
        detail = "a surrogate (\\ud800 to \\udfff) is valid only as one of a pair"
        yield Finding(Code.SYNTAX, "this string holds half of a character", node.inner, detail)
    seen: dict[str, Node] = {}
    for child in node.children:
        if key := child.key:
            yield from ambiguities(key)
            if (first := seen.setdefault(key.value, key)) is not key:
                message = f"the key {quoted(key.value)} appears twice in this object"
                note = Note(first.inner, "it first appears here")
                yield Finding(Code.DUPLICATE_KEY, message, key.inner, "keep one of them", (note,))
        yield from ambiguities(child)


def _convert(syntax: tree_sitter.Node, source: Source, key: Node | None = None) -> Node:
    span = source.span(syntax.start_byte, syntax.end_byte)
    match syntax.type:
        case "pair":
            name, value = syntax.named_children
            return _convert(value, source, _convert(name, source))
        case "object":
            members = tuple(_convert(pair, source) for pair in syntax.named_children)
            return Node(span, {each.key.value: each.value for each in members if each.key}, members, key)
        case "array":
            items = tuple(_convert(item, source) for item in syntax.named_children)
            return Node(span, [item.value for item in items], items, key)
        case "number" if not _SHORT_INTEGER.fullmatch(span.text):
            return Node(span, float(span.text), key=key)
        case _:
            return Node(span, json.loads(span.text), key=key)
