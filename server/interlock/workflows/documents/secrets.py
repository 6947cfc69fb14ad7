"""What counts as a credential: by the name that it stands under, by its shape, or by having been seen."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import quote

from interlock.workflows.documents.document import MASK

Range = tuple[int, int]

_SECRET_WORD = (
    r"(?:api|access|secret|private|subscription|license|functions|app|auth|encryption|signing)[-_ ]?key"
    r"|token|secret|passw(?:or)?d|passphrase|pwd|authorization|cookie|bearer|jwt"
)
_SECRET_NAME = re.compile(rf"(?:{_SECRET_WORD}|\bx-auth|signature)(?:[-_ ]?\d+)?$", re.IGNORECASE)
_LABELS = ("name", "key", "variable")
_HOLDERS = ("value", "stringValue", "content", "input", "default", "defaultValue")
_SCHEME = r"(?:(?:bearer|basic|token|digest|bot|api-?key|key) +)?"

# Each has one group, which is the secret. They are matched against lower-case text.
_SHAPES = re.compile(
    "|".join(
        (
            rf"(?:{_SECRET_WORD})\\?[\"']?\]?\s{{0,3}}[:=]\s{{0,3}}\\?[\"'`]{_SCHEME}([^\"'`\\\n{{$]{{4,}})(?=\\?[\"'`])",
            rf"(?:authorization|cookie): ?{_SCHEME}+(?=[^\s{{$\"'`(]{{6}})(?![\w.]+[,;)(\[]| ?[\w.]+ ?}})([^\r\n{{\"'`\\]+)",
            rf"(?:{_SECRET_WORD})(?::[ ]?|=)(?=[\w.~+/%-]{{0,200}}\d)([\w.~+/%=-]{{8,}}+)(?![(\[])",
            rf"[?&](?:[\w-]{{0,30}}(?:{_SECRET_WORD}|signature)|key|sig|auth|appid|code(?==[^&\s]{{20}}))=([^&#\s\"'`\\{{$<]+)",
            r"\b(?:bearer|basic) +(?=[\w.~+/-]{0,200}[\d=])([\w.~+/=-]{8,})",
            r"://[^\s/:@]{0,200}:([^\s/@{$]{1,200})@",
            r"(?:hooks\.slack\.com/\w+/|discord(?:app)?\.com/api/webhooks/|api\.telegram\.org/bot|/bot/v2/hook/)([\w/:-]{20,})",
            r"private key-----([^-]{16,})",
            r"(?<![\w-])((?:sk|rk|pk|app|dataset|tvly|fc|pplx|xai|glpat|xox[a-z]|xapp)-(?=[\w-]{0,200}\d)(?=[\w-]{0,200}[a-z\d]{16})[\w-]{20,}"
            r"|(?:gh[pousr]|github_pat|[sr]k_live|[sr]k_test|whsec|gsk|hf|pat|ntn|shpat|jina)_(?=\w{0,200}\d)\w{20,}"
            r"|a[ks]ia[a-z\d]{16}\b|aiza[\w-]{35}|ya29\.[\w-]{20,}|eyj[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
        )
    )
)
# Far quicker than the shapes, and most text has none of it.
_HINT = re.compile(
    r"key|token|secret|pass|pwd|auth|cookie|bearer|basic|jwt|://|[?&]\w+=|eyj|a[ks]ia|aiza|ya29|[-_][a-z\d]{16}|hook"
)
_LOWER = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz")
_PAIR = re.compile(
    rf"(?:{_SECRET_WORD})\\?[\"']\s*,\s*\\?[\"']?value\\?[\"']?\s*:\s*\\?[\"']{_SCHEME}([^\"'\\\n{{$]{{4,}})"
)
_PREFIX = re.compile(rf"=?{_SCHEME}", re.IGNORECASE)
_TEMPLATE = re.compile(r"\{\{.*?(?:\}\}|\Z)", re.DOTALL)
_QUOTED = re.compile(rf"([(\[]\s*)?([\"'`]){_SCHEME}(.*?)\2", re.IGNORECASE)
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


def by_shape(text: str) -> list[Range]:
    lower = text.lower() if text.isascii() else text.translate(_LOWER)
    if not _HINT.search(lower):
        return []
    found = [*_SHAPES.finditer(lower), *(_PAIR.finditer(lower) if "value" in lower else ())]
    return [each.span(each.lastindex or 0) for each in found]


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


def secret_places(mapping: Mapping[str, Any]) -> Iterator[tuple[str | int, ...]]:
    """The paths from an object to the strings that its keys, or its label, mark as secrets."""
    for key, value in mapping.items():
        if _is_secret_name(key):
            yield from _strings(value, (key,))
            if isinstance(value, list):
                yield from ((key, index) for index, each in enumerate(value) if isinstance(each, str))
        elif key == "credentials":
            yield from _credentials(value, (key,))
        elif key == "customData" and isinstance(value, dict) and "addTo" in value:
            for index, each in enumerate(value["data"] if isinstance(value.get("data"), list) else ()):
                if isinstance(each, dict) and each.get("name") == "Value":
                    yield from _strings(each, (key, "data", index))
        elif isinstance(value, str) and (
            (key in _LABELS and _is_secret_name(value))
            or (key in ("value_type", "type") and value == "secret")
        ):
            yield from _strings(mapping, ())


def names_a_credential(path: tuple[str | int, ...]) -> bool:
    """It only points into the platform's vault. It is hidden, but the same words elsewhere are no secret."""
    return path[0] == "credentials" and path[-1] in ("id", "name")


def masked(text: str, ranges: Iterable[Range]) -> str:
    pieces, done = [], 0
    for start, end in sorted(ranges):
        if end > done:
            start = max(start, done)
            pieces += [text[done:start], MASK * (end - start)]
            done = end
    return "".join(pieces) + text[done:]


def _strings(value: Any, path: tuple[str | int, ...]) -> Iterator[tuple[str | int, ...]]:
    """A string, or the one that wrappers such as `{type: constant, value: ...}` hold."""
    if isinstance(value, str):
        yield path
    elif isinstance(value, dict):
        for key in _HOLDERS:
            yield from _strings(value.get(key), (*path, key))


def _credentials(value: Any, path: tuple[str | int, ...]) -> Iterator[tuple[str | int, ...]]:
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
