import pytest

from interlock.core import Code, Verdict
from tests.workflows.n8n.faults import FAULTS, HEALTHY
from tests.workflows.n8n.recorded import diagnosed, patched, patches, recording

MENDABLE = [name for name, fault in FAULTS.items() if fault.result is not None]


def changed_lines(diff):
    return [line for line in diff.splitlines() if line.startswith(("+", "-"))]


def diagnosis_of(name):
    return diagnosed(FAULTS[name].text, recording(name)["run"])


@pytest.mark.parametrize("name", FAULTS)
def test_only_the_node_at_fault_is_blamed_with_its_cause(name):
    diagnosis = diagnosis_of(name)
    assert diagnosis.result.verdict is Verdict.VIOLATED
    assert [(each.node.name, each.cause) for each in diagnosis.suspects] == [FAULTS[name][1:3]]


@pytest.mark.parametrize("name", MENDABLE)
def test_the_patch_is_one_that_mended_the_workflow_in_n8n(name):
    diagnosis, recorded = diagnosis_of(name), recording(name)
    patch = patches(diagnosis)[0]
    assert changed_lines(patch.diff) == changed_lines(recorded["diff"]), (
        "the patch has changed: record it again"
    )
    rerun = diagnosed(patched(diagnosis, patch), recorded["rerun"])
    assert rerun.result.verdict is Verdict.CLEAN
    assert [item.value for each in rerun.run.of("End") for item in each.items_out] == FAULTS[name].result


@pytest.mark.parametrize("name", sorted(FAULTS.keys() - set(MENDABLE)))
def test_no_rule_guesses_where_the_fix_takes_judgement(name):
    assert patches(diagnosis_of(name)) == []


@pytest.mark.parametrize("name", HEALTHY)
def test_a_run_that_only_looks_suspicious_is_clean(name):
    result = diagnosed(HEALTHY[name], recording(name)["run"]).result
    warnings = [Code.FRAGILE_NODE] if name == "another-kind-of-event" else []
    assert (result.verdict, [each.code for each in result.findings]) == (Verdict.CLEAN, warnings)


def test_the_trace_stops_at_the_blamed_node_and_the_notes_lead_to_the_harm():
    [finding] = diagnosis_of("key-in-code").result.findings
    assert finding.span.text == "sum"
    assert [step.agent for step in finding.trace.steps] == ["Start", "Orders", "Shape", "End"]
    assert [note.text.partition(":")[0] for note in finding.notes] == ["End reads total", "End then fails"]
