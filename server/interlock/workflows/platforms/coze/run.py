"""A Coze run. Its results have no start times, so they are put in the order of the edges."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from interlock.workflows.model import Failure, Node, OnError, Role, Run, Status, Surfaced, Workflow
from interlock.workflows.platforms.coze.catalogue import DEFAULT, ERROR_OUTPUT, body_port, named, ports
from interlock.workflows.platforms.reader import match_nodes
from interlock.workflows.platforms.steps import (
    Step,
    decoded,
    entries,
    explained,
    fields,
    is_underway,
    linked,
    passed_over,
    require_beginning,
    unusable,
    whole,
    word,
)
from interlock.workflows.platforms.variables import in_order

Result = dict[str, Any]

_RUN_STATUS = {"2": Status.SUCCEEDED, "3": Status.FAILED}
_NODE_STATUS = {"3": Status.SUCCEEDED, "4": Status.FAILED}
_STORED_AS_TEXT = ("input", "output", "batch", "items", "extra")
_MAX_ROUNDS = 10_000
_WAITING = "1"
_CANCELLED = frozenset({"pending", "cancel"})
_CHOSEN = re.compile(r"pass to condition ([0-9]{1,4}) branch")
_SECONDS = re.compile(r"([0-9]{1,9}(?:\.[0-9]+)?)(m?s)")
_WITHOUT_NODES = frozenset({"node_is_finish", "interrupt_data", "execute_status"})
"""Fields of the public API's event stream and run history."""


def owns_run(records: list[Any]) -> bool:
    return bool({"nodeResults", "executeStatus"} & _process(records).keys()) or _is_public(records)


def unpack(records: list[Any], _: str) -> list[Any]:
    """Inputs and outputs are JSON text, and so is the list of a loop's rounds, which holds more of it."""
    results = _results(_process(records).get("nodeResults"))
    for result in results:
        result |= {key: decoded(result[key]) for key in _STORED_AS_TEXT if key in result}
        results += _results(result.get("batch"))
    return records


def read_run(records: list[Any], workflow: Workflow, name: str) -> Run:
    process = _process(records)
    listed = entries(process.get("nodeResults"), "nodeId", name)
    results = {word(each["nodeId"]): each for each in listed if _has_run(each)}
    if not results:
        why = "is from Coze's public API, which gives" if _is_public(records) else "has"
        raise unusable(
            name, f"{why} no node's inputs or outputs", "save the reply of /api/workflow_api/get_process"
        )
    removed = match_nodes(
        workflow, name, {key: word(each.get("NodeName")) or key for key, each in results.items()}
    )
    require_beginning(workflow, name, results)
    executions = linked(workflow, _steps(workflow, results))
    status = _RUN_STATUS.get(word(process.get("executeStatus")), Status.UNFINISHED)
    if status is Status.SUCCEEDED and is_underway(workflow, executions):
        status = Status.UNFINISHED
    reasons = [process.get("reason"), *(each.get("errorInfo") for each in listed)]
    reason = next(filter(None, map(word, reasons)), "Coze gives no reason")
    failure = explained(Failure(Surfaced.THROWN, reason)) if status is Status.FAILED else None
    added = passed_over(workflow, executions) if status is Status.SUCCEEDED else frozenset()
    return Run(name, status, executions, failure, edited=added, removed=removed)


def _process(records: list[Any]) -> Result:
    record = fields(records[0]) if len(records) == 1 else {}
    return fields(record.get("data")) or record


def _is_public(records: list[Any]) -> bool:
    histories = _results(fields(records[0]).get("data")) if records else []
    return any(isinstance(each, dict) and _WITHOUT_NODES & each.keys() for each in (*records, *histories))


def _results(value: Any) -> list[Result]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _has_run(result: Result) -> bool:
    """When a run fails and no node does, Coze adds a result for an End that never ran."""
    made_up = result.get("NodeType") == "End" and result.get("errorInfo") and not result.get("NodeName")
    return bool(word(result.get("nodeId"))) and word(result.get("nodeStatus")) != _WAITING and not made_up


