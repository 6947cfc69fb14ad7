"""A Dify run, from the console's node executions or from the event stream."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from interlock.workflows.documents import list_at, text_at
from interlock.workflows.model import Failure, Node, OnError, Role, Run, Status, Surfaced, Workflow
from interlock.workflows.platforms.dify.catalogue import BODY, ERROR_OUTPUT, OUTPUT, ROLES
from interlock.workflows.platforms.dify.events import EVENTS, Row, as_rows
from interlock.workflows.platforms.dify.loops import spent_rounds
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
from interlock.workflows.platforms.variables import enclosing, word_at

_STATUS = {
    "succeeded": Status.SUCCEEDED,
    "partial-succeeded": Status.SUCCEEDED,  # A retry that works is enough for this, so it proves nothing.
    "exception": Status.SUCCEEDED,
    "failed": Status.FAILED,
}
# The engine stops such a run as it would for a person.
_ENGINE_LIMIT = re.compile(r"Maximum execution (?:steps|time) exceeded|Max steps \d+ reached")
_STORED_AS_TEXT = ("inputs", "process_data", "outputs", "execution_metadata")
_FIRST_HTTP_ERROR = 400
_OUT_OF_TOKENS = frozenset({"length", "max_tokens", "max_output_tokens"})


def owns_run(records: list[Any]) -> bool:
    return _is_stream(records) or any("node_type" in row for row in _listed(records)) or _is_summary(records)


def unpack(records: list[Any], _: str) -> list[Any]:
    """Dify's database has these fields as JSON text."""
    for row in _listed(records):
        row |= {key: decoded(row[key]) for key in _STORED_AS_TEXT if key in row}
    return records


def read_run(records: list[Any], workflow: Workflow, name: str) -> Run:
    rows, outcome = _rows(records, name)
    ran = {_key(row, workflow): _title(row) for row in rows}
    removed = match_nodes(workflow, name, ran)
    require_beginning(workflow, name, ran)
    executions = linked(workflow, _steps(workflow, rows))
    failures = (each.failure for each in executions if each.failure)
    thrown = next((each for each in failures if each.surfaced is Surfaced.THROWN), None)
    said, missing = word(outcome.get("error")), passed_over(workflow, executions)
    if _ENGINE_LIMIT.search(said):
        status = Status.FAILED
    elif "status" in outcome:
        status = _STATUS.get(word(outcome["status"]), Status.UNFINISHED)
    else:  # The console's list says nothing of the whole run, and may be fetched between two nodes.
        lost = (row for row in rows if _key(row, workflow) not in workflow.nodes)
        has_failed = thrown or any(row.get("status") == "failed" for row in lost)
        status = Status.FAILED if has_failed else Status.UNFINISHED if missing else Status.SUCCEEDED
    if status is Status.SUCCEEDED and is_underway(workflow, executions):
        status = Status.UNFINISHED
    failure = explained(Failure(Surfaced.THROWN, said)) if said else thrown
    return Run(
        name,
        status,
        executions,
        failure if status is Status.FAILED else None,
        edited=missing if status is Status.SUCCEEDED else frozenset(),
        removed=removed,
    )


def _rows(records: list[Any], name: str) -> tuple[list[Row], Row]:
    """In the order in which they started, and what the file says of the whole run."""
    if _is_stream(records):
        runs = {word(each.get("workflow_run_id")) for each in map(fields, records)} - {""}
        if len(runs) > 1:
            raise unusable(name, f"holds the events of {len(runs)} runs", "keep those of one")
        rows, outcome = as_rows(records)
    else:
        rows = [] if _is_summary(records) else _entries(records)
        outcome = fields(fields(records[0]).get("workflow_run"))
    if not entries(rows, "node_id", name):
        remedy = "save Dify's node executions, or the reply to a call with response_mode streaming"
        raise unusable(name, "has no node's results", remedy)
    return rows if _is_stream(records) else sorted(rows, key=_start), outcome


def _key(row: Row, workflow: Workflow) -> str:
    """A copy of an app keeps its ids, so a node of another kind is another node, whatever its id."""
    key, kind = word(row["node_id"]), word(row.get("node_type"))
    node = workflow.nodes.get(key)
    is_other = node and kind in ROLES and ROLES[kind] is not node.role
    return f"{kind} {key}" if is_other else key


def _title(row: Row) -> str:
    return word(row.get("title")) or word(row["node_id"])


def _is_stream(records: list[Any]) -> bool:
    return any(isinstance(each, dict) and word(each.get("event")) in EVENTS for each in records)


def _is_summary(records: list[Any]) -> bool:
    """The reply to a blocking call, or a run's detail."""
    record = fields(records[0]) if len(records) == 1 else {}
    return "total_steps" in record or "total_steps" in fields(record.get("data"))


def _entries(records: list[Any]) -> list[Any]:
    """The console's `data`, a bare list, or one row a line."""
    rows = records[0] if len(records) == 1 else records
    rows = rows.get("data", [rows]) if isinstance(rows, dict) else rows
    return rows if isinstance(rows, list) else []


def _listed(records: list[Any]) -> list[Row]:
    return [row for row in _entries(records) if isinstance(row, dict) and "node_id" in row]


def _start(row: Row) -> tuple[int, int]:
    return whole(row.get("created_at")) or 0, whole(row.get("index")) or 0


