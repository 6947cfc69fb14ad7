"""Whether a Dify loop ran out of rounds, which Dify reports as a success."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

from interlock.workflows.documents import text_at
from interlock.workflows.model import Condition, Node, Workflow
from interlock.workflows.model.values import follow, is_empty
from interlock.workflows.platforms.dify.events import Row
from interlock.workflows.platforms.steps import fields, whole, word
from interlock.workflows.platforms.variables import count_at, enclosing

_NUMBER_TESTS = {
    "=": operator.eq,
    "≠": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
    "≥": operator.ge,
    "≤": operator.le,
}
_TEXT_TESTS: dict[str, Callable[[str, str], bool]] = {
    "is": operator.eq,
    "is not": operator.ne,
    "contains": operator.contains,
    "not contains": lambda text, part: part not in text,
    "start with": str.startswith,
    "end with": str.endswith,
}


def spent_rounds(workflow: Workflow, loop: Node, row: Row, body: Mapping[str, Row]) -> int | None:
    """Its limit, if it has a way to end sooner and never took it. `body` has each node's last row in it."""
    exits = [
        node.id
        for node in workflow.nodes.values()
        if node.type == "loop-end" and loop.id in enclosing(node, workflow.nodes)
    ]
    limit = whole(fields(row.get("inputs")).get("loop_count")) or count_at(loop.config, "loop_count")
    if not (exits or loop.conditions):
        return None
    if reason := fields(row.get("execution_metadata")).get("completed_reason"):
        return limit if reason == "loop_completed" else None
    # Without that word, a loop that ended in its last round may have met its conditions just then.
    if whole(fields(row.get("outputs")).get("loop_round")) != limit or any(each in body for each in exits):
        return None
    values = {node: each.get("outputs") for node, each in {**body, loop.id: row}.items()}
    unmet = [_holds(condition, values) is False for condition in loop.conditions]
    needs_all = text_at(loop.config, "logical_operator") != "or"
    return limit if all(unmet) or (needs_all and any(unmet)) else None


def _holds(condition: Condition, values: Mapping[str, Any]) -> bool | None:
    """None if the run does not tell."""
    selector = tuple(word(step.value) for step in condition.left.children) if condition.left else ()
    reach = next(follow(values, selector))
    value, test = reach.value, text_at(condition.operator)
    wanted = condition.right.value if condition.right else None
    if not (selector and reach.is_whole) or "{{#" in word(wanted):
        return None
    if test in {"empty", "not empty"}:
        return is_empty(value) == (test == "empty")
    if isinstance(value, bool) and test in {"is", "is not"}:
        return _TEXT_TESTS[test](str(value).lower(), str(wanted).lower())
    if isinstance(value, str) and isinstance(wanted, str) and test in _TEXT_TESTS:
        return _TEXT_TESTS[test](value, wanted)
    try:
        return bool(_NUMBER_TESTS[test](value, float(str(wanted))))
    except (KeyError, TypeError, ValueError):
        return None
