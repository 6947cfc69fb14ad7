import pytest

from interlock.workflows.platforms.dify.patcher import DifyPatcher
from tests.workflows.platforms.dify_apps import (
    app,
    code,
    condition,
    dsl,
    end,
    http,
    if_else,
    imported,
    inverses,
    node,
    orders,
    start,
)

PATCHER = DifyPatcher()


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_retry_adds_its_lines_and_keeps_the_comments(newline):
    text = "# Ours\n" + dsl(orders()).replace("params: ''\n", "params: ''  # none\n")
    workflow = imported(text.replace("\n", newline))
    lines = "retry_config:", "  retry_enabled: true", "  max_retries: 2", "  retry_interval: 1000"
    expected = text.replace("# none\n", "# none\n" + "".join(f"        {line}\n" for line in lines))
    edits = PATCHER.retry(workflow.nodes["fetch"])
    assert workflow.document.edited(edits).text == expected.replace("\n", newline)


def test_a_retry_keeps_its_settings_and_ends_a_default_value():
    retry = {"retry_enabled": False, "max_retries": 5, "retry_interval": 50}
    default = {"error_strategy": "default-value", "default_value": [{"key": "body", "value": ""}]}
    workflow = imported(orders(retry_config=retry, **default))
    edits = PATCHER.retry(workflow.nodes["fetch"])
    assert workflow.document.edited(edits).text == dsl(orders(retry_config=retry | {"retry_enabled": True}))


def test_a_node_that_cannot_retry_is_left_alone():
    assert PATCHER.retry(imported(orders()).nodes["end"]) == ()


@pytest.mark.parametrize(
    ("reader", "path", "before", "after"),
    [
        ("fetch", ("a", "b"), "{{#start.order#}}", "{{#other.a.b#}}"),
        ("end", ("a",), "- sum\n          - total\n", "- other\n          - a\n"),
        ("fetch", ("a", 0), "", ""),
        ("end", ("a", 0), "", ""),
    ],
)
def test_a_reference_is_redirected_if_dify_can_spell_it(reader, path, before, after):
    workflow = imported(orders())
    edits = PATCHER.redirect(workflow.nodes[reader].references[0], "other", path)
    assert workflow.document.edited(edits).text == dsl(orders()).replace(before, after)


def test_an_edge_leaves_by_the_handle_that_is_free():
    text = dsl(app(if_else("q"), end("yes"), end("no"), edges="q:true>yes"))
    workflow = imported(text)
    patched = workflow.document.edited(
        PATCHER.connect(workflow, workflow.nodes["q"], workflow.nodes["no"], "")
    )
    assert patched.text.startswith(text)
    assert [(each.source_port, each.target) for each in imported(patched.text).edges] == [
        ("true", "yes"),
        ("false", "no"),
    ]


def test_an_edge_is_not_added_twice():
    workflow = imported(orders())
    assert PATCHER.connect(workflow, workflow.nodes["sum"], workflow.nodes["end"], "") == ()


@pytest.mark.parametrize(
    ("value", "flaws"),
    [
        (orders(), []),
        (inverses(), []),
        (app(start()), ["there is no end or answer node"]),
        (app(start(), end(), edges="start:true>end"), ["Start has no output true"]),
        (app(start(), end(x="start.x")), ["End reads x, which Start does not declare"]),
        (app(start(), end(x="env.X")), ["End reads env.X, which the app does not declare"]),
        (app(start(), node("new", "teleport"), end()), ["New has the unknown type teleport"]),
        (app(start(), http("a", method=None), end()), ["A has no method"]),
        (app(start(), end(), edges="start>end end>end"), ["End is on a cycle of edges, or follows one"]),
        (
            app(start(), code("a", "def main(x): pass", {}), end()),
            ["A has no variable for the parameter x of main"],
        ),
        (
            app(start(), if_else("q", condition("sys.query", "==")), end(), edges="start>q q:true>end"),
            ["Q compares with the unknown operator =="],
        ),
    ],
)
def test_what_dify_would_refuse(value, flaws):
    assert list(PATCHER.flaws(imported(value))) == flaws


def test_credentials_and_what_is_outside_the_graph_are_off_limits():
    workflow = imported(orders(authorization={"type": "api-key", "config": {"api_key": "x"}}))
    assert dict(PATCHER.off_limits(workflow)).keys() == {
        "the app's app",
        "the app's kind",
        "the app's version",
        "the credentials of Fetch",
    }
