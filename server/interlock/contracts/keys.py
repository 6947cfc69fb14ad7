"""Keys, which say which steps count for each other."""

import hashlib
import json
from typing import Any, NamedTuple

_EXACT = 2**53
_LONGEST = 60


class Key(NamedTuple):
    identity: str
    """The same for values that are equal in JSON, and short however large they are."""
    words: str = ""
    """Such as ` with the key "c1"`."""


NO_KEY = Key("")


def key_of(value: Any) -> Key:
    """Raises `ValueError` for a value that cannot tell one thing from another."""
    if value is None:
        raise ValueError("it is null")
    text = json.dumps(_canonical(value), sort_keys=True, ensure_ascii=False)
    if len(text) <= _LONGEST:
        return Key(text, f" with the key {text}")
    digest = hashlib.blake2b(text.encode(), digest_size=16).hexdigest()
    return Key(f"#{digest}", f" with the key {text[: _LONGEST - 3]}...")


def _canonical(value: Any) -> Any:
    match value:
        case float() if not abs(value) < _EXACT:
            raise ValueError("it has a number that is too large to be matched exactly")
        case float():
            return int(value) if value.is_integer() else value
        case list():
            return [_canonical(each) for each in value]
        case dict() if all(isinstance(name, str) for name in value):
            return {name: _canonical(each) for name, each in value.items()}
        case str() | int() | None:
            return value
    raise ValueError("it is not a JSON value")
