"""A small n8n workflow with a secret and a misspelt field, and a run in which the next node fails."""

import json
from itertools import pairwise

SECRET = "hunter2-🔑-of-the-shop"
SLIP, MENDED = "$json.emial", "$json.email"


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


def lay_out(folder, text=None):
    flow, run = folder / "order mail.json", folder / "run.json"
    flow.write_text(text or definition(), encoding="utf-8")
    run.write_text(execution(), encoding="utf-8")
    return flow, run
