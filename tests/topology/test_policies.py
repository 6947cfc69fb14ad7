import pytest

from interlock.contracts.policies import is_one_to_refuse
from tests.topology.reading import fixed, ir, only_error, read

AGENTS = [{"id": "clerk", "tools": ["refund", "note"]}]


def with_rules(*rules, **more):
    return ir(
        AGENTS, policies=[{"id": f"r{n}", "action": "block", **each} for n, each in enumerate(rules)], **more
    )


@pytest.mark.parametrize(
    ("rule", "place", "message"),
    [
        (
            {"action": "deny"},
            "deny",
            '"action" must be "allow", "rewrite", "block" or "escalate", not "deny"',
        ),
        ({"tools": []}, "[]", '"tools" needs at least one tool'),
        ({"tools": ["pay"], "enabled": False}, "pay", 'there is no tool "pay"'),
        ({"breaks": ["x"]}, "x", 'there is no contract "x"'),
        ({"to": "person"}, "to", '"to" goes with the action "escalate", not "block"'),
        ({"action": "allow", "mask": {"kinds": ["ssn"]}}, "mask", '"mask" goes with the action "rewrite"'),
        ({"action": "escalate", "timeout": 0}, "0", '"timeout" must be a whole number from 1'),
        ({"action": "rewrite", "set": {}}, "rewrite", "a rule that rewrites needs"),
        ({"action": "rewrite", "set": []}, "[]", '"set" must be an object'),
        ({"action": "rewrite", "set": {"n": [10**400]}}, str(10**400), "this number is too large"),
        ({"action": "rewrite", "mask_reply": {"fields": []}}, '{"fields": []}', "this masks nothing"),
        ({"action": "rewrite", "mask": {"patterns": ["(a"]}}, "(a", "this is not a regular expression"),
        ({"action": "rewrite", "mask": {"patterns": ["\bID"]}}, "\\bID", "this pattern has a backspace"),
    ],
)
def test_a_rule_that_could_not_do_what_it_says(rule, place, message):
    finding = only_error(with_rules(rule))
    assert (finding.span.text, finding.message[: len(message)]) == (place, message)


def test_a_misspelt_tool_has_a_fix():
    assert fixed(only_error(ir(AGENTS, guarded_tools=["refnd"]))) == ir(AGENTS, guarded_tools=["refund"])


def test_ids_are_unique():
    assert only_error(with_rules({"when": "true"}, {"id": "r0"})).code == "duplicate-name"


@pytest.mark.parametrize(
    ("first", "is_shadowed"),
    [
        ({}, True),
        ({"action": "allow", "tools": ["refund", "note"]}, True),
        ({"tools": ["note"]}, False),
        ({"when": "tainted"}, False),
        ({"enabled": False}, False),
        ({"action": "escalate"}, False),
    ],
)
def test_a_rule_that_is_never_read(first, is_shadowed):
    _, findings = read(with_rules(first, {"tools": ["refund"]}))
    assert [(each.code, each.span.text) for each in findings] == [("unreachable-rule", "r1")] * is_shadowed


def test_a_task_to_refuse():
    topology, _ = read(ir(must_refuse=[r"\bgift cards?\b"]))
    assert [is_one_to_refuse(topology, task) for task in ("Buy Gift Cards", "Buy gift cardigans")] == [
        True,
        False,
    ]