def _steps(workflow: Workflow, rows: list[Row]) -> list[Step]:
    steps: list[Step] = []
    turns: dict[str | None, Counter[str]] = defaultdict(Counter)
    bodies: dict[str, dict[str, Row]] = {}
    loops: list[tuple[int, Row, dict[str, Row]]] = []
    for row, retries in _last_tries(rows):
        if node := workflow.nodes.get(_key(row, workflow)):
            turns.pop(node.id, None)
            round_ = _round(row, turns[node.parent]) if node.parent else None
            for loop in enclosing(node, workflow.nodes):
                bodies.get(loop, {})[node.id] = row
            if node.type == "loop" and row.get("status") == "succeeded":
                bodies[node.id] = {}
                loops.append((len(steps), row, bodies[node.id]))
            steps.append(_step(workflow, node, row, round_, retries))
    for index, row, body in loops:
        if limit := spent_rounds(workflow, steps[index].node, row, body):
            failure = Failure(Surfaced.SWALLOWED, f"reached its limit of {limit} rounds")
            steps[index] = replace(steps[index], failure=failure)
    return steps


def _last_tries(rows: list[Row]) -> Iterator[tuple[Row, int]]:
    """A row for each execution, and how many of its tries had failed."""
    retries = Counter(_try(row) for row in rows if row.get("status") == "retry")
    settled = {_try(row) for row in rows if row.get("status") != "retry"}
    for row in rows:
        if row.get("status") != "retry" or _try(row) not in settled:
            settled.add(_try(row))
            yield row, retries.pop(_try(row), 0)


def _round(row: Row, turns: Counter[str]) -> int:
    """A run that does not number its rounds is taken to have run them one after another."""
    node, numbered = _try(row)
    inferred = max(turns[node], max(turns.values(), default=1) - 1)
    turns[node] = inferred + 1
    return inferred if numbered is None else numbered


def _try(row: Row) -> tuple[str, int | None]:
    """What the tries of one execution have in common."""
    metadata = fields(row.get("execution_metadata"))
    return word(row["node_id"]), whole(metadata.get("iteration_index", metadata.get("loop_index")))


def _step(workflow: Workflow, node: Node, row: Row, round_: int | None, retries: int) -> Step:
    status = _STATUS.get(word(row.get("status")), Status.UNFINISHED)
    inputs, outputs = fields(row.get("inputs")), fields(row.get("outputs"))
    failure = _failure(workflow, node, row, outputs)
    reason = outputs.get("finish_reason") or fields(row.get("process_data")).get("finish_reason")
    reply, seconds = outputs.get("text"), row.get("elapsed_time")
    rounds = _rounds(node, inputs)
    is_unrecorded = status is Status.SUCCEEDED and not isinstance(row.get("outputs"), dict)
    is_truncated = bool(row.get("inputs_truncated") or row.get("outputs_truncated"))
    return Step(
        node,
        status,
        inputs,
        outputs,
        _port(node, outputs, failure) if status is Status.SUCCEEDED else None,
        round=round_,
        rounds=rounds,
        failure=failure and explained(failure, node),
        retries=retries,
        seconds=seconds if type(seconds) in {int, float} else None,
        reply=reply if isinstance(reply, str) and node.type in {"llm", "agent"} and not failure else None,
        cut_off=word(reason).lower() in _OUT_OF_TOKENS,
        partial=is_unrecorded or is_truncated or (node.type == "iteration" and not rounds),
    )


def _rounds(node: Node, inputs: Row) -> dict[str, list[Row]]:
    items = inputs.get("iterator_selector")
    if node.type != "iteration" or not isinstance(items, list):
        return {}
    return {BODY: [{"item": each, "index": index} for index, each in enumerate(items)]}


def _failure(workflow: Workflow, node: Node, row: Row, outputs: Row) -> Failure | None:
    message = word(row.get("error")) or word(outputs.get("error_message")) or "Dify gives no reason"
    code = whole(outputs.get("status_code")) if node.role is Role.HTTP else None
    match row.get("status"):
        case "failed":
            loops = (workflow.nodes[each] for each in enclosing(node, workflow.nodes))
            goes_on = any(loop.handling.on_error is OnError.CONTINUE for loop in loops)
            return Failure(Surfaced.SWALLOWED if goes_on else Surfaced.THROWN, message, http_status=code)
        case "exception":
            strategy = fields(row.get("execution_metadata")).get("error_strategy")
            routed = (strategy or text_at(node.config, "error_strategy")) == ERROR_OUTPUT
            return Failure(Surfaced.ROUTED if routed else Surfaced.SWALLOWED, message)
        case "succeeded" if code and code >= _FIRST_HTTP_ERROR:
            return Failure(Surfaced.STATUS, f"the reply has status {code}", http_status=code)
        case "succeeded" if outputs.get("__is_success") == 0 and not _is_tested(workflow, node):
            return Failure(Surfaced.SWALLOWED, word(outputs.get("__reason")) or "it extracted nothing")
    return None


def _is_tested(workflow: Workflow, extractor: Node) -> bool:
    read = (reference for node in workflow.nodes.values() for reference in node.references)
    return any(each.node == extractor.id and each.path == ("__is_success",) for each in read)


def _port(node: Node, outputs: Row, failure: Failure | None) -> str:
    if failure and failure.surfaced is Surfaced.ROUTED:
        return ERROR_OUTPUT
    match node.type:
        case "if-else":
            return word(outputs.get("selected_case_id")) or ("true" if outputs.get("result") else "false")
        case "question-classifier":
            named = {word_at(each, "name"): word_at(each, "id") for each in list_at(node.config, "classes")}
            return word(outputs.get("class_id")) or named.get(word(outputs.get("class_name")), OUTPUT)
        case "human-input":
            return word(outputs.get("__action_id")) or OUTPUT
    return OUTPUT