def _steps(workflow: Workflow, results: dict[str, Result]) -> Iterator[Step]:
    ran = [
        workflow.nodes[key] for key in dict.fromkeys((*in_order(workflow), *workflow.nodes)) if key in results
    ]
    bodies: dict[str, list[tuple[int, Node, Result]]] = defaultdict(list)
    for node in ran:
        if node.parent in results:
            rounds = _results(results[node.id].get("batch")) or [results[node.id]]
            bodies[node.parent] += [
                (_index(each, at), node, each) for at, each in enumerate(rounds) if _has_run(each)
            ]
    for node in ran:
        if node.parent not in results:
            body = sorted(bodies[node.id], key=lambda each: each[0])
            yield _step(node, results[node.id], rounds=min(body[-1][0] + 1, _MAX_ROUNDS) if body else 0)
            yield from (_step(inner, result, round_) for round_, inner, result in body)


def _index(result: Result, position: int) -> int:
    stated = whole(result.get("index"))
    return position if stated is None else stated


def _step(node: Node, result: Result, round_: int | None = None, *, rounds: int = 0) -> Step:
    status = _NODE_STATUS.get(word(result.get("nodeStatus")), Status.UNFINISHED)
    if word(result.get("errorLevel")).lower() in _CANCELLED:
        status = Status.UNFINISHED
    inputs, output = fields(result.get("input")), result.get("output")
    # An End or an Output that answers in words records only those.
    outputs = {"output": output} if node.role is Role.END and word(output) else fields(output)
    failure = _failure(node, status, result, outputs)
    cost = _SECONDS.fullmatch(word(result.get("nodeExeCost")))
    lacks_output = status is Status.SUCCEEDED and bool(node.outputs) and not isinstance(output, dict)
    lacks_lists = node.role is Role.LOOP and not named(node.config, "inputParameters").keys() <= inputs.keys()
    return Step(
        node,
        status,
        inputs,
        outputs,
        _port(node, outputs, failure) if status is Status.SUCCEEDED else None,
        round=round_,
        rounds={body_port(node): _rounds(node, inputs, rounds)} if node.role is Role.LOOP else {},
        failure=failure and explained(failure, node),
        seconds=float(cost[1]) / (1000 if cost[2] == "ms" else 1) if cost else None,
        reply=_reply(result, outputs) if node.type == "llm" and not failure else None,
        partial=lacks_output or lacks_lists,
    )


def _rounds(loop: Node, inputs: Result, count: int) -> list[Result]:
    lists = {
        name: each
        for name in named(loop.config, "inputParameters")
        if isinstance(each := inputs.get(name), list)
    }
    return [
        {**{name: each[at] for name, each in lists.items() if at < len(each)}, "index": at}
        for at in range(count)
    ]


def _failure(node: Node, status: Status, result: Result, outputs: Result) -> Failure | None:
    tries = (result, *_results(result.get("batch"))) if not node.parent else (result,)
    said = [fields(outputs.get("errorBody")).get("errorMessage"), *(each.get("errorInfo") for each in tries)]
    message = next(filter(None, map(word, said)), "Coze gives no reason")
    if status is Status.FAILED:
        return Failure(Surfaced.THROWN, message)
    # Without these two, `errorInfo` is only a warning, such as that of a converted type.
    if status is Status.SUCCEEDED and outputs.get("isSuccess") is False and outputs.get("errorBody"):
        return Failure(
            Surfaced.ROUTED if node.handling.on_error is OnError.BRANCH else Surfaced.SWALLOWED, message
        )
    return None


def _reply(result: Result, outputs: Result) -> str | None:
    raw = result.get("raw_output")
    reply = fields(raw).get("output", raw) if raw else outputs.get("output")
    return reply if isinstance(reply, str) and not result.get("isBatch") else None


def _port(node: Node, outputs: Result, failure: Failure | None) -> str:
    if failure and failure.surfaced is Surfaced.ROUTED:
        return ERROR_OUTPUT
    choices = ports(node)
    match node.type:
        case "selector":
            number = int(chosen[1]) if (chosen := _CHOSEN.fullmatch(word(outputs.get("result")))) else 0
        case "intent":
            number = whole(outputs.get("classificationId")) or 0
        case "question" if DEFAULT in choices:
            letter = word(outputs.get("optionId"))
            number = min(ord(letter) - ord("A") + 1, len(choices) - 1) if len(letter) == 1 else 0
        case _:
            number = 1
    return choices[number - 1] if 0 < number <= len(choices) else choices[-1]
