"""Changes a value of a JSON or YAML file in the file's own style, and no byte besides."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from interlock.core import Edit, FindingError, Span, apply_edits
from interlock.workflows.documents.document import MASK, MovedSecretError, Syntax, syntax_of
from interlock.workflows.documents.scalars import content, locate
from interlock.workflows.documents.spelling import as_json, as_yaml, block_lines, within
from interlock.workflows.documents.tree import Tree, walk
from interlock.workflows.documents.yamltree import parse_yaml

_FIRST_INDENT = re.compile(r"[\[{][\r\n]+([ \t]+)")
_LATER_LINE = re.compile(r"[\r\n]( +)\S")


def rewritten(tree: Tree, value: Any) -> tuple[Edit, ...]:
    """The edits that turn a tree into a plain value. What is the same in both is not touched.

    Raises MovedSecretError.
    """
    return tuple(_changes(tree, value))


def respelt(string: Tree, span: Span, text: str) -> tuple[Edit, ...]:
    """Puts plain text in place of a span within a string. Raises MovedSecretError."""
    return spliced(string, *offsets(string, span), text)


def spliced(string: Tree, start: int, end: int, text: str) -> tuple[Edit, ...]:
    """Puts plain text in place of `string.value[start:end]`. Raises MovedSecretError."""
    if string.value[start:end] == text:
        return ()
    source, wanted = string.span.source, string.value[:start] + text + string.value[end:]
    span = locate(string, start - 1, start).after if 0 < start == end else locate(string, start, end)
    edit = Edit(span, within(string.span.text[0], text, source.newline, _text_indent(string)))
    if syntax_of(source.text) is Syntax.JSON or _reads_as(string, edit, wanted):
        return (edit,)
    if MASK * 2 in wanted:
        raise MovedSecretError("the change would put a credential in other quotes")
    return (Edit(_written(string.span), as_yaml(wanted)),)


def offsets(string: Tree, span: Span) -> tuple[int, int]:
    """The part of `string.value` that is written at a span: the inverse of `locate`."""
    indices = range(len(string.value))
    start = bisect_left(indices, span.start, key=lambda index: locate(string, index, index + 1).start)
    end = bisect_left(indices, span.end, key=lambda index: locate(string, index, index + 1).start)
    return start, end


def is_same(first: object, second: object) -> bool:
    """Unlike `==`, it tells `true` from `1`."""
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(is_same(first[key], second[key]) for key in first)
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(is_same, first, second))
    return first == second and isinstance(first, bool) == isinstance(second, bool)


def _changes(tree: Tree, new: Any) -> Iterator[Edit]:
    old = tree.value
    if is_same(old, new):
        return
    # Changing what an alias stands for would change its other uses too.
    is_own = bool(tree.children) and not tree.span.text.startswith("*")
    if isinstance(old, str) and isinstance(new, str):
        start = _shared(old, new)
        tail = _shared(old[start:][::-1], new[start:][::-1])
        yield from spliced(tree, start, len(old) - tail, new[start : len(new) - tail])
    elif is_own and isinstance(old, dict) and isinstance(new, dict) and old.keys() & new.keys():
        members = {
            each.key.value: each for each in tree.children if each.key and tree.span.contains(each.key.span)
        }
        for key, member in members.items():
            yield from _changes(member, new[key]) if key in new else ()
        yield from _removals(tree, list(members.values()), [key in new for key in members])
        inherited = {key for key in old.keys() & new.keys() if is_same(old[key], new[key])}
        yield from _additions(tree, {key: new[key] for key in new if key not in {*members, *inherited}})
    elif is_own and isinstance(old, list) and isinstance(new, list) and new:
        for item, value in zip(tree.children, new, strict=False):
            yield from _changes(item, value)
        yield from _removals(tree, tree.children, [index < len(new) for index in range(len(old))])
        yield from _additions(tree, new[len(old) :])
    else:
        yield _replacement(tree, new)


def _removals(container: Tree, children: Sequence[Tree], kept: Sequence[bool]) -> Iterator[Edit]:
    for index, child in enumerate(children):
        member = child.member
        if kept[index]:
            continue
        if not any(kept[:index]):
            yield Edit(member.to(children[index + 1].member.before), "")
        elif _is_block(container):
            # Whole lines, so that the comments of its neighbours stay.
            yield Edit(member.source.line(member.line - 1).after.to(_line_end(member)), "")
        else:
            yield Edit(children[index - 1].span.after.to(member), "")


def _additions(container: Tree, added: dict[str, Any] | list[Any]) -> Iterator[Edit]:
    if not added:
        return
    newline = container.span.source.newline
    last = container.children[-1].member
    if _is_block(container):
        lead = newline + " " * len(_before(container.span))
        yield Edit(_line_end(container.span), "".join(lead + line for line in block_lines(added)))
    elif _before(last).strip():
        comma, colon = _separators(container)
        yield Edit(last.after, comma + as_json(added, separators=(comma, colon))[1:-1])
    else:
        step = _step(container)
        lines = as_json(added, step).split("\n")[1:-1]
        yield Edit(
            last.after, "," + "".join(newline + _indent(last) + line.removeprefix(step) for line in lines)
        )


def _replacement(tree: Tree, value: object) -> Edit:
    source = tree.span.source
    if syntax_of(source.text) is Syntax.YAML:
        text = as_json(value) if tree.span.text.startswith('"') else as_yaml(value)
        if tree.key and _is_block(tree):
            return Edit(tree.key.span.after.to(_written(tree.span)), f": {text}")
        return Edit(_written(tree.span), text if tree.span.text else f" {text}")
    if not tree.key or _before(tree.member).strip():
        return Edit(tree.span, as_json(value, separators=_separators(tree)))
    return Edit(tree.span, as_json(value, _step(tree)).replace("\n", source.newline + _indent(tree.member)))


def _reads_as(string: Tree, edit: Edit, wanted: str) -> bool:
    """What a YAML scalar may hold depends on its style and its place, so the parser is asked."""
    if edit.span.end > _written(string.span).end:
        return False
    # Dify's parser is stricter about tabs and controls than ours, and reads more kinds of number.
    if not "".join(re.split(r"[\r\n]", edit.text)).isprintable():
        return False
    if string.span.text[0] not in "'\"|>" and re.match(r"[-+.\d=<]", wanted):
        return False
    with suppress(FindingError):
        root = parse_yaml(apply_edits(string.span.source, [edit]))
        return any(each.span.start == string.span.start and each.value == wanted for each in walk(root))
    return False


def _shared(first: str, second: str) -> int:
    """How many characters they begin with alike."""
    pairs = enumerate(zip(first, second, strict=False))
    return next((index for index, (one, other) in pairs if one != other), min(len(first), len(second)))


def _is_block(tree: Tree) -> bool:
    return bool(tree.children) and not tree.span.text.startswith(("[", "{", "*"))


def _before(span: Span) -> str:
    return span.source.line(span.line).before.to(span.before).text.removeprefix("\ufeff")


def _indent(span: Span) -> str:
    line = span.source.line(span.line).text
    return line[: len(line) - len(line.lstrip(" \t"))]


def _written(span: Span) -> Span:
    """A block scalar's span may take in the line break that ends it."""
    return span.source.span(span.start, span.start + len(span.text.rstrip("\r\n")))


def _line_end(span: Span) -> Span:
    return span.source.line(_written(span).after.line).after


def _text_indent(string: Tree) -> str:
    """For a new line of a YAML scalar."""
    if later := _LATER_LINE.search(content(string).text):
        return later[1]
    return " " * (string.member.column + 1)


def _step(tree: Tree) -> str:
    first = _FIRST_INDENT.search(tree.span.source.text)
    return first[1] if first else "  "


def _separators(tree: Tree) -> tuple[str, str]:
    """Those of the file: minified JSON has no spaces."""
    text = tree.span.source.text
    is_tight = syntax_of(text) is Syntax.JSON and not text[text.find('":') + 2 :].startswith(" ")
    return (",", ":") if is_tight else (", ", ": ")
