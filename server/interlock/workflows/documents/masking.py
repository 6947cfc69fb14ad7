"""Puts masks on the secrets of a file's text, and of a run's values."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import reduce
from operator import getitem
from typing import Any

from interlock.core import Finding, Source
from interlock.workflows.documents.document import MASK
from interlock.workflows.documents.scalars import locate
from interlock.workflows.documents.secrets import Secrets, literal_parts, names_a_credential, secret_places
from interlock.workflows.documents.shapes import Range, by_shape
from interlock.workflows.documents.tree import Tree, members_at, walk

# Line breaks and indents stay, and so does a backslash that joins two lines: the file reads as before.
_HIDDEN = re.compile(r"(?:(?!\\[\r\n])\S|(?<=\S) (?=\S))+")
_WORD_OR_KEY = re.compile(
    r"(?P<key>\"[\w -]{1,40}\"(?=\s*:)|^[ -]*[A-Za-z_]{1,40}(?=:\s))|[^\s\"'\[\]{},:]+", re.MULTILINE
)
_SHORTEST_SHAPE = 8


def masked_source(root: Tree, secrets: Secrets) -> Source:
    """The text of a tree, of the same length and structure, with no secret. `secrets` learns them."""
    source = root.span.source
    strings = {tree.span.start: tree for tree in walk(root) if isinstance(tree.value, str)}.values()
    found: list[tuple[Tree, list[Range]]] = []
    for tree in walk(root):
        members = members_at(tree)
        for path in secret_places(tree.value) if members else ():
            string = members[str(path[0])].at(path[1:])
            found.append((string, list(literal_parts(string.value))))
            secrets.learn(string.value, () if names_a_credential(path) else found[-1][1])
    for string in strings:
        found.append((string, list(by_shape(string.value))))
        secrets.learn(string.value, found[-1][1])
    found += [(string, list(secrets.echoes(string.value))) for string in strings]
    spans = [locate(string, *each) for string, ranges in found for each in ranges if each[0] < each[1]]
    written = [(span.start, span.end) for span in spans] + list(_in_comments(root, secrets))
    pieces = (piece.span() for each in written for piece in _HIDDEN.finditer(source.text, *each))
    return Source(source.name, _masked(source.text, pieces))


def mask_values(containers: Iterable[Any], secrets: Secrets) -> None:
    """Masks, in place, the strings that stand directly in each of these objects and lists."""
    strings: list[tuple[Any, str | int]] = []
    shapes: dict[str, list[Range]] = {}
    for container in containers:
        is_object = isinstance(container, dict)
        for *path, last in list(secret_places(container)) if is_object else ():
            holder = reduce(getitem, path, container)
            ranges = list(literal_parts(holder[last]))
            secrets.learn(holder[last], () if names_a_credential((*path, last)) else ranges)
            holder[last] = _masked(holder[last], ranges)
        for key, value in container.items() if is_object else enumerate(container):
            if isinstance(value, str) and len(value) >= _SHORTEST_SHAPE:
                strings.append((container, key))
                if value not in shapes:
                    shapes[value] = list(by_shape(value))
                    secrets.learn(value, shapes[value])
    hidden = {
        text: _masked(text, ranges)
        for text, own in shapes.items()
        if (ranges := [*own, *secrets.echoes(text)] if secrets.known else own)
    }
    for container, key in strings if hidden else ():
        container[key] = hidden.get(container[key], container[key])


def masked_text(text: str, known: Iterable[str]) -> str:
    """Of the same length, without these secrets and whatever has the shape of one."""
    holder = [text]
    mask_values([holder], Secrets(known))
    return holder[0]


def without_values(finding: Finding) -> Finding:
    """For a file that does not parse, where no secret can be told from other text: all but keys is masked."""
    span = finding.span
    text = _WORD_OR_KEY.sub(lambda found: found["key"] or MASK * len(found[0]), span.source.text)
    hidden = Source(span.source.name, text).span(span.start, span.end)
    message = finding.message.replace(span.text, hidden.text) if len(span.text) > 5 else finding.message
    return replace(finding, message=message, span=hidden, notes=(), fixes=())


def _masked(text: str, ranges: Iterable[Range]) -> str:
    pieces, done = [], 0
    for start, end in sorted(ranges):
        if end > done:
            start = max(start, done)
            pieces += [text[done:start], MASK * (end - start)]
            done = end
    return "".join(pieces) + text[done:]


def _in_comments(root: Tree, secrets: Secrets) -> Iterator[Range]:
    """A key that was commented out, or that a later one of its name overrides, is still a key."""
    text = root.span.source.text
    scalars = [each.span for tree in walk(root) for each in (tree.key, tree) if each and not each.children]
    done = 0
    for start, end in [*sorted((span.start, span.end) for span in scalars), (len(text), len(text))]:
        if len((gap := text[done:start]).strip()) > _SHORTEST_SHAPE:
            yield from ((done + first, done + last) for first, last in (*by_shape(gap), *secrets.echoes(gap)))
        done = max(done, end)
