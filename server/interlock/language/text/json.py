"""`ir.json` as a tree, whatever commas, quotes and brackets are missing from it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from interlock.core import MAX_NESTING, Source, Span

# A quote closes a string only if what follows could follow one; otherwise it opens the next string.
_TOKEN = re.compile(
    r"(?P<comment>//[^\r\n]*|/\*(?s:.*?)(?:\*/|\Z))"
    r'|"(?P<closed>(?:[^"\\\r\n]|\\.)*+)"(?![\w$])'
    r'|"(?P<open>[\w$-]*)|(?P<word>[\w$.+-]+)|[\[\]{}:,]'
)
_COLON = re.compile(r"\s*:")
_SECTIONS = (
    *("agents", "resources", "channels", "stores", "must_exclude", "state_tasks"),
    *("contracts", "policies", "guarded_tools", "untrusted_tools", "must_refuse"),
)
# An agent has a key of this name too, for a list of strings.
_TOOLS_SECTION = re.compile(r'tools"\s*:\s*\[\s*\{')


@dataclass(eq=False)
class Item:
    """An object, a list, or a piece of text such as a key, a string or a number."""

    span: Span
    """Of a string, without its quotes."""
    opener: str = ""
    """`{`, `[`, `"`, or nothing for a bare word."""
    is_closed: bool = False
    parent: Item | None = None
    key: Item | None = None
    keys: list[Item] = field(default_factory=list)
    children: list[Item] = field(default_factory=list)

    @property
    def text(self) -> str:
        try:
            return str(json.loads(f'"{self.span.text}"', strict=False))
        except ValueError:
            return self.span.text

    def entries(self, key: str) -> list[Item]:
        """What stands under a key: the items of a list, or a lone value."""
        found = [child for child in self.children if child.key and child.key.text == key][:1]
        return found[0].children if found and found[0].opener == "[" else found

    def strings(self, key: str) -> list[Item]:
        return [entry for entry in self.entries(key) if entry.opener == '"' and entry.span.text]

    def first(self, key: str) -> str:
        return next((entry.text for entry in self.entries(key) if entry.opener in ('"', "")), "")

    def walk(self) -> Iterator[Item]:
        yield self
        for child in self.children:
            yield from child.walk()


@dataclass(frozen=True, slots=True)
class Slot:
    """A place for a key or a value."""

    span: Span
    """The token that fills the place, or the punctuation that it follows."""
    container: Item
    key: Item | None
    """The key that a value here stands under."""
    item: Item | None = None

    @property
    def takes_key(self) -> bool:
        return self.container.opener == "{" and self.key is None


class LooseJson:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.root = self._open = Item(source.span(0, len(source.text)), "{")
        self.slots: list[Slot] = []
        self.comments: list[Span] = []
        self._key: Item | None = None
        self._depth = 0
        for token in _TOKEN.finditer(source.text):
            span = source.span(*token.span())
            if token["comment"]:
                self.comments.append(span)
            elif group := token.lastgroup:
                item = Item(source.span(*token.span(group)), '"' * (group != "word"), group == "closed")
                self._scalar(item, span)
            else:
                self._punctuation(span)
        self._close_to(self.root, len(source.text))

    def _scalar(self, item: Item, span: Span) -> None:
        if _COLON.match(self.source.text, span.end):
            self._make_room_for_key(item)
        slot = Slot(span, self._open, self._key, item)
        self.slots.append(slot)
        if slot.takes_key:
            self._open.keys.append(item)
        else:
            self._add(item)

    def _make_room_for_key(self, key: Item) -> None:
        self._key, start = None, key.span.start
        takes_any = self._open.key is not None and self._open.key.text in ("state_tasks", "set")
        if (key.text in _SECTIONS or _TOOLS_SECTION.match(self.source.text, start)) and not takes_any:
            self._close_to(self.root, start)
        elif self._open.opener == "[" and self._open.parent is self.root:
            self._begin(key.span.before, "{")
        while self._open.opener == "[" and self._open.parent:
            self._close_to(self._open.parent, start)

    def _punctuation(self, span: Span) -> None:
        mark = span.text
        if mark == ":":
            self._key = self._open.keys[-1] if self._open.keys else None
        elif mark in "{[" and self.slots:
            if mark == "{" and self._open.opener == "{" and not self._key and self._open.parent:
                self._close_to(self._open.parent, span.start)
            self._begin(span, mark)
        else:
            self._key = None
        if mark in "}]":
            closed = self._open
            while closed.parent and closed.opener + mark not in ("{}", "[]"):
                closed = closed.parent
            self._close_to(closed.parent or self.root, span.end)
        self.slots.append(Slot(span, self._open, self._key))

    def _begin(self, span: Span, opener: str) -> None:
        if self._depth < MAX_NESTING:
            self._add(item := Item(span, opener))
            self._open, self._depth = item, self._depth + 1

    def _add(self, item: Item) -> None:
        item.parent, item.key, self._key = self._open, self._key, None
        self._open.children.append(item)

    def _close_to(self, outer: Item, end: int) -> None:
        while self._open is not outer and self._open.parent:
            self._open.span = self.source.span(self._open.span.start, end)
            self._open, self._depth = self._open.parent, self._depth - 1


loose_json = lru_cache(maxsize=4)(LooseJson)
