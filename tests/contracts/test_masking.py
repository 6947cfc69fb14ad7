import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from interlock.contracts.policies import Masker, patterns, revealed
from interlock.topology.policies import Mask

ALL = Mask(("name",), ("email", "card", "phone", "ssn"), (r"ID-\d+", "z*"))


def masked(value):
    return Masker(lambda: 1).masked(value, ALL)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("<a.b+c@mail.example.co.uk>.", "<[email 1.1]>."),
        ("'o'neil@example.ie', jörg@bücher.de", "'[email 1.1]', [email 1.2]"),
        ("4111111111111111", "[card 1.1]"),
        ("no. 77 4111 1111 1111 1111 12/29", "no. 77 [card 1.1] 12/29"),
        ("3782-822463-10005", "[card 1.1]"),
        ("4111\N{NO-BREAK SPACE}1111 1111 1111", "[card 1.1]"),
        ("+44 20 7946 0958 or +1 (202) 555-0142", "[phone 1.1] or [phone 1.2]"),
        ("(202) 555-0142, 1-202-555-0142", "[phone 1.1], [phone 1.2]"),
        ("078-05-1120", "[ssn 1.1]"),
        ("ID-7 ID-8 ID-7", "[masked 1.1] [masked 1.2] [masked 1.1]"),
        ("ID-202-555-0142", "[masked 1.1]"),
        ('{"NAME": "A \\"B\\"", "n": 1}', '{"NAME": "[name 1.1]", "n": 1}'),
        ("{'name': 'Ada Lov", "{'name': '[name 1.1]"),
    ],
)
def test_what_is_found_in_text(text, shown):
    assert masked(text) == shown


@pytest.mark.parametrize(
    "value",
    [
        "4111111111111112",
        "1798200000006",
        "2026-12-25 11:50",
        "user@host",
        "1,234.50",
        "+5",
        1234567890,
        1.5,
        True,
        None,
    ],
)
def test_near_misses_stay(value):
    assert masked(value) == value


def test_a_field_is_masked_whole_and_wherever_it_is_repeated():
    value = {
        "note": "for Ada King, aged 36",
        "to": [{"Name": {"full": "Ada King", "age": 36}}],
        "n": 4111111111111111,
    }
    assert masked(value) == {
        "note": "for [name 1.1], aged 36",
        "to": [{"Name": "[name 1.2]"}],
        "n": "[card 1.3]",
    }


def test_a_mask_is_not_masked_again_and_a_look_alike_is_no_shelter():
    masker, digits = Masker(lambda: 1), Mask(patterns=(r"\d+",))
    once = masker.masked("x 55", digits)
    assert masker.masked(once, digits) == once
    assert "77" not in masker.masked("[masked 77.1]", digits)


@pytest.mark.parametrize("unit", ["a", "a'", "a.", "a@", "411 ", "+1", '"name":', '"name": "\\'])
def test_a_long_text_does_not_hang(unit):
    assert masked(unit * 5_000 + " a@example.org").endswith("]")


TEXT = st.lists(st.sampled_from(["name", "a@b.c", "ID-1", " ", '"name":"', "x"])).map("".join)
VALUES = st.recursive(
    TEXT | st.integers(), lambda part: st.lists(part) | st.dictionaries(TEXT, part), max_leaves=8
)


@settings(max_examples=40, deadline=None)
@given(VALUES)
def test_what_is_hidden_comes_back_whole(value):
    hidden = Masker(lambda: 1).hidden(value, ALL)
    assert revealed(hidden) == value
    assert "a@b.c" not in json.dumps(hidden)


def test_a_text_that_a_pattern_cannot_get_through_is_masked_whole(monkeypatch):
    monkeypatch.setattr(patterns, "MOST_SECONDS", 0.01)
    assert Masker(lambda: 1).masked("a" * 200 + "!", Mask(patterns=("(a|aa)+$",))) == "[masked 1.1]"
