"""The tools' complaints land on the user's text, and say nothing of the private copy."""

import pytest

from interlock.core import Code, Verdict
from interlock.protocol import analyse
from interlock.semantics import Machine
from interlock.tlc.diagnosis import diagnose, refusal
from interlock.tlc.private_copy import PrivateCopy
from interlock.tlc.tools import Message, MessageKind, TlcOutput
from tests.tlc.checking import ZERO, edited, error_in, solo, told, with_bags, with_tlc

EMPTY = "the sequence is empty, so it has no Head or Tail"
EMPTIES = "first: skip;\nsecond: x := <<>>;\nthird: skip;"


def summary(error):
    return error.code, error.message, error.span.text, error.detail


def test_an_operator_that_fails_in_a_step_has_a_trace():
    body = "first: with (n \\in 1..3) { x := SubSeq(x, n, 2); };\nsecond: pop();"
    error = error_in(solo(body, variables="x = <<1, 2>>;", macros="macro pop() { x := Tail(x); }"))
    assert summary(error) == (Code.EVALUATION, "pop() cannot be evaluated when a gets here", "pop()", EMPTY)
    assert told(error) == ["a sets x to <<>>", "a cannot evaluate pop()"]


def test_a_step_that_only_tlc_can_evaluate_fails_in_its_words():
    error = error_in(with_bags(solo(f"first: skip;\nsecond: msg := 1 + (2 \\div {ZERO});")))
    assert (error.span.text, error.detail) == (f"2 \\div {ZERO}", "The second argument of \\div is 0.")
    assert len(error.trace.steps) == 2


@pytest.mark.parametrize(
    ("keyword", "name"), [("INVARIANT", "the invariant Rule"), ("CONSTRAINT", "the constraint")]
)
def test_a_property_that_fails_to_evaluate(keyword, name):
    error = error_in(
        solo(EMPTIES, variables="x = <<1>>;", define="Rule == Head(x) > 0", config=f"{keyword} Rule")
    )
    assert summary(error) == (Code.EVALUATION, f"Head(x) in {name} cannot be evaluated", "Head(x)", EMPTY)
    assert told(error) == ["a goes through first", "a sets x to <<>>"]


def test_an_invariant_that_only_tlc_can_evaluate():
    parts = {
        "variables": "x = <<1>>;",
        "definitions": f"Rule == {ZERO} < Head(x)",
        "config": "INVARIANT Rule",
    }
    error = error_in(with_bags(solo(EMPTIES, **parts)))
    assert (error.span.text, error.detail) == (
        f"{ZERO} < Head(x)",
        "Attempted to apply Head to the empty sequence.",
    )


def test_an_initial_value_that_fails_to_evaluate():
    error = error_in(solo("go: skip;", variables="x = 1 + Head(<<>>);"))
    assert summary(error) == (Code.EVALUATION, "Head(<<>>) cannot be evaluated", "Head(<<>>)", EMPTY)


def test_a_false_assumption():
    error = error_in(solo("go: skip;", definitions="ASSUME 1 > 2"))
    assert (error.message, error.span.text) == ("this assumption is false", "1 > 2")


def test_a_complaint_of_the_parser():
    error = error_in(solo("go: skip;", definitions="Rule == \\A n : Missing(n)"))
    assert (error.code, error.span.text) == (Code.TLC_ERROR, "Missing")
    assert error.detail == "Unknown operator: `Missing'."


def test_endless_recursion_is_no_verdict():
    example = edited(solo("go: msg := F(1);"), {"(* --alg": "RECURSIVE F(_)\nF(n) == 1 + F(n)\n(* --alg"})
    result = with_tlc(example)
    assert result.verdict is Verdict.INCONCLUSIVE
    assert [(f.message, f.span.text) for f in result.findings] == [("a recursion went too deep for TLC", "F")]


def private_copy():
    example = solo("go: skip;", definitions='Rule == msg[A] = ""', config="INVARIANT Rule")
    return PrivateCopy(analyse(example).protocol)


def test_a_refusal_is_in_the_users_names_and_lines():
    copy = private_copy()
    line, column = copy.source.position(copy.source.text.index("skip"))
    finding = refusal(copy, "the tool", f"Interlock_Invariant0 is odd at line {line}, column {column}")
    assert (finding.span.line, finding.detail) == (
        copy.protocol.roles[0].steps["go"].span.line,
        "Rule is odd",
    )


@pytest.mark.parametrize(
    ("messages", "code", "detail"),
    [
        ((Message(9999, MessageKind.ERROR, "Something new."),), Code.TLC_ERROR, "Something new."),
        ((), Code.INCOMPLETE, "Killed"),
    ],
)
def test_what_is_not_recognised_is_shown_and_is_no_pass(messages, code, detail):
    copy = private_copy()
    outcome = diagnose(Machine(copy.protocol), copy, TlcOutput(messages, "Killed", copy.secret, 0))
    assert not outcome.complete
    assert [(finding.code, finding.detail) for finding in outcome.findings] == [(code, detail)]
