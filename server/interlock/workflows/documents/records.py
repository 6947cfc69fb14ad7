"""The JSON values in a run's file: one, one a line, a stream of events, or one among lines of a log.

No tree is built, since nothing points into a run and it may be a hundred times the size of its workflow.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from interlock.core import MAX_NESTING, Code, FindingError, Source
from interlock.workflows.documents.parsing import CUT_SHORT, is_cut_short, refusal

# A run wraps each item in some ten levels of its own.
MAX_DEPTH = 2 * MAX_NESTING

# A log's line may begin with a bracket too, as in `[license SDK] ...`, or `[2026-01-01] ...`.
_OPENING = r"""(?:data:)?[ \t]*+(?=\{\s*+(?:["}]|\Z)|\[\s*+(?:[\[\]{"]|\Z))"""
_AT_LINE_START = re.compile(rf"(?<![^\r\n])\ufeff?{_OPENING}")
_ON_SAME_LINE = re.compile(rf"[ \t]*+{_OPENING}")
_DECODER = json.JSONDecoder(
    parse_int=lambda digits: int(digits) if len(digits) < 100 else float(digits),
    parse_constant=lambda _: None,
)


def read_records(source: Source) -> list[Any]:
    """Not yet masked. Raises FindingError."""
    text, records, at = source.text, [], 0
    if not text.strip("\ufeff \t\r\n"):
        raise refusal(Code.SYNTAX, source.name, "is empty")
    while start := _ON_SAME_LINE.match(text, at) or _AT_LINE_START.search(text, at):
        record, at = decode(source, start.end())
        records.append(record)
    return records


def decode(source: Source, start: int) -> tuple[Any, int]:
    """The JSON value that starts at an offset, and where it ends. Raises FindingError."""
    try:
        return _DECODER.raw_decode(source.text, start)
    except RecursionError:
        raise too_deep(source.name) from None
    except json.JSONDecodeError as error:
        if is_cut_short(error):
            raise refusal(Code.SYNTAX, source.name, "ends in the middle of its JSON", CUT_SHORT) from None
        problem = f"is not valid JSON at line {error.lineno}, column {error.colno}"
        raise refusal(Code.SYNTAX, source.name, problem, error.msg.removesuffix(" at").lower()) from None


def decoded(value: Any) -> Any:
    """An object or a list that may have been stored as JSON text. Any other value is kept."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return _DECODER.decode(value)
    return value


def containers(records: list[Any], name: str) -> Iterator[Any]:
    """Each object and list once, however often it is shared. Raises FindingError."""
    level: list[Any] = [records]
    seen: set[int] = set()
    for _ in range(MAX_DEPTH):
        yield from level
        below = {
            id(value): value
            for each in level
            for value in (each.values() if isinstance(each, dict) else each)
            if isinstance(value, (dict, list)) and value and id(value) not in seen
        }
        if not below:
            return
        seen.update(below)
        level = list(below.values())
    raise too_deep(name)


def too_deep(name: str) -> FindingError:
    return refusal(Code.TOO_LARGE, name, f"is nested more than {MAX_DEPTH} levels deep")
