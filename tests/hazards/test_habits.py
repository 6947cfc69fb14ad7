"""What someone who knows Python writes first."""

import pytest

from interlock.core import Code
from interlock.protocol import analyse
from tests.hazards.teams import DOC, MAIL, PLAN, codes, finding_in, link, team
from tests.protocol.samples import edited

PARTS = {"stores": [DOC, PLAN], "tools": [MAIL], "channels": link("ba"), "locks": "l"}
CALL = "call_tool(mail, 1, r)"


def errors(steps, **parts):
    return [
        finding for finding in analyse(team(steps, "skip", **PARTS | parts)).findings if finding.code.verdict
    ]


@pytest.mark.parametrize(
    ("step", "usage"),
    [
        ("x := read(doc)", "read(store, variable);"),
        ("r := call_tool(mail, 1)", "call_tool(tool, key, result);"),
        ("if (try_lock(l)) { skip }", "try_lock(lock, ok);"),
        ("msg := receive(ba)", "receive(ch, var);"),
    ],
)
def test_a_macro_has_no_value(step, usage):
    [finding] = errors(step)
    assert "is a macro, which has no value" in finding.message
    assert finding.detail.endswith(usage)
    assert not finding.fixes


def test_nor_has_one_without_arguments():
    [finding] = errors("if (validate()) { skip }")
    assert finding.detail.startswith("only a macro is called with (), as a statement of its own")


def test_a_definition_may_have_the_name_of_a_macro_that_is_not_there():
    assert codes(team("x := read(1)", define="read(v) == v")) == []


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ('r = "timed_out"', 'r is never "timed_out"; did you mean "timeout"?'),
        ('"OK" # r', 'r is never "OK"; did you mean "ok"?'),
        ('r \\in {"timeout", "error"}', 'r is never "error"'),
        ("r = TRUE", "r is never TRUE"),
    ],
)
def test_a_result_is_compared_with_what_it_can_be(test, message):
    assert [finding.message for finding in errors(f"{CALL} | if ({test}) {{ goto a1 }}")] == [message]


@pytest.mark.parametrize(
    "steps",
    [
        f'await r = "" | {CALL} | await r \\in {{"ok", "timeout", "gone"}}',
        f'{CALL} | r := "skipped" | await r = "skipped"',
        f'{CALL} | r := msg | await r = "go"',
        f'{CALL} | receive(ba, r) | await r = "go"',
    ],
)
def test_a_result_may_be_whatever_else_its_variable_is_given(steps):
    assert errors(steps) == []


def test_a_queue_that_carries_bookkeeping_cannot_be_spelt_out():
    [finding] = errors('await ba = <<"go">>')
    assert "Head(channel).message" in finding.detail
    assert errors("await ba # <<>>") == errors('await ba = <<"go">>', stores=[DOC]) == []


def test_once_is_not_mended_to_none():
    files = team("skip", tools=[{"id": "pay", "effect": "none"}])
    [finding] = analyse(edited(files, "none", "once", "topology")).findings
    assert "at-most-once" in finding.message
    assert not finding.fixes


def test_a_validation_notices_that_a_retraction_changed_the_value():
    reader = "read(plan, x) | validate(ok); assert ok => plan.value = x"
    assert codes(team("commit(plan, 1) | retract(plan)", reader, stores=[PLAN])) == []


def test_a_call_that_cannot_be_evaluated_is_not_also_told_as_made():
    finding = finding_in(team(f'{CALL} | call_tool(mail, "k", r)', tools=[MAIL]))
    assert finding.code is Code.EVALUATION
    assert finding.trace.steps[-1].text == 'cannot evaluate call_tool(mail, "k", r)'
