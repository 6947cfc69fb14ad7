import pytest

from interlock.core import Code, Severity, Verdict
from interlock.workflows.patch import patches_by_rule
from tests.workflows.n8n.canvas import code, expression, fields, flow
from tests.workflows.n8n.faults import FAULTS, HEALTHY, ORDERS, TAG, total
from tests.workflows.n8n.recorded import diagnosed, patched

BROKEN, FRAGILE = Code.BROKEN_NODE, Code.FRAGILE_NODE


@pytest.mark.parametrize(
    ("name", "code", "message"),
    [
        ("renamed-node", BROKEN, 'End reads a node "Order", which the workflow does not have'),
        ("dropped-field", BROKEN, "End reads total, which Tag does not put out"),
        ("half-a-merge", BROKEN, "Join has nothing connected to its input 2"),
        ("open-loop", BROKEN, "Loop stops after its first batch, as nothing leads back to it"),
        ("untaken-branch", FRAGILE, "End reads Discount, which runs on only some of the branches to it"),
        ("prose-for-json", FRAGILE, "Ask is not asked for JSON, which End parses its reply as"),
    ],
)
def test_the_definition_alone_gives_a_warning(name, code, message):
    result = diagnosed(FAULTS[name].text).result
    assert [(each.code, each.message) for each in result.findings] == [(code, message)]
    assert (code.severity, result.verdict, result.unchecked) == (Severity.WARNING, Verdict.CLEAN, ("a run",))


@pytest.mark.parametrize("name", HEALTHY)
def test_a_sound_definition_gives_none(name):
    assert diagnosed(HEALTHY[name]).result.findings == ()


@pytest.mark.parametrize("node", [code("Sum", "return (;"), fields("Sum", x=expression("$json.a +"))])
def test_a_syntax_error_is_found(node):
    assert [each.message for each in diagnosed(flow(node)).result.findings] == ["Sum has a syntax error"]


def test_a_slip_is_patched_with_no_run():
    diagnosis = diagnosed(flow(ORDERS, TAG, total("$json.ID")))
    [patch] = patches_by_rule(diagnosis, diagnosis.advice[0])
    assert patched(diagnosis, patch) == flow(ORDERS, TAG, total("$json.id"))
