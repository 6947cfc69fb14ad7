"""Small Coze canvases and their runs, as plain values."""

import json
from itertools import pairwise

from interlock.core import Source
from interlock.workflows.platforms import read_run, read_workflow

START, END = "100001", "900001"
TOTAL = (
    'async def main(args):\n    import json\n    return {"total": json.loads(args.params["body"])["total"]}\n'
)


def node(key, number, title=None, outputs=None, **inputs):
    declared = [{"name": name, "type": each, "required": True} for name, each in (outputs or {}).items()]
    data = {"nodeMeta": {"title": title or key.title()}, "inputs": inputs, "outputs": declared}
    return {"id": key, "type": str(number), "data": data}


def ref(source):
    block, _, name = source.partition(".")
    content = {"source": "block-output", "blockID": block, "name": name}
    return {"type": "string", "value": {"type": "ref", "content": content}}


def literal(value):
    return {"type": "string", "value": {"type": "literal", "content": value}}


def parameters(**sources):
    return [{"name": name, "input": ref(each)} for name, each in sources.items()]


def start(**types):
    return node(START, 1, "Start", types)


def end(**sources):
    return node(END, 2, "End", inputParameters=parameters(**sources))


def http(key, url="https://shop.example/orders", **inputs):
    outputs = {"body": "string", "statusCode": "integer"}
    return node(key, 45, outputs=outputs, apiInfo={"method": "GET", "url": url}, **inputs)


def code(key, text, outputs, **sources):
    return node(key, 5, outputs=outputs, code=text, language=3, inputParameters=parameters(**sources))


def llm(key, prompt, **sources):
    settings = {"modleName": "small", "prompt": prompt, "systemPrompt": "Be brief."}
    listed = [{"name": name, "input": literal(each)} for name, each in settings.items()]
    return node(key, 3, outputs={"output": "string"}, llmParam=listed, inputParameters=parameters(**sources))


def selector(key, *tests):
    """A branch for each (source, operator, value)."""
    conditions = [
        {"operator": operator, "left": {"input": ref(source)}, "right": {"input": literal(value)}}
        for source, operator, value in tests
    ]
    return node(key, 8, branches=[{"condition": {"logic": 2, "conditions": [each]}} for each in conditions])


def canvas(*nodes, edges=None):
    """`edges` reads `a>b b:false>c`. Without it, the nodes are in a row."""
    pairs = [each.split(">") for each in edges.split()] if edges else pairwise(each["id"] for each in nodes)
    return {"nodes": list(nodes), "edges": [edge(*pair) for pair in pairs], "versions": {"loop": "v2"}}


def edge(source, target):
    source, _, port = source.partition(":")
    return {"sourceNodeID": source, "targetNodeID": target, **({"sourcePortID": port} if port else {})}


def orders(**fetch):
    return canvas(
        start(order="string"),
        http("fetch", "https://shop.example/orders/{{block_output_100001.order}}", **fetch),
        code("sum", TOTAL, {"total": "float"}, body="fetch.body"),
        end(total="sum.total"),
    )


def looping():
    loop = node("each", 21, loopType="array", inputParameters=parameters(names=f"{START}.names"))
    loop["data"]["outputs"] = parameters(greetings="greet.output")
    loop["blocks"] = [llm("greet", "Greet {{name}}", name="each.names")]
    loop["edges"] = [
        edge("each:loop-function-inline-output", "greet"),
        {**edge("greet", "each"), "targetPortID": "loop-function-inline-input"},
    ]
    edges = f"{START}>each each:loop-output>{END}"
    return canvas(start(names="list"), loop, end(all="each.greetings"), edges=edges)


def result(key, output=None, status=3, given=None, **more):
    name = {START: "Start", END: "End"}.get(key, key.title())
    texts = {"input": json.dumps(given or {}), "output": "" if output is None else json.dumps(output)}
    return {"nodeId": key, "NodeName": name, "nodeStatus": status, "errorInfo": "", **texts, **more}


def good_results():
    body = '{"total": 12}'
    return [
        result(START, {"order": "A7"}),
        result("fetch", {"body": body, "statusCode": 200}, nodeExeCost="0.250s"),
        result("sum", {"total": 12}, given={"body": body}),
        result(END, {"total": 12}, given={"total": 12}),
    ]


def outage_results():
    failed = result("fetch", status=4, errorInfo="request failed, status code=503", errorLevel="Error")
    return [good_results()[0], failed]


def process(results, status=2, **more):
    return json.dumps(
        {"code": 0, "data": {"executeStatus": status, "nodeResults": results, **more}}, indent=2
    )


def written(value):
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


def imported(value):
    return read_workflow(Source("canvas.json", value if isinstance(value, str) else written(value)))


def ran(value, run):
    return read_run(Source("run.json", run if isinstance(run, str) else process(run)), imported(value))
