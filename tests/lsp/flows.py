"""Small workflows that hold a secret, and runs in which the node after the faulty one fails."""

import json
from itertools import pairwise

SECRET = "hunter2-🔑-of-the-shop"
SLIP, MENDED = "$json.emial", "$json.email"

DIFY = f"""\
app:
  name: Prices in €
  mode: workflow
kind: app
workflow:
  graph:
    nodes:
    - id: '1'
      data: {{type: start, title: Start, variables: []}}
    - id: '2'
      data:
        type: http-request
        title: Get Rates  # once a day
        method: get
        url: http://rates.test
        headers: 'Authorization:{SECRET}'
    - id: '3'
      data:
        type: code
        title: Convert
        code_language: python3
        code: |
          import json
          def main(body):
              return {{"usd": json.loads(body)["USD"]}}
        variables:
        - {{variable: body, value_selector: ['2', body]}}
        outputs:
          usd: {{type: number}}
    edges:
    - {{source: '1', sourceHandle: source, target: '2', targetHandle: target}}
    - {{source: '2', sourceHandle: source, target: '3', targetHandle: target}}
"""


def _node(name, kind, version, **parameters):
    return {"parameters": parameters, "name": name, "type": f"n8n-nodes-base.{kind}", "typeVersion": version}


def _header(name, value):
    return {"sendHeaders": True, "headerParameters": {"parameters": [{"name": name, "value": value}]}}


def definition(reads=SLIP, indent=2):
    to = {"name": "to", "type": "string", "value": f"={{{{ {reads} }}}}"}
    nodes = [
        _node("Start", "manualTrigger", 1),
        _node("Get Order", "httpRequest", 4.2, url="http://shop.test/1", **_header("Authorization", SECRET)),
        _node("Address", "set", 3.4, assignments={"assignments": [to]}),
        _node("Send", "httpRequest", 4.2, url="=http://mail.test/{{ $json.to }}"),
    ]
    connections = {
        source["name"]: {"main": [[{"node": target["name"], "type": "main", "index": 0}]]}
        for source, target in pairwise(nodes)
    }
    whole = {"name": "Order mail", "nodes": nodes, "connections": connections}
    return json.dumps(whole, indent=indent, ensure_ascii=False)


def execution(**results):
    """Each result is the one item that a node put out, or the text of its error."""
    results = results or {
        "Start": {},
        "Get Order": {"email": "ada@shop.test", "echo": SECRET},
        "Address": {"to": None},
        "Send": "No recipient",
    }
    ran = {}
    for index, (previous, name) in enumerate(pairwise([None, *results])):
        result = results[name]
        items = {"data": {"main": [[{"json": result, "pairedItem": {"item": 0}}]]}}
        outcome = {"error": {"message": result}} if isinstance(result, str) else items
        status = "error" if "error" in outcome else "success"
        source = [{"previousNode": previous}] if previous else []
        ran[name] = [{"executionIndex": index, "executionStatus": status, "source": source, **outcome}]
    return json.dumps({"status": status, "data": {"resultData": {"runData": ran}}})


def dify_execution():
    body = json.dumps({"message": f"Too busy for {SECRET}"})
    results = {
        "Start": {"node_type": "start", "status": "succeeded", "outputs": {}},
        "Get Rates": {
            "node_type": "http-request",
            "status": "succeeded",
            "outputs": {"status_code": 503, "body": body},
        },
        "Convert": {
            "node_type": "code",
            "status": "failed",
            "inputs": {"body": body},
            "error": "KeyError: 'USD'",
        },
    }
    ran = enumerate(results.items(), 1)
    return json.dumps({"data": [{"index": n, "node_id": str(n), "title": t, **rest} for n, (t, rest) in ran]})


def lay_out(folder, text=None):
    flow, run = folder / "order mail.json", folder / "run.json"
    flow.write_text(text or definition(), encoding="utf-8")
    run.write_text(execution(), encoding="utf-8")
    return flow, run
