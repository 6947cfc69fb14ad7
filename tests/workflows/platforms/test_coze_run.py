import json

import pytest

from interlock.core import FindingError
from interlock.workflows.model import Status, Surfaced
from tests.workflows.platforms import dify_apps
from tests.workflows.platforms.coze_canvases import (
    END,
    START,
    canvas,
    good_results,
    looping,
    node,
    orders,
    outage_results,
    process,
    ran,
    result,
    selector,
)


@pytest.mark.parametrize("has_envelope", [True, False])
def test_results_are_put_in_the_order_of_the_edges(has_envelope):
    text = process(good_results()[::-1])
    run = ran(orders(), text if has_envelope else json.dumps(json.loads(text)["data"]))
    assert (run.status, run.edited) == (Status.SUCCEEDED, frozenset())
    assert [(each.node, each.sources) for each in run.executions] == [
        (START, ()),
        ("fetch", (0,)),
        ("sum", (1,)),
        (END, (2,)),
    ]
    assert run.executions[1].seconds == 0.25
    assert run.executions[2].items_out[0].value == {"total": 12}


def test_a_failed_node_has_its_status_and_a_waiting_one_has_not_run():
    run = ran(orders(), process([*outage_results(), result("sum", status=1)], 3))
    failure = run.executions[-1].failure
    assert (run.status, failure.surfaced, failure.http_status) == (Status.FAILED, Surfaced.THROWN, 503)
    assert run.of("sum") == []


def test_the_end_that_coze_makes_up_gives_only_the_reason():
    made_up = {"nodeId": END, "NodeType": "End", "nodeStatus": 4, "errorInfo": "timed out"}
    run = ran(orders(), process([good_results()[0], made_up], 3))
    assert (run.of(END), run.failure.message) == ([], "timed out")


@pytest.mark.parametrize(
    ("process_type", "surfaced", "port"), [(2, Surfaced.SWALLOWED, ""), (3, Surfaced.ROUTED, "branch_error")]
)
def test_a_handled_failure_leaves_by_its_setting(process_type, surfaced, port):
    handled = result("fetch", {"isSuccess": False, "errorBody": {"errorMessage": "refused"}})
    [fetch] = ran(orders(settingOnError={"processType": process_type}), [result(START), handled]).of("fetch")
    assert (fetch.failure.surfaced, fetch.failure.message, list(fetch.outputs)) == (
        surfaced,
        "refused",
        [port],
    )


def test_a_status_may_be_written_with_a_point():
    run = ran(orders(), process([each | {"nodeStatus": 3.0} for each in good_results()], 2.0))
    assert run.status is Status.SUCCEEDED


def test_a_warning_is_no_failure():
    warned = result("sum", {"total": 12}, errorInfo="a type was converted", errorLevel="Warn")
    assert ran(orders(), [result(START), warned]).of("sum")[0].failure is None


SELECTOR = selector("q", ("a.b", 1, "x"), ("a.b", 1, "y"))
INTENT = node("q", 22, intents=[{"name": "buy"}, {"name": "sell"}])
QUESTION = node("q", 18, answer_type="option", options=[{"name": "yes"}, {"name": "no"}])


@pytest.mark.parametrize(
    ("branch", "output", "port"),
    [
        (SELECTOR, {"result": "pass to condition 1 branch"}, "true"),
        (SELECTOR, {"result": "pass to condition 2 branch"}, "true_1"),
        (SELECTOR, {"result": "pass to else branch"}, "false"),
        (INTENT, {"classificationId": 2}, "branch_1"),
        (INTENT, {"classificationId": 0}, "default"),
        (QUESTION, {"optionId": "B"}, "branch_1"),
        (QUESTION, {"optionId": "other"}, "default"),
    ],
)
def test_a_branch_leaves_by_the_port_that_its_output_names(branch, output, port):
    assert list(ran(canvas(branch), [result("q", output)]).executions[0].outputs) == [port]


def test_each_round_of_a_loop_comes_from_its_item():
    rounds = [result("greet", {"output": text}, index=index) for index, text in enumerate(["Hi A", "Hi B"])]
    results = [
        result(START),
        result("greet", isBatch=True, batch=json.dumps(rounds)),
        result("each", {"greetings": ["Hi A", "Hi B"]}, given={"names": ["A", "B"]}),
    ]
    run = ran(looping(), results)
    assert [(run.ancestor(each.items_in[0], "each").value, each.reply) for each in run.of("greet")] == [
        ({"names": "A", "index": 0}, "Hi A"),
        ({"names": "B", "index": 1}, "Hi B"),
    ]


@pytest.mark.parametrize(("status", "of_end"), [(1, 3), (4, 3), (None, 3), (2, 2)])
def test_part_of_a_run_is_no_success(status, of_end):
    results = [*good_results()[:3], result(END, status=of_end)]
    assert ran(orders(), process(results, status)).status is Status.UNFINISHED


def test_nodes_that_came_or_went_since_the_run_are_named():
    run = ran(orders(), [*good_results()[:3], result("log")])
    assert (run.removed, run.edited) == (("Log",), {END})


REFUSED = {
    "is a run of another workflow": process([result(START), result("mail"), result(END)]),
    "it is from Dify": dify_apps.console(dify_apps.good_rows()),
    "has no node's inputs": process([]),
    "is from Coze's public API": '{"data": [{"execute_status": "Fail"}]}',
    "which gives no node's": 'id: 0\nevent: Message\ndata: {"node_is_finish": true}\n',
    "is the test of one node": process(good_results()[2:3]),
    "ends in the middle": process(good_results())[:-40],
    "no nodeId in entry 5": process([*good_results(), {"nodeStatus": 4}]),
}


@pytest.mark.parametrize("words", REFUSED)
def test_a_file_that_is_no_run_of_the_canvas_is_refused(words):
    with pytest.raises(FindingError, match=words):
        ran(orders(), REFUSED[words])
