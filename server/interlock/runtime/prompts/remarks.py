"""The comments that are meant for an agent, each with the statement that it stands beside."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator

from interlock.core import Span
from interlock.pluscal import Module, tree

_TAG = re.compile(r"(?:domain|call):\s*")
_TOOL = re.compile(r"\[tool:\s*(\w*).*")
_NO_CODE = re.compile(r"[\s;]*")


class Remarks:
    """Work is a tagged comment, or any beside a `skip`. Any comment can name a branch of an `either`."""

    def __init__(self, module: Module) -> None:
        assert module.algorithm
        self._plain = module.plain
        self.above: dict[tree.Statement, list[str]] = defaultdict(list)
        self.beside: dict[tree.Statement, list[str]] = defaultdict(list)
        self.below: dict[tree.Statement, list[str]] = defaultdict(list)
        self.titles: dict[tree.Statement, str] = {}
        """By the first statement of a branch."""
        owners: tuple[tree.Macro | tree.Process, ...] = (
            *module.algorithm.macros,
            *module.algorithm.processes,
        )
        for owner in owners:
            statements = list(tree.statements(owner.body))
            for comment, words in self._comments(owner.span.to(self._line_of(owner.span.after))):
                index = bisect_left(statements, comment.start, key=lambda each: each.span.start)
                before = statements[index - 1] if index else None
                self._place(comment, words, before, next(iter(statements[index : index + 1]), None))

    def _comments(self, span: Span) -> Iterator[tuple[Span, str]]:
        """A tagged comment goes on in the untagged ones that are lined up right under it."""
        comments = list(reversed(self._plain.comments_in(span)))
        while comments:
            first = last = comments.pop()
            words = _words(first)
            while comments and _TAG.match(words) and self._continues(last, comments[-1]):
                words += " " + _words(last := comments.pop())
            if words and not words.startswith("interlock:"):
                yield first, words

    def _continues(self, last: Span, comment: Span) -> bool:
        lined_up = (comment.line, comment.column) == (last.line + 1, last.column)
        is_new = _TAG.match(_words(comment)) or _words(comment).startswith("interlock:")
        return lined_up and not is_new and self._touch(last, comment)

    def _place(
        self, comment: Span, words: str, before: tree.Statement | None, after: tree.Statement | None
    ) -> None:
        """`before` and `after` are the statements that begin nearest on either side."""
        tag = _TAG.match(words)
        work = _TOOL.sub(lambda tool: f"(use `{tool[1]}`)", words[tag.end() if tag else 0 :])
        is_plain = before is not None and not tree.blocks(before)
        follows = before is not None and is_plain and self._touch(before.span, comment)
        leads = after is not None and self._touch(comment, after.span)
        if not work:
            return
        if (
            before
            and is_plain
            and comment.line <= before.span.after.line
            and not self._opens(before, comment)
        ):
            if tag or isinstance(before, tree.Skip):
                self.beside[before].append(work)
        elif not tag:
            if after and leads and not follows:
                self.titles.setdefault(after, work)
        elif before and (not after or (follows and (not leads or isinstance(after, tree.Label)))):
            self.below[before].append(work)
        elif after:
            self.above[after].append(work)

    def _touch(self, first: Span, second: Span) -> bool:
        """Whether no code stands between them."""
        return bool(_NO_CODE.fullmatch(self._plain.text, min(first.end, second.start), second.start))

    def _opens(self, statement: tree.Statement, comment: Span) -> bool:
        """Whether another branch begins between them."""
        return bool(re.search(r"\b(?:or|else)\b", self._plain.text[statement.span.end : comment.start]))

    @staticmethod
    def _line_of(place: Span) -> Span:
        return place.source.line(place.line)


def _words(comment: Span) -> str:
    text = comment.text[2:-2] if comment.text.startswith("(*") else comment.text[2:]
    return " ".join(text.split())
