"""The form in which n8n's database keeps an execution: one list, in which each string is an index."""

from typing import Any

from interlock.core import Code
from interlock.workflows.documents import refusal
from interlock.workflows.documents.records import MAX_DEPTH, too_deep
from interlock.workflows.platforms.reader import Records
from interlock.workflows.platforms.steps import decoded

_MAX_GROWTH = 50_000_000
"""Entries may be shared, so a small file can stand for a huge one."""


def is_flatted(value: Any) -> bool:
    return (
        isinstance(value, list)
        and bool(value)
        and isinstance(value[0], dict)
        and isinstance(value[0].get("resultData"), str)
    )


def unpack(records: Records, name: str) -> Records:
    """Each execution as the API gives it, or at least its `data`. Raises FindingError."""
    return [_unpacked(each, name) for each in records]


def _unpacked(record: Any, name: str) -> Any:
    if is_flatted(record):
        return _Table(record, name).root()
    if isinstance(record, list):
        return [_unpacked(each, name) if isinstance(each, dict) else each for each in record]
    if isinstance(record, dict) and "data" in record:
        return {**record, "data": _unpacked(decoded(record["data"]), name)}
    return record


class _Table:
    def __init__(self, entries: list[Any], name: str) -> None:
        self._entries = entries
        self._name = name
        self._done: dict[int, tuple[Any, int]] = {}

    def root(self) -> Any:
        value, size = self._entry(0, 0)
        if size > _MAX_GROWTH:
            raise refusal(Code.TOO_LARGE, self._name, f"unpacks to more than {_MAX_GROWTH:,} values")
        return value

    def _entry(self, index: int, depth: int) -> tuple[Any, int]:
        """A value, and how many it holds. One that holds itself has null in that place."""
        entry = self._entries[index]
        if not isinstance(entry, dict | list):
            return entry, 1
        if depth > MAX_DEPTH:
            raise too_deep(self._name)
        if index not in self._done:
            self._done[index] = None, 1
            members = [
                self._member(each, depth) for each in (entry.values() if isinstance(entry, dict) else entry)
            ]
            values = [value for value, _ in members]
            whole = dict(zip(entry, values, strict=True)) if isinstance(entry, dict) else values
            self._done[index] = whole, 1 + sum(size for _, size in members)
        return self._done[index]

    def _member(self, member: Any, depth: int) -> tuple[Any, int]:
        if not isinstance(member, str):
            return member, 1
        if not (member.isascii() and member.isdigit()):
            return member, 1  # A dump that was half decoded.
        if len(member) > 9 or int(member) >= len(self._entries):
            raise refusal(
                Code.SYNTAX, self._name, "refers to an entry that it does not have", "save it again"
            )
        return self._entry(int(member), depth + 1)
