import json

import pytest

from interlock.workflows.platforms.coze.patcher import CozePatcher
from tests.workflows.platforms.coze_canvases import (
    END,
    START,
    canvas,
    end,
    imported,
    looping,
    node,
    orders,
    selector,
    start,
    written,
)

PATCHER = CozePatcher()


def minified(value):
    return json.dumps(value, separators=(",", ":"))


@pytest.mark.parametrize("write", [written, minified])
def test_a_retry_is_written_in_the_layout_of_the_file(write):
    workflow = imported(write(orders()))
    patched = workflow.document.edited(PATCHER.retry(workflow.nodes["fetch"]))
    assert patched.text == write(orders(settingOnError={"retryTimes": 2, "processType": 1}))


def test_a_retry_ends_a_default_value_and_its_outputs():
    value = orders(settingOnError={"switch": True, "processType": 2, "retryTimes": 1})
    value["nodes"][1]["data"]["outputs"] += [{"name": "errorBody"}, {"name": "isSuccess"}]
    workflow = imported(value)
    patched = workflow.document.edited(PATCHER.retry(workflow.nodes["fetch"]))
    assert patched.text == written(
        orders(settingOnError={"switch": False, "processType": 1, "retryTimes": 1})
    )


@pytest.mark.parametrize(
    ("reader", "path", "before", "after"),
    [
        ("fetch", ("a", 1), "block_output_100001.order", "block_output_other.a[1]"),
        (END, ("a", 0, "b"), '"blockID":"sum","name":"total"', '"blockID":"other","name":"a.b"'),
        (END, ("a", 1, "b"), "", ""),
        (END, ("a b",), "", ""),
    ],
)
def test_a_reference_is_redirected_if_coze_can_spell_it(reader, path, before, after):
    text = minified(orders())
    workflow = imported(text)
    edits = PATCHER.redirect(workflow.nodes[reader].references[0], "other", path)
    assert workflow.document.edited(edits).text == text.replace(before, after)


def test_an_edge_leaves_by_the_port_that_is_free():
    nodes = selector("q", ("a.b", 1, "x")), end()
    workflow = imported(canvas(*nodes, edges=f"q:true>{END}"))
    edits = PATCHER.connect(workflow, workflow.nodes["q"], workflow.nodes[END], "")
    assert workflow.document.edited(edits).text == written(
        canvas(*nodes, edges=f"q:true>{END} q:false>{END}")
    )


def test_an_edge_back_to_a_loop_is_among_its_own():
    value = looping()
    value["nodes"][1]["edges"].pop()
    workflow = imported(value)
    edits = PATCHER.connect(workflow, workflow.nodes["greet"], workflow.nodes["each"], "")
    assert workflow.document.edited(edits).text == written(looping())


@pytest.mark.parametrize(
    ("value", "flaws"),
    [
        (orders(), []),
        (looping(), []),
        (canvas(end()), ["there is not exactly one start node, with the id 100001"]),
        (canvas(start(), node("new", 777), end()), ["New has the unknown type 777"]),
        (canvas(start(a="string"), end(b=f"{START}.b")), ["End reads b, which Start does not declare"]),
        (
            canvas(start(), end(), edges=f"{START}:true>{END}"),
            ["Start has no output true", "Start has nothing connected to its output"],
        ),
    ],
)
def test_what_coze_would_refuse(value, flaws):
    assert list(PATCHER.flaws(imported(value))) == flaws


def test_credentials_and_what_is_outside_the_graph_are_off_limits():
    names = dict(PATCHER.off_limits(imported(orders(auth={"authOpen": True}))))
    assert names.keys() == {"the canvas's versions", "the credentials of Fetch"}
