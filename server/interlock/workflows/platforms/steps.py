"""Runs that list what each node took and gave, but not which node led to which: Dify's and Coze's."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from interlock.core import Code, FindingError
from interlock.workflows.documents import refusal
from interlock.workflows.documents.records import decoded as decoded
from interlock.workflows.model import Edge, Execution, Failure, Item, Node, Place, Role, Status, Workflow

_HTTP_STATUS = re.compile(r"\bstatus[ _]code\W{0,3}([45]\d\d)\b", re.IGNORECASE)
_FRAME = re.compile(r'File "<(?:string|exec)>", line (\d{1,9}), in (?!<module>)')
_TRACEBACK = "Traceback (most recent call last)"


@dataclass(frozen=True, slots=True)
class Step:
    """One execution, before it is linked to the others."""

    node: Node
    status: Status
    inputs: Any
    outputs: Any
    port: str | None
    """The output that it left by. None if it did not."""
    round: int | None = None
    """Of the loop that it is inside."""
    rounds: Mapping[str, list[Any]] = field(default_factory=dict)
    """For a loop: what it gives its body in each round, under the port that leads there."""
    failure: Failure | None = None
    retries: int = 0
    seconds: float | None = None
    reply: str | None = None
    cut_off: bool = False
    partial: bool = False


def linked(workflow: Workflow, steps: Iterable[Step]) -> tuple[Execution, ...]:
    """Steps in the order in which they started, joined along the edges that they left by."""
    executions: list[Execution] = []
    latest: dict[tuple[str, int | None, int | None], Place] = {}
    loops: dict[str | None, tuple[int, Step]] = {}
    for index, step in enumerate(steps):
        node = step.node
        caller, loop = loops.get(node.parent, (None, None))
        parents = [
            place
            for edge in workflow.edges_into(node.id)
            if (place := latest.get((edge.source, caller, step.round))) and _follows(workflow, edge, place)
        ]
        if caller is not None and loop and step.round is not None:
            parents += [
                Place(caller, port, step.round)
                for port, each in loop.rounds.items()
                if 0 <= step.round < len(each)
            ]
        lineage = tuple(dict.fromkeys(parents))
        outputs: dict[str, tuple[Item, ...]] = {}
        if step.port is not None:
            place = latest[node.id, caller, step.round] = Place(index, step.port, 0)
            outputs[step.port] = (Item(step.outputs, place, lineage),)
        for port, values in step.rounds.items():
            outputs[port] = tuple(
                Item(each, Place(index, port, at), lineage) for at, each in enumerate(values)
            )
        if node.role is Role.LOOP:
            loops[node.id] = index, step
        sources = tuple(each.execution for each in lineage if each.execution != caller)
        executions.append(
            Execution(
                index,
                node.id,
                step.status,
                inputs={next(iter(node.required_inputs), ""): (Item(step.inputs, parents=lineage),)},
                outputs=outputs,
                sources=sources or (() if caller is None else (caller,)),
                caller=caller,
                failure=step.failure,
                retries=step.retries,
                seconds=step.seconds,
                reply=step.reply,
                cut_off=step.cut_off,
                partial=step.partial or step.status is Status.UNFINISHED,
            )
        )
    return tuple(executions)


def _follows(workflow: Workflow, edge: Edge, left: Place) -> bool:
    source = workflow.nodes[edge.source]
    chooses = source.role is Role.BRANCH or source.handling.error_port in {left.port, edge.source_port}
    return left.port == edge.source_port or not chooses


def passed_over(workflow: Workflow, executions: Sequence[Execution]) -> frozenset[str]:
    """The nodes outside loops that have no record, although the run took an edge to them."""
    ran = {each.node for each in executions}
    missing: set[str] = set()
    for execution in executions:
        node, edges = workflow.nodes[execution.node], workflow.edges_from(execution.node)
        # Where a record does not say which way a branch went, its port is a guess.
        is_guess = node.role is Role.BRANCH and (execution.partial or any(e.target in ran for e in edges))
        if not (node.parent or is_guess):
            missing.update(edge.target for edge in edges if edge.source_port in execution.outputs)
    return frozenset(key for key in missing - ran if key in workflow.nodes and not workflow.nodes[key].parent)


def require_beginning(workflow: Workflow, name: str, ran: Iterable[str]) -> None:
    """Raises FindingError if each node that ran, given by id, follows another."""
    if all(workflow.edges_into(node) for node in ran):
        why = "has no result of the start node: it is the test of one node, or has lost its beginning"
        raise unusable(name, why, "save a run of the whole workflow")


def is_underway(workflow: Workflow, executions: Sequence[Execution]) -> bool:
    """A node has not ended. One in a loop does not count: a loop may end without waiting for it."""
    return any(
        each.status is Status.UNFINISHED and not workflow.nodes[each.node].parent for each in executions
    )


def entries(value: Any, key: str, name: str) -> list[dict[str, Any]]:
    """A list of nodes' records. Raises FindingError if one has no id under `key`."""
    listed = value if isinstance(value, list) else []
    for number, each in enumerate(listed, 1):
        if not (isinstance(each, dict) and word(each.get(key))):
            raise unusable(name, f"has no {key} in entry {number} of its nodes", "save it again, unchanged")
    return listed


def explained(failure: Failure, node: Node | None = None) -> Failure:
    """A failure that is only a message, with the status, the line and the gist that the message gives."""
    text = failure.message.strip()
    status = _HTTP_STATUS.search(text)
    length = len(str(node.script.text.value).splitlines()) if node and node.script else 0
    lines = [int(line) for line in _FRAME.findall(text) if 0 < int(line) <= length]
    gist = text
    if _TRACEBACK in text:
        after = text.rpartition(_TRACEBACK)[2].splitlines()[1:]
        gist = next((line for line in after if line[:1].strip()), text)
    return Failure(
        failure.surfaced,
        gist,
        detail="" if gist == text else text,
        http_status=failure.http_status or (int(status[1]) if status else None),
        line=lines[-1] if lines else None,
    )


def unusable(name: str, why: str, remedy: str) -> FindingError:
    return refusal(Code.SCHEMA, name, why, remedy)


def fields(value: Any) -> dict[str, Any]:
    """Empty if it is no object, even as JSON text."""
    value = decoded(value)
    return value if isinstance(value, dict) else {}


def word(value: Any) -> str:
    """A string, or an id that was written as a number. Empty for anything else."""
    number = whole(value)
    return value if isinstance(value, str) else "" if number is None else str(number)


def whole(value: Any) -> int | None:
    """Some tools write each number of a file again with a point."""
    return int(value) if type(value) is int or (type(value) is float and value.is_integer()) else None
