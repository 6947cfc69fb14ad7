"""A Dify run, from the console's node executions or from the event stream."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from interlock.workflows.documents import list_at, text_at
from interlock.workflows.model import Failure, Node, OnError, Role, Run, Status, Surfaced, Workflow
from interlock.workflows.platforms.dify.catalogue import BODY, ERROR_OUTPUT, OUTPUT
from interlock.workflows.platforms.dify.events import EVENTS, Row, as_rows
from interlock.workflows.platforms.reader import match_nodes
from interlock.workflows.platforms.steps import Step, explained, fields, linked, unusable, whole, word
from interlock.workflows.platforms.variables import enclosing, word_at

_STATUS = {
    "succeeded": Status.SUCCEEDED,
    "partial-succeeded": Status.SUCCEEDED,  # A retry that works is enough for this, so it proves nothing.
    "exception": Status.SUCCEEDED,
    "failed": Status.FAILED,
}
_FIRST_HTTP_ERROR = 400
_OUT_OF_TOKENS = frozenset({"length", "max_tokens", "max_output_tokens"})


def owns_run(records: list[Any]) -> bool:
    return _is_stream(records) or any("node_type" in row for row in _listed(records)) or _is_summary(records)


def read_run(records: list[Any], workflow: Workflow, name: str) -> Run:
    if _is_stream(records):
        started = {word(each.get("workflow_run_id")) for each in map(fields, records)} - {""}
        if len(started) > 1:
            raise unusable(name, f"holds the events of {len(started)} runs", "keep those of one")
        rows, outcome = as_rows(records)
    else:
        rows, outcome = sorted(_listed(records), key=_start), fields(fields(records[0]).get("workflow_run"))
    rows = [row for row in rows if word(row.get("node_id"))]
    if not rows:
        raise unusable(
            name,
            "has no node's results",
            "save Dify's node executions, or the reply to a call with response_mode streaming",
        )
    removed = match_nodes(
        workflow,
        name,
        ran={word(row["node_id"]): word(row.get("title")) or word(row["node_id"]) for row in rows},
    )
    executions = linked(workflow, _steps(workflow, rows))
    thrown = next(
        (each.failure for each in executions if each.failure and each.failure.surfaced is Surfaced.THROWN),
        None,
    )
    if "status" in outcome:
        status = _STATUS.get(word(outcome["status"]), Status.UNFINISHED)
    elif thrown:
        status = Status.FAILED
    else:
        status = (
            Status.UNFINISHED
            if any(each.status is Status.UNFINISHED for each in executions)
            else Status.SUCCEEDED
        )
    said = word(outcome.get("error"))
    failure = explained(Failure(Surfaced.THROWN, said)) if said else thrown
    return Run(name, status, executions, failure if status is Status.FAILED else None, removed=removed)


def _is_stream(records: list[Any]) -> bool:
    return any(isinstance(each, dict) and word(each.get("event")) in EVENTS for each in records)


def _is_summary(records: list[Any]) -> bool:
    """The reply to a blocking call, or a run's detail."""
    record = fields(records[0]) if len(records) == 1 else {}
    return "total_steps" in record or "total_steps" in fields(record.get("data"))


def _listed(records: list[Any]) -> list[Row]:
    rows = records[0] if len(records) == 1 else records
    rows = rows.get("data", [rows]) if isinstance(rows, dict) else rows
    return (
        [row for row in rows if isinstance(row, dict) and "node_id" in row] if isinstance(rows, list) else []
    )


def _start(row: Row) -> tuple[int, int]:
    return whole(row.get("created_at")) or 0, whole(row.get("index")) or 0


def _steps(workflow: Workflow, rows: list[Row]) -> Iterator[Step]:
    retries = Counter(_try(row) for row in rows if row.get("status") == "retry")
    settled = {_try(row) for row in rows if row.get("status") != "retry"}
    turns: dict[str | None, Counter[str]] = {}
    for row in rows:
        node = workflow.nodes.get(word(row["node_id"]))
        if not node or (row.get("status") == "retry" and _try(row) in settled):
            continue
        settled.add(_try(row))
        turns.pop(node.id, None)
        seen = turns.setdefault(node.parent, Counter())
        # A run that does not number its rounds is taken to have run them one after another.
        inferred = max(seen[node.id], max(seen.values(), default=1) - 1)
        seen[node.id] = inferred + 1
        numbered = _try(row)[1]
        round_ = (inferred if numbered is None else numbered) if node.parent else None
        yield _step(workflow, node, row, round_, retries.pop(_try(row), 0))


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
    items = inputs.get("iterator_selector") if node.type == "iteration" else None
    unrecorded = (status is Status.SUCCEEDED and "outputs" not in row) or (
        node.type == "iteration" and items is None
    )
    return Step(
        node,
        status,
        inputs,
        outputs,
        _port(node, outputs, failure) if status is Status.SUCCEEDED else None,
        round=round_,
        rounds={BODY: [{"item": each, "index": at} for at, each in enumerate(items)]}
        if isinstance(items, list)
        else {},
        failure=failure and explained(failure, node),
        retries=retries,
        seconds=seconds if type(seconds) in {int, float} else None,
        reply=reply if isinstance(reply, str) and node.type in {"llm", "agent"} and not failure else None,
        cut_off=word(reason).lower() in _OUT_OF_TOKENS,
        partial=unrecorded or bool(row.get("inputs_truncated") or row.get("outputs_truncated")),
    )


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
