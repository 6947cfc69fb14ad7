import pytest

from interlock.core import FindingError, Source
from interlock.workflows.model import Handling, OnError, Pick, Platform, Role, Setting
from interlock.workflows.platforms import is_workflow
from tests.workflows.platforms.coze_canvases import (
    END,
    START,
    canvas,
    http,
    imported,
    llm,
    looping,
    node,
    orders,
    parameters,
    selector,
    start,
    written,
)


def test_nodes_and_edges_have_their_places():
    workflow = imported(orders())
    assert workflow.platform is Platform.COZE
    assert [(each.span.text, each.type) for each in workflow.nodes.values()] == [
        ("Start", "start"),
        ("Fetch", "http"),
        ("Sum", "code"),
        ("End", "end"),
    ]
    assert workflow.upstream("sum") == {START, "fetch"}
    assert is_workflow(Source("canvas.json", written(orders())[:200]))


@pytest.mark.parametrize(("reader", "texts"), [("fetch", [START, "order"]), (END, ["sum", "total"])])
def test_a_reference_says_where_its_node_and_path_are(reader, texts):
    [reference] = imported(orders()).nodes[reader].references
    assert [each.text for each in (reference.node_span, *reference.path_spans)] == texts
    assert [reference.node, *reference.path] == texts


def test_an_unknown_type_is_opaque_and_a_comment_is_left_out():
    new = node("new", 777, outputs={"a": "string"}, inputParameters=parameters(x=f"{START}.x"))
    nodes = imported(canvas(start(), new, node("note", 31), edges=f"{START}>new")).nodes
    assert list(nodes) == [START, "new"]
    assert (nodes["new"].role, nodes["new"].closed, len(nodes["new"].references)) == (Role.OPAQUE, False, 1)


def test_a_model_has_its_prompts_and_is_an_agent_if_it_has_tools():
    agent = llm("agent", "Find it")
    agent["data"]["inputs"]["fcParam"] = {"pluginFCParam": {"pluginList": [{"plugin_id": "1"}]}}
    nodes = imported(canvas(llm("ask", "Say it"), agent)).nodes
    assert [each.role for each in nodes.values()] == [Role.MODEL, Role.AGENT]
    assert [each.text.value for each in nodes["ask"].prompts] == ["Be brief.", "Say it"]
    assert nodes["ask"].settings[Setting.MODEL].value == "small"


def test_conditions_have_their_ports_and_say_whether_they_equate():
    tests = [(f"{START}.a", operator, "x") for operator in (1, 7, 9)]
    branch = imported(canvas(start(a="string"), selector("q", *tests))).nodes["q"]
    assert [(each.port, each.equates, each.right.value) for each in branch.conditions] == [
        ("true", True, "x"),
        ("true_1", False, "x"),
        ("true_2", False, "x"),
    ]
    assert [each.guarded for each in branch.references] == [False, False, True]


def test_code_and_the_json_node_parse_what_they_read():
    parser = node("parse", 59, inputParameters=parameters(input=f"{START}.a"))
    assert [each.parsed for each in imported(canvas(start(), parser)).nodes["parse"].references] == [()]
    assert [each.parsed for each in imported(orders()).nodes["sum"].references] == [(), ("total",)]


def test_what_is_switched_off_reads_nothing():
    request = http(
        "old",
        batch={"batchEnable": False, "inputLists": parameters(x="gone.x")},
        body={"bodyType": "EMPTY", "bodyData": {"json": "{{block_output_gone.x}}"}},
    )
    assert imported(canvas(start(), request)).nodes["old"].references == ()


@pytest.mark.parametrize(
    ("setting", "handling"),
    [
        ({"processType": 1, "retryTimes": 3}, Handling(retries=3)),
        ({"switch": True}, Handling(on_error=OnError.CONTINUE)),
        ({"switch": True, "processType": 3}, Handling(on_error=OnError.BRANCH, error_port="branch_error")),
    ],
)
def test_what_a_node_does_when_it_fails(setting, handling):
    assert imported(orders(settingOnError=setting)).nodes["fetch"].handling == handling


def test_a_loop_gives_its_body_one_thing_and_its_readers_another():
    nodes = imported(looping()).nodes
    [inside], [after] = nodes["greet"].references, nodes[END].references
    assert (nodes["greet"].parent, inside.pick) == ("each", Pick.PAIRED)
    assert (inside.port, after.port) == ("loop-function-inline-output", "loop-output")


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (canvas(start(), start()), "two nodes have the id"),
        ({"nodes": [start()]}, "no list of edges"),
        ({"nodes": [start()], "edges": [{"sourceNodeID": START}]}, "an edge needs"),
        ({"nodes": [start(), 7], "edges": []}, "a node needs an id"),
    ],
)
def test_what_is_no_whole_canvas_is_refused(value, words):
    with pytest.raises(FindingError, match=words):
        imported(value)
