import json
import time
from dataclasses import replace

import pytest

from interlock.core import Source
from interlock.report import Caption, Tone, trace_json
from interlock.report.pairing import messages
from interlock.workflows.model import Execution, Failure, Item, Place, Platform, Run, Status, Surfaced
from interlock.workflows.platforms import read_workflow
from interlock.workflows.telling import MOST_STEPS, trace_of

TYPES = {"Start": "manualTrigger", "Paid?": "if", "Ship": "noOp", "Remind": "noOp"}
DEFINITION = {
    "nodes": [{"name": name, "type": f"n8n-nodes-base.{TYPES[name]}", "parameters": {}} for name in TYPES],
    "connections": {
        "Start": {"main": [[{"node": "Paid?", "type": "main", "index": 0}]]},
        "Paid?": {"main": [[{"node": name, "type": "main", "index": 0}] for name in ("Ship", "Remind")]},
    },
}


@pytest.fixture
def workflow():
    return read_workflow(Source("flow.json", json.dumps(DEFINITION, indent=2)))


def ran(index, node, *values, after=None, port="0", **fields):
    items = tuple(Item(value, Place(index, port, position)) for position, value in enumerate(values))
    inputs, sources = ({"0": tuple(after.items_out)}, (after.index,)) if after else ({}, ())
    fields = {"status": Status.SUCCEEDED, "inputs": inputs, "sources": sources} | fields
    return Execution(index, node, outputs={port: items}, **fields)


def run_of(*executions):
    return Run("run.json", Status.SUCCEEDED, executions)


def test_each_execution_is_a_step_at_its_node_with_its_data(workflow):
    start = ran(0, "Start", {"id": 1}, {"id": 2})
    branch = ran(1, "Paid?", {"id": 2}, after=start, port="1")
    failure = Failure(Surfaced.THROWN, "No\n  address", "for order 2")
    remind = ran(2, "Remind", after=branch, status=Status.FAILED, failure=failure)
    trace = trace_of(workflow, run_of(start, branch, remind), fatal=branch)

    assert [(step.agent, step.text) for step in trace.steps] == [
        ("Start", "puts out 2 items"),
        ("Paid?", "branches to Remind"),
        ("Remind", "fails: No address"),
    ]
    assert all(step.agent in step.span.text for step in trace.steps)
    assert (trace.agents, trace.fatal) == (("Start", "Paid?", "Remind"), 2)
    assert [(each.sender, each.receiver, each.text, each.start, each.end) for each in messages(trace)] == [
        ("Start", "Paid?", "2 items", 1, 2),
        ("Paid?", "Remind", "1 item", 2, 3),
    ]
    seen = trace.steps[1].changes
    assert (json.loads(seen["input"]), json.loads(seen["output"])) == ([{"id": 1}, {"id": 2}], {"id": 2})
    assert trace.steps[2].changes["error"].endswith("for order 2")


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        ({}, "puts out a, b, c, d and 2 more"),
        ({"retries": 2}, "puts out a, b, c, d and 2 more on try 3"),
        ({"reply": "Dear\nAda"}, 'replies "Dear Ada"'),
        ({"reply": "Dear", "cut_off": True}, 'is cut off after "Dear"'),
        ({"failure": Failure(Surfaced.SWALLOWED, "")}, "fails, and carries on"),
        ({"status": Status.UNFINISHED}, "does not finish"),
    ],
)
def test_a_step_says_what_came_of_it(workflow, fields, text):
    run = run_of(ran(0, "Ship", dict.fromkeys("abcdef"), **fields))
    assert trace_of(workflow, run).steps[0].text == text


@pytest.mark.parametrize(("platform", "what"), [(Platform.N8N, "an empty item"), (Platform.DIFY, "nothing")])
def test_only_n8n_has_empty_items(workflow, platform, what):
    [step] = trace_of(replace(workflow, platform=platform), run_of(ran(0, "Start", {}))).steps
    assert step.text == f"puts out {what}"


def test_nodes_that_share_a_name_get_a_lane_each(workflow):
    nodes = {**workflow.nodes, "Remind": replace(workflow.nodes["Remind"], name="Ship")}
    trace = trace_of(replace(workflow, nodes=nodes), run_of(ran(0, "Ship"), ran(1, "Remind", caller=0)))
    assert trace.agents == ("Ship (Ship)", "Ship (Remind)")
    assert [each.text for each in messages(trace)] == ["a call"]


@pytest.mark.parametrize(("blamed", "skipped"), [(3, 0), (5_000, 4_900), (9_999, 9_800), (None, 9_800)])
def test_a_long_run_with_huge_values_is_cut_around_the_blamed_step(workflow, blamed, skipped):
    endless = {"text": "x" * 20_000}
    endless["again"] = [endless, endless]
    executions = [ran(0, "Start", endless)]
    for index in range(1, 10_000):
        executions.append(ran(index, "Ship", endless, after=executions[-1]))

    started = time.process_time()
    trace = trace_of(workflow, run_of(*executions), fatal=blamed and executions[blamed])
    shown = json.dumps(trace_json(trace, Caption(Tone.OPEN, "run", ""), of_workflow=True))
    assert time.process_time() - started < 2
    assert len(shown) < 1_500_000
    assert (len(trace.steps), trace.skipped) == (MOST_STEPS, skipped)
    assert trace.fatal == (blamed and blamed - skipped + 1)
    assert ("later steps" in trace.steps[-1].text) == (skipped < 9_800)
    assert all(each.end for each in messages(trace))
