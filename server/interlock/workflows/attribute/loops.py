"""Loops that stop early, never start, or never end."""

from collections.abc import Iterator
from dataclasses import replace

from interlock.core import counted
from interlock.workflows.attribute.evidence import Evidence, Flaw, Hint
from interlock.workflows.attribute.scene import Scene
from interlock.workflows.causes import Cause
from interlock.workflows.model import Execution, Node, Role, Status, Workflow

_MANY_ROUNDS = 5


def loops(scene: Scene) -> Iterator[Evidence]:
    for node in scene.workflow.nodes.values():
        if node.body_port and not node.disabled and (executions := scene.run.of(node.id)):
            yield from _cut_short(scene, node, executions)
    yield from _endless(scene)


def reached_by(workflow: Workflow, node: Node, port: str | None) -> set[str]:
    """From one output of a loop, and not by way of the loop again."""
    reached = {edge.target for edge in workflow.edges_from(node.id) if edge.source_port == port}
    pending = list(reached)
    for each in pending:
        new = {edge.target for edge in workflow.edges_from(each)} - reached if each != node.id else set()
        reached |= new
        pending += new
    return reached


def _cut_short(scene: Scene, loop: Node, executions: list[Execution]) -> Iterator[Evidence]:
    workflow, last = scene.workflow, executions[-1]
    assert loop.body_port
    if scene.run.status is not Status.SUCCEEDED or scene.run.stops_at or not last.outputs.get(loop.body_port):
        return
    done_port = str(1 - int(loop.body_port))
    body, after = reached_by(workflow, loop, loop.body_port), reached_by(workflow, loop, done_port)
    handed = sum(len(each.outputs.get(loop.body_port, ())) for each in executions)
    total = len(executions[0].items_in)
    if loop.id not in body and (loop.id in after or not body):
        text = "has the work for each item on its done output, and not on its loop output"
        yield scene.blame(last, Flaw.SWAPPED_OUTPUTS, Cause.LOOP, text)
        return
    if handed >= total and not after:
        return
    progress = f"after {handed:,} of {counted(total, 'item')}" if handed < total else "before it is done"
    inside = [each for each in scene.run.executions[last.index + 1 :] if each.node in body]
    if loop.id not in body:
        ends = [each for each in inside if not workflow.edges_from(each.node)]
        hint = Hint(other=scene.node(ends[-1]) if ends else None, port="0")
        yield scene.blame(
            last,
            Flaw.MISSING_CONNECTION,
            Cause.LOOP,
            f"stops {progress}, as nothing leads back to it",
            hint=hint,
        )
    elif inside:
        text = f"does not lead back to {loop.name} for every item, so the loop stops {progress}"
        end = inside[-1]
        flaw = Flaw.LOOSE_END if end.items_out else Flaw.EMPTY_RESULT
        yield scene.blame(end, flaw, Cause.LOOP, text, hint=Hint(other=loop))


def _endless(scene: Scene) -> Iterator[Evidence]:
    """The run was stopped, or failed, in a cycle whose way out was never taken."""
    workflow, run = scene.workflow, scene.run
    if run.status is Status.SUCCEEDED or not run.executions:
        return
    last = scene.host(run.executions[-1])
    cycle = workflow.upstream(last.node) & workflow.downstream(last.node)
    members = [
        node for node in workflow.nodes.values() if node.id in cycle and len(run.of(node.id)) >= _MANY_ROUNDS
    ]
    # A loop over a list ends by itself, unless it hands out more items than it was given.
    if not members or any(
        node.role is Role.LOOP and not _overruns(node, run.of(node.id)) for node in members
    ):
        return
    exits = [
        node for node in members if any(edge.target not in cycle for edge in workflow.edges_from(node.id))
    ]
    node = next(iter(exits or [each for each in members if each.role in {Role.BRANCH, Role.LOOP}] or members))
    rounds = run.of(node.id)
    text = f"sends the run round its loop {counted(len(rounds), 'time')}, and never out of it"
    yield replace(scene.blame(rounds[-1], Flaw.ENDLESS_LOOP, Cause.LOOP, text), seen_at=run.executions[-1])


def _overruns(loop: Node, executions: list[Execution]) -> bool:
    return bool(loop.body_port) and len(executions) > len(executions[0].items_in) + 1
