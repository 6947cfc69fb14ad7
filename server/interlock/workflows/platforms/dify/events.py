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
        looping = kind.startswith(_LOOPS) or data.get("node_type") in _LOOPS
        key = word(data.get("node_id") if looping else data.get("id") or data.get("node_id"))
        row = latest.get(key)
        if kind in _STARTS and (row is None or row["status"] != "running"):
            rows.append(row := {**data, "status": "running"})
            latest[key] = row
        elif kind in _ENDS and row is None:
            rows.append(latest.setdefault(key, {"status": "succeeded", **data}))
        elif kind in _ENDS and row is not None:
            row.update(
                {"status": "succeeded"}, **{name: each for name, each in data.items() if each is not None}
            )
        elif kind == "node_retry":
            rows.append({**data, "status": "retry"})
        elif kind == "workflow_finished":
            run = data
        elif kind == "error" and run.get("status") == "running":
            run = {"status": "failed", "error": event.get("message")}
    return rows, run
