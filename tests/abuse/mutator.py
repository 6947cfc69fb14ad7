"""Damages any text file, in a way that its seed decides."""

import codecs
import json
import re
from contextlib import suppress
from enum import StrEnum
from random import Random
from typing import NamedTuple

import yaml


class Kind(StrEnum):
    CUT = "cut"
    """Something other than white space is missing from the end."""
    RECODED = "recoded"
    """It says what it said before."""
    EDITED = "edited"


class Mutant(NamedTuple):
    data: bytes
    kind: Kind
    how: str


_TOKEN = re.compile(r"\w+|\s+|\S")
_WORD = re.compile(r"\w+")
_SCRAPS = [
    *re.split(" ", r'{ } [ ] ( ) (* *) << >> " ; , : . || := /\ \* \ == ==== ---- - # & * ! ? | > @ $ <1>'),
    *re.split(" ", "or else process macro define goto while await with either skip self pc Done TRUE null"),
    *re.split(" ", r"0 -1 1e999 NaN 0x1F 2147483648 \u0000 \ud800 {{ }} {{# #}} &a *a <<: !!binary ---"),
    *("", " ", "\t", "\r", "\n", "\0", "\f", "\x1b[2J", "\x85", "é", "²", "😀", "\u2028", "\ufeff"),
    "9" * 5000,
]
_ODD_VALUES = [
    *(None, True, False, 0, -1, 0.5, 2**31, 10**30, 10**400, 1e308, float("nan"), float("inf")),
    *("", " ", "0", "-1", "²", "9" * 5000, "\0", "\n", "\ud800", "😀", "../x", "(", "={{", "{{#.#}}"),
    *([], [[]], [None], [0], [""], [{}], {}, {"": None}, {"id": []}),
]
_BRACKETS = ("[", "]"), ('{"a":', "}"), ("(", ")"), ("{", "}"), ("<<", ">>"), ("(*", "*)"), ("-", "")
_DEPTHS = 30, 90, 300, 900, 20_000
_NEST = "a place for nesting"


def mutate(text, seed):
    chance = Random(seed)
    change, kind = chance.choice(_CHANGES)
    changed = change(text, chance)
    data = changed if isinstance(changed, bytes) else changed.encode("utf-8", "backslashreplace")
    return Mutant(data, kind, change.__name__.strip("_").replace("_", " "))


def _cut_at_a_byte(text, chance):
    data = text.rstrip().encode()
    return data[: chance.randrange(len(data))]


def _cut_at_a_line(text, chance):
    lines = text.rstrip().splitlines(keepends=True)
    return "".join(lines[: max(len(lines) - chance.choice([1, 2, chance.randint(1, len(lines))]), 0)])


def _another_encoding(text, chance):
    text = text.replace("\n", chance.choice(["\n", "\r\n", "\r"]))
    codec = chance.choice(["utf-8", "utf-8", "latin-1", "utf-16-le", "utf-16-be", "utf-32-le"])
    with suppress(UnicodeEncodeError):
        return codecs.encode(chance.choice(["", "\ufeff"]) + text, codec)
    return text.encode("latin-1") if max(text) <= "\xff" else text.encode()


def _bytes(text, chance):
    data = bytearray(text.encode())
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(data))
        data[at : at + chance.choice([0, 1, 1, 8])] = chance.choice([b"\0", b"\0" * 64, chance.randbytes(1)])
    return bytes(data)


def _tokens(text, chance):
    tokens = _TOKEN.findall(text)
    for _ in range(chance.choice([1, 1, 2, 3])):
        at = chance.randrange(len(tokens))
        tokens[at] = chance.choice(["", tokens[at] + " "]) + chance.choice(chance.choice([_SCRAPS, tokens]))
    return "".join(tokens)


def _a_word(text, chance):
    """For another that follows the same character elsewhere, so that the file often still parses."""
    words = list(_WORD.finditer(text))
    if not words:
        return _tokens(text, chance)
    old = chance.choice(words)
    new = chance.choice([each for each in words if text[each.start() - 1] == text[old.start() - 1]])
    return text[: old.start()] + new[0] + text[old.end() :]


def _lines(text, chance):
    lines = text.splitlines(keepends=True) or [""]
    at = chance.randrange(len(lines))
    line = lines[at] if chance.random() < 0.3 else lines.pop(at)
    if chance.random() < 0.6:
        lines.insert(max(at + chance.choice([-2, -1, 1, 2, chance.randint(-at, len(lines))]), 0), line)
    return "".join(lines)


def _nesting(text, chance):
    (opening, closing), depth = chance.choice(_BRACKETS), chance.choice(_DEPTHS)
    word = chance.choice(list(_WORD.finditer(text)))
    return f"{text[: word.start()]}{opening * depth}{word[0]}{closing * depth}{text[word.end() :]}"


def _a_value(text, chance):
    """In JSON, one of its lines, an event stream or YAML."""
    with suppress(ValueError):
        return _json_with_a_change(text, chance)
    lines = text.splitlines()
    if objects := [at for at, line in enumerate(lines) if re.fullmatch(r'(data: )?\{".*\}', line)]:
        at = chance.choice(objects)
        prefix, brace, rest = lines[at].partition("{")
        with suppress(ValueError):
            lines[at] = prefix + _json_with_a_change(brace + rest, chance)
            return "\n".join(lines) + "\n"
    with suppress(yaml.YAMLError):
        if isinstance(document := yaml.safe_load(text), dict):
            return _nested(yaml.safe_dump(_changed(document, chance), sort_keys=False), _NEST, chance)
    return _a_word(text, chance)


def _json_with_a_change(text, chance):
    return _nested(
        json.dumps(_changed(json.loads(text), chance), separators=(",", ":")), f'"{_NEST}"', chance
    )


def _nested(text, place, chance):
    (opening, closing), depth = chance.choice(_BRACKETS[:2]), chance.choice(_DEPTHS)
    return text.replace(place, f"{opening * depth}0{closing * depth}")


def _changed(document, chance):
    root = [document]
    places = list(_places(root))
    parent, key = chance.choice(places)
    other_parent, other_key = chance.choice(places)
    old, other = parent[key], json.loads(json.dumps(other_parent[other_key]))
    if isinstance(old, str) and _WORD.search(old) and chance.random() < 0.4:
        # A string may hold an expression, a script, more JSON or a whole protocol.
        parent[key] = chance.choice([_tokens, _a_word, _lines, _nesting, _a_value])(old, chance)
    elif parent is not root and chance.random() < 0.2:
        del parent[key]
    else:
        twice = old * 2 if isinstance(old, list) else [old]
        parent[key] = chance.choice([*chance.sample(_ODD_VALUES, 6), other, other, twice, _NEST])
    return root[0]


def _places(value):
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, key
        yield from _places(value[key])


_CHANGES = [
    (_cut_at_a_byte, Kind.CUT),
    (_cut_at_a_line, Kind.CUT),
    *[(_another_encoding, Kind.RECODED)] * 2,
    *[
        (change, Kind.EDITED)
        for change in (_bytes, _nesting, *[_tokens, _a_word, _lines] * 2, *[_a_value] * 8)
    ],
]
