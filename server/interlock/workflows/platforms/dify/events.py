"""Dify's event stream as the rows that its console lists."""

from typing import Any

from interlock.workflows.platforms.steps import fields, word

Row = dict[str, Any]

_LOOPS = ("iteration", "loop")
_STARTS = frozenset({"node_started", "iteration_started", "loop_started"})
_ENDS = frozenset({"node_finished", "iteration_completed", "loop_completed"})
EVENTS = _STARTS | _ENDS | {"workflow_started", "workflow_finished", "node_retry"}


def as_rows(events: list[Any]) -> tuple[list[Row], Row]:
    """A row for each execution and each failed try, and what is known of the whole run."""
    rows: list[Row] = []
    latest: dict[str, Row] = {}
    run: Row = {"status": "running"}
    for event in map(fields, events):
        kind, data = word(event.get("event")), fields(event.get("data"))
        # A loop's own events and its node's events may carry different ids.
        is_loop = kind.startswith(_LOOPS) or data.get("node_type") in _LOOPS
        key = word(data.get("node_id") if is_loop else data.get("id") or data.get("node_id"))
        row = latest.get(key)
        if kind in _STARTS and (row is None or row["status"] != "running"):
            latest[key] = {**data, "status": "running"}
            rows.append(latest[key])
        elif kind in _ENDS:
            if row is None:
                rows.append(row := latest.setdefault(key, {}))
            _finish(row, data)
        elif kind == "node_retry":
            rows.append({**data, "status": "retry"})
        elif kind == "workflow_finished":
            run = data
        elif kind == "error" and run.get("status") == "running":
            run = {"status": "failed", "error": event.get("message")}
    return rows, run


def _finish(row: Row, data: Row) -> None:
    """A loop ends with two events, and each knows something that the other does not."""
    metadata = fields(row.get("execution_metadata")) | fields(data.get("execution_metadata"))
    row["status"] = "succeeded"
    row |= {name: each for name, each in data.items() if each is not None}
    row["execution_metadata"] = metadata
