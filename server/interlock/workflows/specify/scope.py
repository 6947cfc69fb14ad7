"""What an assertion can read, at one execution of its node."""

import json
from collections.abc import Callable
from typing import Any

from interlock.contracts import Expression, Variable
from interlock.workflows.model import Execution, Item, Run, Workflow

VARIABLES = (
    Variable("input", "list<dyn>", "the items that came in"),
    Variable("output", "list<dyn>", "the items that it put out"),
    Variable("branches", "map<string,dyn>", "the items that it put out, by the output that they left by"),
    Variable("item", "dyn", "each item that came in, in turn"),
    Variable("nodes", "map<string,dyn>", "by name: the latest items of each node that ran before it"),
    Variable("paired", "map<string,dyn>", "by name: the item of that node from which `item` was made"),
    Variable("status", "string", "succeeded, failed or unfinished"),
    Variable("error", "string", "its error, even one that was swallowed, or an empty string"),
    Variable("task", "string", "the task that was given"),
)


def compiled(text: str) -> Expression:
    """Raises ExpressionError."""
    return Expression(text, VARIABLES, is_condition=True)


def literal(text: str) -> str:
    """A string, as CEL writes it."""
    return json.dumps(text.encode("utf-8", "replace").decode(), ensure_ascii=False)


def is_per_item(expression: Expression) -> bool:
    return not {"item", "paired"}.isdisjoint(expression.reads)


def values_at(
    expression: Expression, workflow: Workflow, run: Run, execution: Execution, item: Item | None, task: str
) -> dict[str, Any]:
    """Only what the expression reads: `nodes` and `paired` hold just the nodes that it names."""
    named = [
        node
        for node in workflow.nodes.values()
        if node.name in expression.text or literal(node.name) in expression.text
    ]
    values: dict[str, Callable[[], object]] = {
        "input": lambda: [each.value for each in execution.items_in],
        "output": lambda: [each.value for each in execution.items_out],
        "branches": lambda: {
            port: [each.value for each in items] for port, items in execution.outputs.items()
        },
        "item": lambda: item and item.value,
        "nodes": lambda: {
            node.name: [each.value for each in latest.items_out]
            for node in named
            if (latest := run.latest(node.id, execution))
        },
        "paired": lambda: {
            node.name: found.value for node in named if (found := item and run.ancestor(item, node.id))
        },
        "status": lambda: execution.status.value,
        "error": lambda: execution.failure.message if execution.failure else "",
        "task": lambda: task,
    }
    return {name: values[name]() for name in expression.reads}
