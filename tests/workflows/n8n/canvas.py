"""Builds n8n workflows that n8n itself can load."""

import json
from itertools import pairwise

PORT = 8872
SERVICE = f"http://127.0.0.1:{PORT}"
CREDENTIAL = {"id": "interlockTests01", "name": "Stand-in"}
_AI = "@n8n/n8n-nodes-langchain"
_TYPES = {str: "string", int: "number", float: "number", bool: "boolean", list: "array"}


def node(name, kind, version, **parameters):
    type_ = kind if "." in kind else f"n8n-nodes-base.{kind}"
    return {"name": name, "type": type_, "typeVersion": version, "parameters": parameters}


def expression(text):
    return f"={{{{ {text} }}}}"


def code(name, text, *, each=False):
    return node(name, "code", 2, jsCode=text, **({"mode": "runOnceForEachItem"} if each else {}))


def data(name, *items):
    return code(name, f"return JSON.parse({json.dumps(json.dumps(items))}).map(json => ({{ json }}));")


def fields(name, /, *, keep=False, **values):
    """A value is a literal, or a pair of a type and a text."""
    typed = {key: each if type(each) is tuple else (_TYPES[type(each)], each) for key, each in values.items()}
    entries = [{"id": key, "name": key, "type": type_, "value": each} for key, (type_, each) in typed.items()]
    others = {"includeOtherFields": True} if keep else {}
    return node(name, "set", 3.4, assignments={"assignments": entries}, **others, options={})


def condition(left, operation, right="", type_="string"):
    test = {"id": "c", "leftValue": expression(left), "rightValue": right}
    test["operator"] = {"type": type_, "operation": operation}
    options = {"caseSensitive": True, "typeValidation": "strict", "version": 2}
    return {"options": options, "conditions": [test], "combinator": "and"}


def if_(name, *test):
    return node(name, "if", 2.2, conditions=condition(*test), options={})


def switch(name, left, *values):
    rules = [{"conditions": condition(left, "equals", each)} for each in values]
    return node(name, "switch", 3.2, rules={"values": rules}, options={})


def get(name, path, **options):
    return node(name, "httpRequest", 4.2, url=f"{'=' * ('{{' in path)}{SERVICE}{path}", options=options)


def post(name, path, body):
    sent = {"sendBody": True, "specifyBody": "json", "jsonBody": body}
    return node(name, "httpRequest", 4.2, method="POST", url=SERVICE + path, **sent, options={})


def chain(name, prompt):
    return node(name, f"{_AI}.chainLlm", 1.6, promptType="define", text=prompt)


def agent(name, prompt, system):
    return node(
        name, f"{_AI}.agent", 2.2, promptType="define", text=prompt, options={"systemMessage": system}
    )


def model(**options):
    named = {"__rl": True, "mode": "id", "value": "script"}
    whole = node("Model", f"{_AI}.lmChatOpenAi", 1.2, model=named, options=options)
    return whole | {"credentials": {"openAiApi": CREDENTIAL}}


def tool(name, path, description):
    return node(
        name, "httpRequestTool", 4.2, toolDescription=description, url=f"={SERVICE}{path}", options={}
    )


def flow(*line, beside=(), edges=()):
    """`line` follows a trigger, node after node. An edge is source, target, and then its output and input."""
    line = [node("Start", "manualTrigger", 1), *line]
    connections = {}
    for source, target, *ports in [*pairwise(each["name"] for each in line), *edges]:
        output, input_ = [*ports, 0, 0][:2]
        kind, output = (output, 0) if isinstance(output, str) else ("main", output)
        slots = connections.setdefault(source, {}).setdefault(kind, [])
        slots += [[] for _ in range(output + 1 - len(slots))]
        slots[output].append({"node": target, "type": kind, "index": input_})
    nodes = [
        {**each, "id": f"node-{index}", "position": [220 * index, 0]}
        for index, each in enumerate([*line, *beside])
    ]
    whole = {"name": "Test", "nodes": nodes, "connections": connections, "settings": {"executionOrder": "v1"}}
    return json.dumps(whole, indent=2, ensure_ascii=False) + "\n"
