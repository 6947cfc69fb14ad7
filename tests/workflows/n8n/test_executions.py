import json

import pytest

from interlock.core import Code, FindingError, Source, Verdict
from interlock.workflows.diagnosis import diagnose
from interlock.workflows.platforms import read_run, read_workflow
from tests.workflows.n8n.canvas import flow, get, node
from tests.workflows.n8n.faults import FAULTS, HEALTHY
from tests.workflows.n8n.recorded import diagnosed, recording

TEXT = FAULTS["key-in-code"].text


@pytest.fixture
def run():
    return recording("key-in-code")["run"]


def flatted(value):
    table = []

    def enter(each):
        if not isinstance(each, str | list | dict):
            return each
        table.append(each)
        at = len(table) - 1
        if not isinstance(each, str):
            is_list = isinstance(each, list)
            table[at] = [*map(enter, each)] if is_list else {key: enter(one) for key, one in each.items()}
        return str(at)

    enter(value)
    return json.dumps(table)


def blamed(run_text):
    workflow = read_workflow(Source("flow.json", TEXT))
    return [
        each.node.name for each in diagnose(workflow, read_run(Source("run", run_text), workflow)).suspects
    ]


FORMS = {
    "api": json.dumps,
    "list of the api": lambda run: json.dumps({"data": [run], "nextCursor": None}),
    "command line": lambda run: f"[log] Starting\n{json.dumps(run, indent=2)}\nError\n    at {{x}}\n",
    "data alone": lambda run: json.dumps(run["data"]),
    "flatted": lambda run: flatted(run["data"]),
    "row of the database": lambda run: json.dumps({**run, "data": flatted(run["data"])}),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_an_execution_tells_the_same(form, run):
    assert blamed(FORMS[form](run)) == ["Shape"]


def test_an_older_execution_is_ordered_by_time(run):
    tasks = run["data"]["resultData"]["runData"]
    for [task] in tasks.values():
        task["startTime"] = task.pop("executionIndex")
    run["data"]["resultData"]["runData"] = dict(reversed(tasks.items()))
    assert [each.node for each in diagnosed(TEXT, run).run.executions] == ["Start", "Orders", "Shape", "End"]


BOMB = [{"resultData": "1"}, *([str(index + 2)] * 10 for index in range(30)), []]
REFUSALS = {
    "cut short": (lambda run: json.dumps(run)[:300], Code.SYNTAX, "ends in the middle"),
    "no data": (lambda _: '{"workflowId": "1", "mode": "manual"}', Code.SCHEMA, "no node's results"),
    "two": (lambda run: json.dumps([run, run]), Code.SCHEMA, "holds 2 executions"),
    "another's": (lambda _: json.dumps(recording("outage")["run"]), Code.WRONG_RUN, 'no node "Rates"'),
    "the workflow": (lambda _: TEXT, Code.NOT_A_WORKFLOW, "is a workflow, and not a run"),
    "lost entry": (lambda _: '[{"resultData": "7"}]', Code.SYNTAX, "an entry that it does not have"),
    "flatted bomb": (lambda _: json.dumps(BOMB), Code.TOO_LARGE, "unpacks to more than"),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_a_run_that_cannot_be_used_is_refused_with_its_cause(case, run):
    make, code, words = REFUSALS[case]
    with pytest.raises(FindingError, match=words) as raised:
        blamed(make(run))
    assert raised.value.finding.code is code


@pytest.mark.parametrize(
    ("status", "verdict", "code"),
    [("waiting", Verdict.INCONCLUSIVE, Code.PARTIAL_RUN), ("crashed", Verdict.VIOLATED, Code.FAILED_RUN)],
)
def test_a_run_that_did_not_succeed_is_never_clean(status, verdict, code):
    result = diagnosed(
        HEALTHY["optional-field"], recording("optional-field")["run"] | {"status": status}
    ).result
    assert (result.verdict, [each.code for each in result.findings]) == (verdict, [code])


def test_a_run_in_which_no_node_ran_is_never_clean():
    with pytest.raises(FindingError, match="no node's results"):
        diagnosed(TEXT, {"status": "success", "data": {"resultData": {"runData": {}}}})


def test_an_edit_since_the_run_is_pointed_out(run):
    edited = TEXT.replace("sum: $json.total", "amount: $json.total")
    findings = diagnosed(edited, run | {"workflowData": json.loads(TEXT)}).result.findings
    assert [each.message for each in findings if each.code is Code.STALE_RUN] == [
        "Shape changed after the run"
    ]


def test_secrets_of_the_workflow_and_of_the_run_are_masked():
    header = {"parameters": [{"name": "X-Api-Key", "value": "from-the-workflow"}]}
    call = node("Rates", "httpRequest", 4.2, url="http://rates.test", headerParameters=header)
    run = recording("retry-that-worked")["run"]
    tasks = run["data"]["resultData"]["runData"]
    reply = {"echo": "got from-the-workflow", "access_token": "from-the-run"}
    tasks["Rates"][0]["data"]["main"][0][0]["json"] = reply
    diagnosis = diagnosed(flow(call, get("End", "/")), run)
    assert "from-the" not in repr([diagnosis.workflow.tree.value, diagnosis.run.of("Rates")[0].items_out])
