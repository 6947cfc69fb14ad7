import json

import pytest

from interlock.core import Code, FindingError, Source
from interlock.workflows.diagnosis import diagnose
from interlock.workflows.model import Handling, OnError, Pick, Platform, Role, Setting, ValueType
from interlock.workflows.platforms import is_workflow, read_workflow
from tests.workflows.platforms.dify_apps import (
    app,
    condition,
    console,
    dsl,
    end,
    good_rows,
    http,
    if_else,
    imported,
    inverses,
    llm,
    node,
    orders,
    start,
)


def reads(reader):
    found = imported(app(start(order="text-input"), reader)).nodes[reader["id"]].references
    return [".".join((each.node, *each.path)) for each in found]


@pytest.mark.parametrize("write", [dsl, json.dumps])
def test_nodes_and_edges_have_their_places(write):
    workflow = imported(write(orders()))
    assert (workflow.platform, workflow.name) == (Platform.DIFY, "Orders")
    assert [(each.span.text, each.role) for each in workflow.nodes.values()] == [
        ("Start", Role.TRIGGER),
        ("Fetch", Role.HTTP),
        ("Sum", Role.CODE),
        ("End", Role.END),
    ]
    assert workflow.upstream("sum") == {"start", "fetch"}
    [reference] = workflow.nodes["fetch"].references
    spans = reference.span, reference.node_span, *reference.path_spans
    assert [each.text for each in spans] == ["{{#start.order#}}", "start", "order"]


def test_an_unknown_type_is_opaque_and_a_note_is_left_out():
    note = {"id": "note", "type": "custom-note", "data": {"type": "", "text": "Hello"}}
    workflow = imported(app(start(), node("new", "teleport", to="{{#start.x#}}"), note, edges="start>new"))
    assert list(workflow.nodes) == ["start", "new"]
    new = workflow.nodes["new"]
    assert (new.type, new.role, new.closed, len(new.references)) == ("teleport", Role.OPAQUE, False, 1)


def test_a_model_has_its_prompt_settings_and_structured_fields():
    schema = {"schema": {"properties": {"score": {"type": "integer"}}}}
    model = imported(app(llm("rate", "Rate it", structured_output_enabled=True, structured_output=schema)))
    rate = model.nodes["rate"]
    assert [(each.role, each.text.value) for each in rate.prompts] == [("user", "Rate it")]
    assert rate.settings[Setting.MAX_TOKENS].value == 50
    assert {each.path: each.type for each in rate.outputs}["structured_output", "score"] is ValueType.NUMBER


def test_variables_of_the_system_and_the_app_are_no_references():
    prompt = "{{#sys.query#}} {{#env.A#}} {{#conversation.b#}} {{#context#}} {{#start.order#}}"
    assert reads(llm("ask", prompt)) == ["start.order"]


@pytest.mark.parametrize(
    "reader",
    [
        http("old", body={"type": "none", "data": [{"value": "{{#gone.x#}}"}]}),
        llm("old", "Hello", vision={"enabled": False, "configs": {"variable_selector": ["gone", "x"]}}),
        llm("old", "Hello", desc="Used to read {{#gone.x#}}"),
    ],
)
def test_what_is_switched_off_reads_nothing(reader):
    assert reads(reader) == []


def test_conditions_say_whether_they_equate_and_what_they_expect():
    tests = [condition("start.n", operator, "1") for operator in ("is", "=", ">", "empty")]
    branch = imported(app(start(n="number"), if_else("q", *tests))).nodes["q"]
    assert [each.equates for each in branch.conditions] == [True, True, False, False]
    assert [(each.expects, each.guarded) for each in branch.references] == [
        (None, False),
        (ValueType.NUMBER, False),
        (ValueType.NUMBER, False),
        (None, True),
    ]


def test_a_handle_that_yaml_reads_as_a_boolean_is_a_port():
    text = dsl(app(if_else("q"), end(), edges="q:false>end")).replace("'false'", "false")
    assert imported(text).edges[0].source_port == "false"


@pytest.mark.parametrize(
    ("data", "handling"),
    [
        ({"retry_config": {"retry_enabled": False, "max_retries": 3}}, Handling(ignores_status=True)),
        ({"retry_config": {"retry_enabled": True, "max_retries": 3}}, Handling(retries=3)),
        ({"error_strategy": "default-value"}, Handling(on_error=OnError.CONTINUE)),
        ({"error_strategy": "fail-branch"}, Handling(on_error=OnError.BRANCH, error_port="fail-branch")),
    ],
)
def test_what_a_request_does_when_it_fails(data, handling):
    assert imported(orders(**data)).nodes["fetch"].handling == handling


def test_the_body_of_an_iteration_reads_the_item_of_its_round():
    workflow = imported(inverses())
    [item] = workflow.nodes["invert"].references
    assert (workflow.nodes["invert"].parent, item.port, item.pick) == ("each", "body", Pick.PAIRED)
    assert workflow.nodes["first"].name == "start of Each"
    assert "each" in workflow.upstream("invert")


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        (dsl(app(start(), start())), Code.DUPLICATE_NAME, "two nodes have the id"),
        (dsl(orders()).partition("    edges:")[0], Code.SCHEMA, "cut short"),
        (dsl(orders()).rpartition("target: end")[0], Code.SCHEMA, "cut short"),
        (dsl(app({"id": "a"})), Code.SCHEMA, "needs an id and a data.type"),
        ("app: {mode: chat}\nkind: app\nmodel_config: {a: 1}\n", Code.SCHEMA, "has no graph of nodes"),
        (console(good_rows()), Code.NOT_A_WORKFLOW, "is a run"),
        ("services: {web: {image: nginx}}\n", Code.NOT_A_WORKFLOW, "is no workflow"),
    ],
    ids=["same id", "no edges", "half an edge", "no type", "chat app", "run", "other YAML"],
)
def test_what_is_no_whole_app_is_refused(text, code, words):
    with pytest.raises(FindingError, match=words) as error:
        imported(text)
    assert error.value.finding.code is code


def test_an_app_is_recognised_while_it_is_half_typed():
    assert is_workflow(Source("app.yml", dsl(orders())[:200] + "'"))
    assert not is_workflow(Source("app.yml", "app:\n  mode: production\n"))


def test_a_cycle_of_edges_is_warned_of_once():
    whole = app(start(), http("a"), http("b"), end(), edges="start>a a>b b>a b>end")
    [finding] = diagnose(read_workflow(Source("app.yml", dsl(whole)))).result.findings
    assert finding.message == "A is on a cycle of edges, which Dify allows only by way of a loop node"
