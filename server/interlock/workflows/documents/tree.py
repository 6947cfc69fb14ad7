"""Ways about a tree whose shape nobody has checked."""

from collections.abc import Iterator

from interlock.topology.jsontree import Node

Tree = Node
"""A value of a JSON or YAML file, with its span."""


def find(tree: Tree | None, *keys: str) -> Tree | None:
    for key in keys:
        tree = tree and tree.get(key)
    return tree


def text_at(tree: Tree | None, *keys: str) -> str:
    """Empty if there is no string there."""
    found = find(tree, *keys)
    return found.value if found and isinstance(found.value, str) else ""


def list_at(tree: Tree | None, *keys: str) -> tuple[Tree, ...]:
    """Empty if there is no list there."""
    found = find(tree, *keys)
    return found.children if found and isinstance(found.value, list) else ()


def members_at(tree: Tree | None, *keys: str) -> dict[str, Tree]:
    """Empty if there is no object there."""
    found = find(tree, *keys)
    return {child.key.value: child for child in found.children if child.key} if found else {}


def walk(tree: Tree | None) -> Iterator[Tree]:
    """The tree and every value in it, in the file's order."""
    pending = [tree] if tree else []
    while pending:
        yield (each := pending.pop())
        pending += reversed(each.children)
