"""Credentials that are known by the name that they stand under, or by having been seen before."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache, reduce
from operator import getitem
from typing import Any
from urllib.parse import quote

from interlock.workflows.documents.document import MASK
from interlock.workflows.documents.shapes import SCHEME, SECRET_WORD, SOMETIMES_SECRET, Range

Place = tuple[str | int, ...]

_SECRET_NAME = re.compile(rf"{SECRET_WORD}(?:[-_ ]?\d+)?$", re.IGNORECASE)
_LABELS = ("name", "key", "variable")
_HOLDERS = ("value", "stringValue", "content", "input", "default", "defaultValue")
_PREFIX = re.compile(rf"=?{SCHEME}", re.IGNORECASE)
_TEMPLATE = re.compile(r"\{\{.*?(?:\}\}|\Z)", re.DOTALL)
_QUOTED = re.compile(rf"([(\[] ?)?([\"'`]){SCHEME}(.*?)\2", re.IGNORECASE)
_LONG_TOKEN = re.compile(r"=?[\w.~+/%=-]{16,}", re.ASCII)
_WORD = re.compile(r"[\w-]{8,}")
_SHORTEST_ECHO = 8
_MAX_PHRASES = 100


class Secrets:
    """Those seen so far, so that each is also hidden where it is repeated under another name."""

    def __init__(self, known: Iterable[str] = ()) -> None:
        self.known: set[str] = set()
        self._words: set[str] = set()
        self._phrases: list[str] = []
        for secret in sorted(known):
            self._learn(secret)

    def learn(self, text: str, ranges: Iterable[Range]) -> None:
        for start, end in ranges:
            self._learn(text[start:end])

    def echoes(self, text: str) -> Iterator[Range]:
        for phrase in self._phrases:
            at = text.find(phrase)
            while at >= 0:
                yield at, at + len(phrase)
                at = text.find(phrase, at + len(phrase))
        if self._words:
            yield from (word.span() for word in _WORD.finditer(text) if word[0] in self._words)

    def _learn(self, secret: str) -> None:
        # A short or plain word would be hidden where it is no secret, as in the name of a field.
        if len(secret) < _SHORTEST_ECHO or MASK in secret or secret in self.known or _is_plain(secret):
            return
        self.known.add(secret)
        if len(self._phrases) < _MAX_PHRASES:
            self._phrases += {secret, quote(secret.encode("utf-8", "replace"), safe="")}
        else:
            # A token in each of many items: looking up each word keeps the search linear.
            self._words.update(word for word in _WORD.findall(secret) if not _is_plain(word))


def literal_parts(text: str) -> Iterator[Range]:
    """Of a value that is a secret: all but its scheme, such as `Bearer`, and the references in it."""
    prefix = _PREFIX.match(text)
    start = prefix.end() if prefix else 0
    for template in _TEMPLATE.finditer(text, start):
        if len(text[start : template.start()].strip()) > 1:
            yield start, template.start()
        # A string in brackets names a node or a field.
        yield from (each.span(3) for each in _QUOTED.finditer(text, *template.span()) if not each[1])
        start = template.end()
    if text[start:].strip():
        yield start, len(text)


def secret_places(mapping: Mapping[str, Any]) -> Iterator[Place]:
    """The paths from an object to the strings that its keys, or its label, mark as secrets."""
    for key, value in mapping.items():
        if _is_secret_name(key):
            yield from _strings(value, (key,))
            if isinstance(value, list):
                yield from ((key, index) for index, each in enumerate(value) if isinstance(each, str))
        elif key == "credentials":
            yield from _credentials(value, (key,))
        elif key == "customData" and isinstance(value, dict) and "addTo" in value:
            yield from _custom_header(value.get("data"), (key, "data"))
        elif isinstance(value, str) and (
            (key in _LABELS and _is_secret_name(value))
            or (key in ("value_type", "type") and value == "secret")
        ):
            yield from _strings(mapping, ())
        elif key in _LABELS and isinstance(value, str) and re.fullmatch(SOMETIMES_SECRET, value, re.I):
            yield from (each for each in _strings(mapping, ()) if _is_a_token(mapping, each))


def names_a_credential(path: Place) -> bool:
    """It only points into the platform's vault. It is hidden, but the same words elsewhere are no secret."""
    return path[0] == "credentials" and path[-1] in ("id", "name")


def _strings(value: Any, path: Place) -> Iterator[Place]:
    """A string, or the one that wrappers such as `{type: constant, value: ...}` hold."""
    if isinstance(value, str):
        yield path
    elif isinstance(value, dict):
        for key in _HOLDERS:
            yield from _strings(value.get(key), (*path, key))


def _is_a_token(holder: Any, path: Place) -> bool:
    text = reduce(getitem, path, holder)
    return bool(_LONG_TOKEN.fullmatch(text) and re.search(r"\d", text))


def _custom_header(entries: Any, path: Place) -> Iterator[Place]:
    """Coze lists the name and the value of its own kind of authorization as `Key` and `Value`."""
    for index, each in enumerate(entries if isinstance(entries, list) else ()):
        if isinstance(each, dict) and each.get("name") == "Value":
            yield from _strings(each, (*path, index))


def _credentials(value: Any, path: Place) -> Iterator[Place]:
    if isinstance(value, str):
        yield path
    elif isinstance(value, dict):
        for key, each in value.items():
            yield from _credentials(each, (*path, key))


@lru_cache(maxsize=4096)
def _is_secret_name(name: str) -> bool:
    return _SECRET_NAME.search(name[-40:]) is not None


def _is_plain(word: str) -> bool:
    return re.fullmatch(r"[A-Za-z]?[a-z_]{0,14}", word) is not None
