"""Small Dify apps and their runs, as plain values."""

import json
from itertools import pairwise

import yaml

from interlock.core import Source
from interlock.workflows.platforms import read_run, read_workflow

TOTAL = 'import json\n\ndef main(body):\n    return {"total": json.loads(body)["total"]}\n'


def node(key, kind, *, inside=None, **data):
    drawn = {"id": key, "type": "custom", "data": {"type": kind, "title": key.title(), **data}}
    return {**drawn, "parentId": inside} if inside else drawn


def selectors(**variables):
    return [{"variable": name, "value_selector": each.split(".")} for name, each in variables.items()]


def start(**types):
    fields = [
        {"variable": name, "label": name, "type": each, "required": True} for name, each in types.items()
    ]
    return node("start", "start", variables=fields)


def end(key="end", **variables):
    return node(key, "end", outputs=selectors(**variables))


def http(key, url="https://shop.example/orders", **data):
    usual = {"method": "get", "authorization": {"type": "no-auth"}, "headers": "", "params": ""}
    return node(key, "http-request", url=url, **usual | data)


def code(key, text, outputs, *, inside=None, **variables):
    declared = {name: {"type": each} for name, each in outputs.items()}
    data = {"code_language": "python3", "code": text, "outputs": declared}
    return node(key, "code", inside=inside, variables=selectors(**variables), **data)


def llm(key, prompt, **data):
    model = {"provider": "openai", "name": "small", "mode": "chat", "completion_params": {"max_tokens": 50}}
    messages = [{"role": "user", "text": prompt}]
    return node(key, "llm", model=model, prompt_template=messages, context={"enabled": False}, **data)


def condition(selector, operator, value=""):
    return {"variable_selector": selector.split("."), "comparison_operator": operator, "value": value}


def if_else(key, *conditions):
    case = {"case_id": "true", "logical_operator": "and", "conditions": list(conditions)}
    return node(key, "if-else", cases=[case])


def app(*nodes, edges=None, **workflow):
    """`edges` reads `a>b b:false>c`. Without it, the nodes are in a row."""
    pairs = [each.split(">") for each in edges.split()] if edges else pairwise(each["id"] for each in nodes)
    graph = {"nodes": list(nodes), "edges": [_edge(*pair) for pair in pairs]}
    return {
        "app": {"name": "Orders", "mode": "workflow"},
        "kind": "app",
        "version": "0.3.0",
        "workflow": {**workflow, "graph": graph},
    }


def _edge(source, target):
    source, _, handle = source.partition(":")
    return {"source": source, "sourceHandle": handle or "source", "target": target, "targetHandle": "target"}


def orders(**fetch):
    return app(
        start(order="text-input"),
        http("fetch", "https://shop.example/orders/{{#start.order#}}", **fetch),
        code("sum", TOTAL, {"total": "number"}, body="fetch.body"),
        end(total="sum.total"),
    )


def polling(*breaks):
    """A loop of at most three rounds."""
    settings = {"loop_count": 3, "logical_operator": "and", "break_conditions": list(breaks)}
    return app(
        start(),
        node("poll", "loop", start_node_id="first", **settings),
        node("first", "loop-start", inside="poll", title=""),
        code("ask", 'def main():\n    return {"state": "busy"}\n', {"state": "string"}, inside="poll"),
        end(),
        edges="start>poll poll>end first>ask",
    )


def inverses(**settings):
    """An iteration over a list of numbers."""
    lists = {"iterator_selector": ["list", "numbers"], "output_selector": ["invert", "inverse"]}
    invert = 'def main(n):\n    return {"inverse": 1 / n}\n'
    return app(
        start(),
        code("list", 'def main():\n    return {"numbers": [2, 0]}\n', {"numbers": "array[number]"}),
        node("each", "iteration", start_node_id="first", **lists, **settings),
        node("first", "iteration-start", inside="each", title=""),
        code("invert", invert, {"inverse": "number"}, inside="each", n="each.item"),
        end(all="each.output"),
        edges="start>list list>each each>end first>invert",
    )


def row(key, kind, outputs=None, status="succeeded", **more):
    named = {"node_id": key, "node_type": kind, "title": key.title()}
    return {**named, "status": status, "inputs": {}, "outputs": outputs or {}, **more}


def good_rows():
    body = '{"total": 12}'
    return [
        row("start", "start", {"order": "A7"}),
        row("fetch", "http-request", {"status_code": 200, "body": body}, elapsed_time=0.25),
        row("sum", "code", {"total": 12}, inputs={"body": body}),
        row("end", "end", {"total": 12}),
    ]


def outage_rows():
    body = '{"message": "Try later"}'
    error = (
        'Traceback (most recent call last):\n  File "<string>", line 9, in <module>\n'
        "  File \"<string>\", line 4, in main\nKeyError: 'total'\n"
    )
    return [
        good_rows()[0],
        row("fetch", "http-request", {"status_code": 503, "body": body}),
        row("sum", "code", status="failed", inputs={"body": body}, error=error),
    ]


def console(rows):
    return json.dumps({"data": [{"index": index, **each} for index, each in enumerate(rows, 1)]}, indent=2)


def event(kind, data):
    return f"data: {json.dumps({'event': kind, 'workflow_run_id': 'r1', 'data': data})}\n\n"


def stream(rows, status="succeeded"):
    """With no `status`, it breaks off before the last event."""
    text = event("workflow_started", {}) + "event: ping\n\n"
    for index, each in enumerate(rows):
        named = {"id": f"e{index}", **{key: each[key] for key in ("node_id", "node_type", "title")}}
        text += event("node_started", named) + event("node_finished", named | each)
    return text + (event("workflow_finished", {"status": status}) if status else "")


def dsl(value):
    return yaml.safe_dump(value, sort_keys=False, allow_unicode=True)


def imported(value):
    return read_workflow(Source("app.yml", value if isinstance(value, str) else dsl(value)))


def ran(value, run):
    return read_run(Source("run.json", run if isinstance(run, str) else console(run)), imported(value))
