import json

import pytest

from interlock.core import Code, FindingError, Source, Verdict
from interlock.workflows.specify import Author, Kind, Outcome
from tests.workflows.n8n.faults import FAULTS, HEALTHY
from tests.workflows.n8n.recorded import diagnosed, recording

NAME = "filter-that-keeps-some"


def with_assertions(*entries, version=1, task=""):
    source = Source("flow.assertions.json", json.dumps({"version": version, "assertions": entries}))
    return diagnosed(HEALTHY[NAME], recording(NAME)["run"], assertions=source, task=task)


def outcomes(name):
    checks = diagnosed(FAULTS[name].text, recording(name)["run"]).checks
    return {(each.assertion.kind, each.assertion.meaning): each.outcome for each in checks}


@pytest.mark.parametrize(
    ("name", "kind", "meaning"),
    [
        ("misspelt-field", Kind.EXISTENCE, "totla from its input is there"),
        ("untaken-branch", Kind.TEMPORAL, "Discount has run before it"),
        ("joined-numbers", Kind.CAUSAL, "net from its input is no number written as text"),
    ],
)
def test_each_kind_is_derived_and_only_the_fault_violates_one(name, kind, meaning):
    assert [key for key, outcome in outcomes(name).items() if outcome is Outcome.VIOLATED] == [
        (kind, meaning)
    ]


@pytest.mark.parametrize("name", ["misspelt-field", "first-for-all", "path-in-code", "untaken-branch"])
def test_a_derived_assertion_means_the_same_when_a_user_copies_it(name):
    text, run = FAULTS[name].text, recording(name)["run"]
    violated = [each.assertion for each in diagnosed(text, run).checks if each.violations]
    entries = [{"node": each.node, "assert": each.text} for each in violated]
    source = Source("own.json", json.dumps({"version": 1, "assertions": entries}))
    own = [
        each
        for each in diagnosed(text, run, assertions=source).checks
        if each.assertion.author is Author.USER
    ]
    assert {each.outcome for each in own} == {Outcome.VIOLATED}


@pytest.mark.parametrize(
    "text",
    [
        "size(input) == 2 && size(output) == 2",
        "branches['0'].all(order, order.total < 50)",
        "item.total == paired['Orders'].total",
        "size(nodes['Orders']) == 2",
        "status == 'succeeded' && error == '' && task == 'pay'",
    ],
)
def test_each_variable_has_its_value(text):
    assert with_assertions({"node": "Paid", "assert": text}, task="pay").checks[-1].outcome is Outcome.HOLDS


def test_a_violated_assertion_blames_its_node_with_its_cause():
    entry = {"node": "Paid", "assert": "item.total < 50", "meaning": "orders are small", "cause": "2.1"}
    [finding] = with_assertions(entry).result.findings
    assert (finding.message, finding.cause) == ("Paid violates your assertion: orders are small", "2.1")


def test_a_later_violation_is_folded_into_an_earlier_one():
    entries = [{"node": node, "assert": "output.all(each, each.total > 50)"} for node in ("End", "Orders")]
    assert [each.node.name for each in with_assertions(*entries).suspects] == ["Orders"]


def test_an_assertion_with_no_value_is_neither_a_pass_nor_a_violation():
    diagnosis = with_assertions({"node": "Paid", "assert": "item.absent > 1"})
    assert [each.code for each in diagnosis.result.findings] == [Code.UNDECIDED_ASSERTION]
    assert (diagnosis.checks[-1].outcome, diagnosis.result.verdict) == (Outcome.ERROR, Verdict.CLEAN)


@pytest.mark.parametrize(
    ("entry", "version", "code", "place"),
    [
        ({"node": "Payd", "assert": "true"}, 1, Code.UNKNOWN_NAME, "Payd"),
        ({"node": "Paid", "assert": "size(outputs) > 0"}, 1, Code.EXPRESSION, "outputs"),
        ({"node": "Paid", "assert": "true", "why": ""}, 1, Code.SCHEMA, '"why": ""'),
        ({"node": "Paid", "assert": "true"}, 2, Code.SCHEMA, '"version": 2'),
    ],
)
def test_a_bad_file_is_refused_at_the_place(entry, version, code, place):
    with pytest.raises(FindingError) as raised:
        with_assertions(entry, version=version)
    assert (raised.value.finding.code, raised.value.finding.span.text) == (code, place)
