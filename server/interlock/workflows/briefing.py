"""A workflow and its run, short enough for a prompt. Both were masked when they were read."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from interlock.workflows.model import Execution, Run, Workflow

_MAX_CONFIG = 6_000
_MAX_TEXT = 400
_MAX_MEMBERS = 30
_MAX_DEPTH = 6
_SAMPLES = 3


def definition_brief(workflow: Workflow, configs: Mapping[str, Any] | None = None) -> str:
    """`configs` stand in for those of some nodes."""
    lines = [f"{workflow.platform} workflow {workflow.name}"]
    for node in workflow.nodes.values():
        config = (configs or {}).get(node.id, node.config and node.config.value)
        text = json.dumps(config, ensure_ascii=False)[
            : None if configs and node.id in configs else _MAX_CONFIG
        ]
        known_as = "" if node.id == node.name else f", id {node.id}"
        lines.append(f"node {node.name} ({node.type}{known_as}): {text}")
    lines += (
        f"edge {edge.source} [{edge.source_port}] -> {edge.target} [{edge.target_port}]"
        for edge in workflow.edges
    )
    return "\n".join(lines)


def run_brief(workflow: Workflow, run: Run) -> str:
    """The first and the last execution of each node, with a few of their items."""
    kept = {each for node in workflow.nodes for each in (*run.of(node)[:1], *run.of(node)[-1:])}
    ordered = sorted(kept, key=lambda execution: execution.index)
    return "\n".join(
        [f"the run {run.status}", *(line for each in ordered for line in _lines(workflow, each))]
    )


def _lines(workflow: Workflow, execution: Execution) -> Iterator[str]:
    yield f"{execution.index + 1}. {workflow.nodes[execution.node].name} {execution.status}"
    if failure := execution.failure:
        yield f"   error ({failure.surfaced}): {_cut(failure.text.strip(), 0)}"
    for port, items in execution.outputs.items():
        sample = json.dumps([_cut(item.value, 0) for item in items[:_SAMPLES]], ensure_ascii=False)
        yield f"   output {port}, {len(items)} in all: {sample}"


def _cut(value: Any, depth: int) -> Any:
    if isinstance(value, dict | list) and depth == _MAX_DEPTH:
        return "..."
    if isinstance(value, dict):
        return {key: _cut(value[key], depth + 1) for key in list(value)[:_MAX_MEMBERS]}
    if isinstance(value, list):
        return [_cut(each, depth + 1) for each in value[:_SAMPLES]]
    return f"{value[:_MAX_TEXT]}..." if isinstance(value, str) and len(value) > _MAX_TEXT else value
