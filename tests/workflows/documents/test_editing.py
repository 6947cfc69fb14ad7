import json
import random

import pytest
import yaml

from interlock.core import Source, apply_edits
from interlock.workflows.documents import MovedSecretError, locate, parse_document
from interlock.workflows.documents.editing import is_same, offsets, respelt, rewritten

TEXTS = [
    "plain",
    "two words",
    "",
    " padded ",
    "it's",
    'say "hi"',
    "a: b # c",
    "one\ntwo",
    "one\n\ntwo\n",
    "yes",
]
TEXTS += [
    "12",
    "2024-01-02",
    "back\\slash",
    "Grüße 😀",
    "{{#a.b#}}",
    "tab\there",
    "\u2028",
    "word " * 30 + "end",
]


def changed(text, change):
    root = parse_document(Source("flow", text)).root
    return apply_edits(root.span.source, rewritten(root, change(root.value))).text


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{"a":1,"b":{"c":2}}', '{"a":1,"n":[1,{"k":"é"}]}'),
        ('{ "a": 1, "b": 2 }', '{ "a": 1, "n": [1, {"k": "é"}] }'),
        (
            '\ufeff{\r\n\t"b": 2,\r\n\t"a": 1.0\r\n}',
            '\ufeff{\r\n\t"a": 1.0,\r\n\t"n": [\r\n\t\t1,\r\n\t\t{\r\n\t\t\t"k": "é"\r\n\t\t}\r\n\t]\r\n}',
        ),
        ("a: 1  # kept\n# also\nb: 2  # gone\n", "a: 1  # kept\n# also\nn:\n- 1\n- k: 'é'\n"),
        ("\ufeffb: 2\r\na: 0x1 # kept", "\ufeffa: 0x1 # kept\r\nn:\r\n- 1\r\n- k: 'é'"),
    ],
)
def test_members_come_and_go_in_the_layout_of_the_file(before, after):
    assert changed(before, lambda old: {"a": old["a"], "n": [1, {"k": "é"}]}) == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{"a": "\\u0041\\/"}', '{"a": "\\u0041\\/ It\'s\\nnew."}'),
        ("a: old # note\n", "a: old It's\n\n  new. # note\n"),
        ("a: 'old\n    text'\n", "a: 'old\n    text It''s\n\n    new.'\n"),
        ('a: "old"\n', 'a: "old It\'s\\nnew."\n'),
        ("a: |-\r\n    old\r\nb: 1\r\n", "a: |-\r\n    old It's\r\n    new.\r\nb: 1\r\n"),
        ("a: >-\n  old\n  text\n", "a: >-\n  old\n  text It's\n\n  new.\n"),
    ],
)
def test_a_string_keeps_its_style(before, after):
    assert changed(before, lambda old: {**old, "a": old["a"] + " It's\nnew."}) == after


def test_a_plain_scalar_gets_quotes_when_it_needs_them():
    assert changed("a: old\n", lambda _: {"a": "old: new"}) == "a: 'old: new'\n"
    assert changed("a: no1\n", lambda _: {"a": "no"}) == "a: 'no'\n"


def test_a_secret_is_never_put_in_other_quotes():
    with pytest.raises(MovedSecretError):
        changed("a: https://x.test/?token=abcd1234efgh\n", lambda old: {"a": "see: " + old["a"]})


def test_the_other_uses_of_an_alias_stay_as_they_are():
    text = "a: &x\n  k: 1\nb: *x\nc:\n  <<: *x\n  m: 0\n"
    after = changed(text, lambda old: {**old, "b": {"k": 2}, "c": {"k": 3, "m": 0}})
    assert after == 'a: &x\n  k: 1\nb: {"k": 2}\nc:\n  <<: *x\n  m: 0\n  k: 3\n'


def test_a_span_behind_escapes_is_respelt():
    string = parse_document(Source("flow", '{"a": "\\u00e9\\n$(\\"Old\\")"}')).root["a"]
    span = locate(string, 5, 8)
    assert offsets(string, span) == (5, 8)
    assert (
        apply_edits(span.source, respelt(string, span, "A\\B")).text == '{"a": "\\u00e9\\n$(\\"A\\\\B\\")"}'
    )


def some_value(chance, depth):
    size = chance.randrange(4)
    if depth and chance.random() < 0.7:
        items = [some_value(chance, depth - 1) for _ in range(size)]
        return (
            items if chance.random() < 0.4 else dict(zip(chance.sample("abcdef", size), items, strict=True))
        )
    return chance.choice([*TEXTS, None, True, 1, 0.5])


def mutated(chance, value):
    if chance.random() < 0.15:
        return some_value(chance, 2)
    if isinstance(value, dict):
        kept = {key: mutated(chance, each) for key, each in value.items() if chance.random() < 0.8}
        return kept | {key: some_value(chance, 2) for key in "xy" if chance.random() < 0.2}
    if isinstance(value, list):
        kept = [mutated(chance, each) for each in value if chance.random() < 0.8]
        return kept + [some_value(chance, 2)] * (chance.random() < 0.3)
    if isinstance(value, str) and chance.random() < 0.6:
        at = chance.randint(0, len(value))
        return value[:at] + chance.choice(TEXTS) + value[at + chance.randrange(3) :]
    return value


WRITERS = [
    json.dumps,
    lambda value: json.dumps(value, indent=3, ensure_ascii=False).replace("\n", "\r\n"),
    lambda value: yaml.safe_dump(value, allow_unicode=True, width=40),
    lambda value: yaml.safe_dump(value, default_flow_style=None, line_break="\r\n"),
    *(lambda value, style=style: yaml.safe_dump(value, default_style=style, width=40) for style in "|>"),
]


@pytest.mark.slow
@pytest.mark.parametrize("writer", range(len(WRITERS)))
def test_another_parser_reads_back_what_was_asked_for(writer):
    for seed in range(60):
        chance = random.Random(seed)
        old = {"top": some_value(chance, 3), "end": ["x"]}
        new = {"top": mutated(chance, old["top"]), "end": ["x"]}
        before = WRITERS[writer](old)
        if "!!" in before or "\u2028" in before:  # The reader obeys no tags, and knows no such line break.
            continue
        after = changed(before, lambda _, new=new: new)
        assert is_same((json.loads if writer < 2 else yaml.safe_load)(after), new), (before, after)
