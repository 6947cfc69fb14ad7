"""How a header or a record is spelt as one line, with the checksum that shows an edit."""

import json
import zlib
from dataclasses import fields
from functools import cache
from typing import Any

from interlock.runtime.recording.format import FORMAT, VERSION, Header, Record

SIGNATURE = f'{{"format":"{FORMAT}"'.encode()
"""How every recording begins."""

_SEAL = b',"check":"%08x"}'


def header_line(header: Header) -> bytes:
    return _sealed({"format": FORMAT, "version": VERSION, **_as_object(header)})


def record_line(record: Record) -> bytes:
    return _sealed(record)


def is_intact(line: bytes) -> bool:
    text = line.rstrip()
    body = text[: -len(_SEAL % 0)]
    return text == body + _SEAL % zlib.crc32(body)


def is_unfinished_header(line: bytes) -> bool:
    return line.startswith(SIGNATURE) and not line.endswith(b"\n") and b'{"step":' not in line


def _sealed(value: object) -> bytes:
    # Half of a character has no UTF-8, and its backslash form is JSON's own.
    body = _ENCODER.encode(value).encode("utf-8", "backslashreplace").removesuffix(b"}")
    return body + _SEAL % zlib.crc32(body) + b"\n"


def _as_object(value: Any) -> dict[str, Any]:
    """A field that has its default is left out."""
    every = ((name, getattr(value, name), default) for name, default in _defaults(value.__class__))
    return {name: held for name, held, default in every if held != default}


@cache
def _defaults(kind: Any) -> list[tuple[str, object]]:
    return [(each.name, {} if each.default_factory is dict else each.default) for each in fields(kind)]


_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_as_object)
