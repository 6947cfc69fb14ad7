"""An expression has no value where it could have read masked data, or where CEL is missing."""

import sys

import pytest

from interlock.contracts import STEP, Action, Expression, ExpressionError
from interlock.contracts.expressions import _environment
from tests.contracts.rules import read

MASK = "[email 3.1]"
ARGS = {"to": MASK, "n": 1, "text": f"Ask {MASK}", "items": [{"price": 2, "to": MASK}], "by": {MASK: 1}}


def holds(text):
    action = Action(1, "clerk", "call_tool", "refund", {**ARGS, "tag": "[v 1.2]"}, result=ARGS)
    return Expression(text, STEP, masks=["email"]).holds(vars(action))


@pytest.mark.parametrize(
    "text",
    [
        "args.to.endsWith('.org')",
        "args.?to.orValue('') == 'a'",
        "args['to'] == 'a'",
        "args.`to` == 'a'",
        "size(args.text) < 20",
        "'a@b.org' in args.by",
        "args.by.exists(to, to == 'a')",
        "args.items.exists(i, i.to == 'a')",
        "args.items.exists(args, args.to == 'a')",
        "args.items.filter(i, i.price > 0).exists(i, i.to == 'a')",
        "args.items.map(i, i)[0].to == 'a'",
        "[result].exists(each, each.to == 'a')",
        "has(args.to.host)",
        "type(args.to) == string",
    ],
)
def test_what_reads_a_mask_fails(text):
    with pytest.raises(ExpressionError, match="a policy has masked data"):
        holds(text)


@pytest.mark.parametrize(
    "text",
    [
        "args.n == 1 && args.tag != ''",
        "has(args.to) && !has(args.cc)",
        "args.?cc.orValue('') == ''",
        "size(args.items) == 1 && args.items.size() == 1 && result != null",
        "type(result) == map",
        "args.items.all(i, i.price > 0)",
        "step == 1 || args.to == 'a'",
    ],
)
def test_what_reads_around_a_mask_holds(text):
    assert holds(text)


def test_without_the_library_an_expression_is_an_error(monkeypatch):
    monkeypatch.setitem(sys.modules, "cel_expr_python", None)
    _environment.cache_clear()
    (finding,) = read({"never": "tool == 'refund'"}, {"finishes_within": 9})[1]
    assert (finding.severity, "need the package cel-expr-python" in finding.message) == ("error", True)
