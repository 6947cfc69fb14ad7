import pytest

from interlock.core import Code, Source
from interlock.pluscal import parse_expression, parse_module
from interlock.pluscal.expressions import shape


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("~ a = b /\\ c", "(~(a = b)) /\\ c"),
        ("- a * b + c", "(-(a * b)) + c"),
        ("a + b - c", "a + (b - c)"),
        ("a - b - c", "(a - b) - c"),
        ("DOMAIN f \\cup s", "(DOMAIN f) \\cup s"),
        ("IF a THEN b ELSE c + 1", "IF a THEN b ELSE (c + 1)"),
        ("r.a[1, 2]", 'r["a"][<<1, 2>>]'),
        ("[f EXCEPT !.a = 1, ![2] = @]", '[[f EXCEPT !["a"] = 1] EXCEPT ![2] = @]'),
        ("CASE a -> 1 [] OTHER -> 2", "CASE a -> 1 [] TRUE -> 2"),
        (" /\\ a\n /\\ \\/ b\n    \\/ c\n /\\ d", "a /\\ (b \\/ c) /\\ d"),
        (" /\\ a\n /\\ b\n => c", "(a /\\ b) => c"),
        (" /\\ a\n /\\ b\n    => c", "a /\\ (b => c)"),
        ("\t/\\ a \\/ b\n        /\\ c", "(a \\/ b) /\\ c"),
        ("a /= b \\land c =< d", "a # b /\\ c <= d"),
    ],
)
def test_expressions_group_as_they_do_for_tlc(text, meaning):
    assert shape(parse_expression(text)) == shape(parse_expression(meaning))


@pytest.mark.parametrize("text", ["a /\\ b \\/ c", "a = b = c", "a + b % c", "a \\cup b \\cap c"])
def test_an_order_that_the_language_leaves_open_is_refused(text):
    _, [finding] = parse_module(Source("f", f"---- MODULE M ----\nE == {text}\n===="))
    assert (finding.code, finding.span.text, finding.detail) == (Code.SYNTAX, text, "add parentheses")


def test_a_string_keeps_its_characters():
    assert parse_expression(r'"é😀 \" \\ \n (*"').value == 'é😀 " \\ \n (*'


@pytest.mark.parametrize("text", ["1 +", "1\nF == 2", "{" * 200 + "}" * 200, "~" * 200 + "a"])
def test_what_is_not_one_readable_expression_gives_none(text):
    assert parse_expression(text) is None
