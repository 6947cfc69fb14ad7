import json

import pytest

from interlock.core import FindingError
from interlock.workflows.model import Status, Surfaced
from tests.workflows.platforms import coze_canvases
from tests.workflows.platforms.dify_apps import (
    app,
    condition,
    console,
    dsl,
    end,
    event,
    good_rows,
    if_else,
    inverses,
    llm,
    orders,
    outage_rows,
    polling,
    ran,
    row,
    start,
    stream,
)


def one_a_line(rows):
    return "\n".join(map(json.dumps, rows))


def as_stored(rows):
    return json.dumps([{**each, "outputs": json.dumps(each["outputs"])} for each in rows])


def latest_first(rows):
    return json.dumps({"data": json.loads(console(rows))["data"][::-1]})


@pytest.mark.parametrize("write", [console, stream, one_a_line, as_stored, latest_first])
def test_every_form_gives_the_same_run(write):
    run = ran(orders(), write(good_rows()))
    assert (run.status, run.edited) == (Status.SUCCEEDED, frozenset())
    assert [(each.node, each.sources) for each in run.executions] == [
        ("start", ()),
        ("fetch", (0,)),
        ("sum", (1,)),
        ("end", (2,)),
    ]
    assert run.executions[1].seconds == 0.25
    assert run.executions[2].items_out[0].value == {"total": 12}


def test_a_status_and_a_traceback_are_understood():
    run = ran(orders(), outage_rows())
    _, reply, crash = (each.failure for each in run.executions)
    assert (reply.surfaced, reply.http_status) == (Surfaced.STATUS, 503)
    assert (crash.surfaced, crash.message, crash.line) == (Surfaced.THROWN, "KeyError: 'total'", 4)
    assert (run.status, run.failure) == (Status.FAILED, crash)


@pytest.mark.parametrize(
    ("strategy", "surfaced", "port"),
    [("default-value", Surfaced.SWALLOWED, "source"), ("fail-branch", Surfaced.ROUTED, "fail-branch")],
)
def test_a_handled_failure_leaves_by_its_strategy(strategy, surfaced, port):
    rows = [good_rows()[0], row("fetch", "http-request", status="exception", error="status code 429")]
    fetch = ran(orders(error_strategy=strategy), rows).executions[1]
    assert (fetch.failure.surfaced, fetch.failure.http_status, list(fetch.outputs)) == (surfaced, 429, [port])


def test_a_retry_that_works_is_one_healthy_execution():
    failed = event("node_retry", row("fetch", "http-request", error="timed out"))
    events = stream(good_rows(), "partial-succeeded").split("\n\n")
    run = ran(orders(), "\n\n".join([*events[:5], failed, failed, *events[5:]]))
    assert [(each.retries, each.failure) for each in run.of("fetch")] == [(2, None)]
    assert run.status is Status.SUCCEEDED


def test_a_model_has_its_reply_and_says_when_it_was_cut_off():
    rows = [row("ask", "llm", {"text": "Once upon", "finish_reason": "length"})]
    [ask] = ran(app(llm("ask", "Tell a story")), rows).executions
    assert (ask.reply, ask.cut_off) == ("Once upon", True)


@pytest.mark.parametrize("lack", [{"outputs_truncated": True}, {"outputs": None}, {"status": "running"}])
def test_outputs_that_are_not_all_there_prove_nothing(lack):
    rows = good_rows()
    rows[1] |= lack
    assert [each.node for each in ran(orders(), rows).executions if each.partial] == ["fetch"]


@pytest.mark.parametrize("outputs", [{"result": False}, {"result": False, "selected_case_id": "false"}])
def test_a_branch_that_was_not_taken_is_not_missed(outputs):
    branching = app(start(), if_else("q"), end("yes"), end("no"), edges="start>q q:true>yes q:false>no")
    run = ran(branching, [row("start", "start"), row("q", "if-else", outputs), row("no", "end")])
    assert (run.status, list(run.executions[1].outputs)) == (Status.SUCCEEDED, ["false"])


def test_each_round_of_an_iteration_comes_from_its_item():
    rows = [
        *(row("start", "start"), row("list", "code")),
        row("each", "iteration", {"output": [0.5, None]}, inputs={"iterator_selector": [2, 0]}),
        row("invert", "code", status="failed", error="no", execution_metadata={"iteration_index": 1}),
        row("invert", "code", {"inverse": 0.5}, execution_metadata={"iteration_index": 0}),
        row("end", "end"),
    ]
    run = ran(inverses(error_handle_mode="continue-on-error"), rows)
    rounds = run.of("invert")
    assert [run.ancestor(each.items_in[0], "each").value["item"] for each in rounds] == [0, 2]
    assert (rounds[0].failure.surfaced, run.status) == (Surfaced.SWALLOWED, Status.SUCCEEDED)


