import math

import pytest

from interlock.contracts import STEP, Action, Expression, ExpressionError, Variable
from interlock.contracts.keys import key_of

DATA = (Variable("x", "dyn"),)


def holds(text, **fields):
    return Expression(text, STEP).holds(vars(Action(1, "clerk", "call_tool", **fields)))


@pytest.mark.parametrize(
    ("text", "x"),
    [
        ("x == 100 && x <= 100 && x in [100]", 100.0),
        ("x == 100.0 && x < 100.5", 100),
        ("x != 1", True),
        ("double(x) * 1.5 == 3.0", 2),
        ("x.big > 100 && x.vast > x.big && x.small == 1", {"big": 2**70, "vast": 10**400, "small": 1}),
        ("x != 'ok' && x.endsWith('evil')", "ok\0evil"),
        ("size(x.text) == 3 && !has(x.a)", {"text": "é\ud800😀", "a\0": 1}),
        ("x.?absent.orValue(0) == 0 && x.`a-b` == null", {"a-b": None}),
        ("x.all(i, i > 0) && x.exists(i, i == 2)", (1, 2)),
        ("x.lowerAscii().contains('sorry')", "SORRY!"),
        ("!x.matches('(a*)*b')", "a" * 50_000),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_json_values_mean_what_they_say(text, x):
    assert Expression(text, DATA).holds({"x": x})


@pytest.mark.parametrize(
    ("text", "x", "message"),
    [
        ("x.amount < 1", {}, 'there is no field "amount"'),
        ("!(x.amount < 1)", {}, 'there is no field "amount"'),
        ("x < 100", "50", "< does not take (string, int)"),
        ("x < 100", None, "< does not take (null_type, int)"),
        ("x.verified", None, "it takes a field of something that has none, such as null"),
        ("x * 2 > 1", 1.5, "* does not take (double, int); convert the int with double()"),
        ("x", 1, "it gives a number, not true or false"),
        ("x", "true", "it gives a string, not true or false"),
        ("x", None, "it gives null, not true or false"),
        ("{'a': x.?a}", {"a": 1}, "it gives something that is not a JSON value"),
        ("[x.?a, 1]", {}, "it gives something that is not a JSON value"),
        ("1 / x > 0", 0, "divide by zero"),
        ("x.all(a, x.all(b, true))", list(range(200)), "its loops go over more than 10,000 items"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_what_has_no_truth_value_is_an_error(text, x, message):
    with pytest.raises(ExpressionError) as error:
        Expression(text, DATA).holds({"x": x})
    assert error.value.message == message


@pytest.mark.parametrize("text", ["tool == 'refund' && args.n > 1", "args.n > 1 && tool == 'refund'"])
def test_a_condition_about_one_tool_does_not_fail_on_another(text):
    assert not holds(text, tool="verify")
    with pytest.raises(ExpressionError):
        holds(text, tool="refund")


@pytest.mark.parametrize(
    "text",
    [
        "tool == 'a' && has(args.n)",
        "args.?n.orValue(0) == 1",
        "args.?n.hasValue()",
        "[args].exists(a, has(a.n))",
        "'n' in args ? true : tool == 'b'",
        "size([?args.?n]) == 1",
        "type(result) == int",
        "optional.ofNonZeroValue(args).hasValue()",
    ],
)
def test_an_answer_is_remembered_only_if_the_rest_of_the_step_cannot_matter(text):
    expression = Expression(text, STEP)
    steps = [Action(1, "clerk", "call_tool", "a", args, args.get("n")) for args in ({}, {"n": 1}, {})]
    assert [expression.holds(vars(step)) for step in steps] == [False, True, False]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("['a']" + ".map(a, a + a + a + a)" * 12, "these loops could build too large a value"),
        ("[x].all(a, " + "[a+a+a+a+a].all(a, " * 6 + "true" + ")" * 7, "these loops could build too large"),
        ("x.replace('', x).replace('', x)", "there is no function replace"),
        ("(" * 1000 + "1" + ")" * 1000, "this is nested too deeply"),
        ("1 + " * 2000 + "1", "an expression may have 4,000 characters at most"),
        ("x == 'a\0b'", "an expression cannot hold this character"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_what_could_exhaust_the_process_does_not_compile(text, message):
    with pytest.raises(ExpressionError, match=message):
        Expression(text, DATA)


def test_keys_are_equal_as_in_json():
    alike = [[1, 1.0], [{"a": [1], "b": None}, {"b": None, "a": [1.0]}], ["x" * 999, "x" * 999]]
    unlike = [True, "1", 1.5, [1], [1, 2], [2, 1], {"1": 1}, "", "x" * 1000, 2**60, 2**60 + 1]
    assert all(key_of(first) == key_of(second) for first, second in alike)
    identities = [key_of(each).identity for each in (*(pair[0] for pair in alike), *unlike)]
    assert len(set(identities)) == len(identities)
    assert max(map(len, identities)) <= 60


@pytest.mark.parametrize("value", [None, 2.0**70, [math.nan], {1: 2}, bytearray(b"a")])
def test_a_key_that_cannot_tell_things_apart_is_refused(value):
    with pytest.raises(ValueError, match=r"^it "):
        key_of(value)