DONE = condition("ask.state", "is", "done")


@pytest.mark.parametrize(
    ("breaks", "state", "rounds", "reason", "is_spent"),
    [
        ([DONE], "busy", 3, "loop_completed", True),
        ([DONE], "done", 3, "loop_break", False),
        ([], "busy", 3, "loop_completed", False),
        ([DONE], "busy", 3, None, True),
        ([DONE], "done", 3, None, False),
        ([DONE], "done", 2, None, False),
        ([condition("ask.state", "≥", "5")], 4, 3, None, True),
        ([condition("ask.state", "not empty")], "", 3, None, True),
        ([condition("ask.state", "is", "{{#env.GOAL#}}")], "busy", 3, None, False),
    ],
)
def test_a_loop_that_never_met_its_conditions_has_failed(breaks, state, rounds, reason, is_spent):
    loop = row("poll", "loop", {"loop_round": rounds}, execution_metadata={"completed_reason": reason})
    run = ran(
        polling(*breaks), [row("start", "start"), loop, *[row("ask", "code", {"state": state})] * rounds]
    )
    failure = run.of("poll")[0].failure
    expected = (Surfaced.SWALLOWED, "reached its limit of 3 rounds") if is_spent else None
    assert (failure and (failure.surfaced, failure.message)) == expected


def test_the_events_of_a_loop_and_of_its_node_are_one_execution():
    named = {"node_id": "poll", "node_type": "loop"}
    reason = {"execution_metadata": {"completed_reason": "loop_completed"}}
    events = [
        event("node_started", {"id": "e1", **named}),
        event("loop_started", {"id": "poll", **named}),
        event("loop_completed", {"id": "poll", **named, **reason}),
        event("node_finished", {"id": "e1", **named, "status": "succeeded", "outputs": {}}),
    ]
    [loop] = ran(polling(DONE), stream([row("start", "start")], None) + "".join(events)).of("poll")
    assert loop.failure.message == "reached its limit of 3 rounds"


UNFINISHED = {
    "a stream with no last event": stream(good_rows(), None),
    "a stream that was stopped": stream(good_rows()[:2], "stopped"),
    "a list that stops between two nodes": console(good_rows()[:2]),
    "a node that is still running": console([*good_rows()[:3], row("end", "end", status="running")]),
    "a node with no end in a stream": stream([*good_rows()[:3], row("end", "end", status="running")]),
}


@pytest.mark.parametrize("case", UNFINISHED)
def test_part_of_a_run_is_no_success(case):
    assert ran(orders(), UNFINISHED[case]).status is Status.UNFINISHED


@pytest.mark.parametrize(
    "last",
    [
        'data: {"event": "error", "message": "Max steps 500 reached."}',
        event("workflow_finished", {"status": "stopped", "error": "Max steps 500 reached."}),
    ],
)
def test_a_run_can_fail_with_no_node_failing(last):
    run = ran(orders(), stream(good_rows()[:2], None) + last)
    assert (run.status, run.failure.message) == (Status.FAILED, "Max steps 500 reached.")


def test_nodes_that_came_or_went_since_the_run_are_named():
    run = ran(orders(), stream([*good_rows()[:3], row("log", "code")]))
    assert (run.removed, run.edited) == (("Log",), {"end"})


def test_a_run_has_failed_even_if_the_node_that_failed_is_gone():
    assert ran(orders(), [*good_rows(), row("log", "code", status="failed")]).status is Status.FAILED


REFUSED = {
    "is a run of another workflow: app.yml has no node": console([good_rows()[0], row("mail", "tool")]),
    "has no node .Fetch": console([good_rows()[0], row("fetch", "llm")]),
    "it is from Coze": coze_canvases.process(coze_canvases.good_results()),
    "has no node's results": '{"data": {"status": "failed", "total_steps": 3}}',
    "the events of 2 runs": stream(good_rows()) + stream(good_rows()).replace('"r1"', '"r2"'),
    "has lost its beginning": stream(good_rows()[1:]),
    "ends in the middle": stream(good_rows())[:-9],
    "no node_id in entry 5": json.dumps([*good_rows(), {"status": "failed"}]),
    "is a workflow": json.dumps(orders()),
    "is no run of Dify": dsl(orders()),
}


@pytest.mark.parametrize("words", REFUSED)
def test_a_file_that_is_no_run_of_the_app_is_refused(words):
    with pytest.raises(FindingError, match=words):
        ran(orders(), REFUSED[words])
