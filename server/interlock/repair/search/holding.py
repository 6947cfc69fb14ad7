"""Strategies that give up a lock or unit: before a wait, during it, or only once."""

from collections.abc import Iterator
from dataclasses import replace

from interlock.core import Code, listed
from interlock.pluscal import tree
from interlock.protocol.model import Role
from interlock.repair.flow import operation_of
from interlock.repair.search import costs
from interlock.repair.search.candidate import Candidate
from interlock.repair.search.outline import Place, Side, acquire_of, is_movable, release_of, segment_lists
from interlock.repair.search.scene import Scene
from interlock.topology import Resource


def pauses(scene: Scene) -> Iterator[Candidate]:
    """An agent gives up what it holds while it waits, and takes it again afterwards."""
    for wait, resource in _held_across_waits(scene):
        role, label, release = wait.role, wait.label, f"{release_of(resource)}({resource.variable})"
        edits = scene.rewriter.insert_step(wait, release, "release")
        edits += scene.rewriter.insert(
            replace(wait, side=Side.AFTER), f"{acquire_of(resource)}({resource.variable})"
        )
        title = f"Give up {resource.id} during the wait at {label} in {listed(role.agents)}"
        yield Candidate(costs.PAUSE, title, edits)


def early_releases(scene: Scene) -> Iterator[Candidate]:
    """The release moves to before the wait. The gate refuses that if work in between needs the resource."""
    for wait, resource in _held_across_waits(scene):
        role, body = wait.role, wait.role.process.body
        title = f"Release {resource.id} before the wait at {wait.label} in {listed(role.agents)}"
        for segments in segment_lists(body):
            start = next(
                (i for i, each in enumerate(segments) if each.label.name == wait.label), len(segments)
            )
            later = [(i, each) for i in range(start + 1, len(segments)) for each in segments[i].statements]
            for end, release in [(i, each) for i, each in later if scene.releases(role, each, resource)][:1]:
                if len(segments[end].statements) == 1 and is_movable(segments[start : end + 1]):
                    edits = scene.rewriter.swap(segments[start:end], [segments[end]], body)
                else:
                    edits = scene.rewriter.move(release, segments[end].statements, wait, "release")
                yield Candidate(costs.EARLY_RELEASE, title, edits)


def _held_across_waits(scene: Scene) -> Iterator[tuple[Place, Resource]]:
    """The place before each wait, with each resource that the waiting agent keeps from another."""
    awaited = {target for _, _, targets in scene.waits for target in targets}
    for agent, label, targets in scene.waits:
        own = [place for place in scene.places[scene.role(agent)] if place.label == label]
        waiting = (
            next((each for each in own[0].neighbours if _may_wait(scene, own[0].role, each)), None)
            if own
            else None
        )
        for holder, resource in scene.holdings:
            if waiting and holder == agent and resource in awaited and resource not in targets:
                yield replace(own[0], statement=waiting, side=Side.BEFORE), resource


def _may_wait(scene: Scene, role: Role, statement: tree.Statement) -> bool:
    awaits = any(isinstance(each, tree.Await) for each in scene.expansion(role, statement))
    return awaits or scene.may_wait(role, statement)


def surplus_releases(scene: Scene) -> Iterator[Candidate]:
    """Only where no step could have needed the resource. Otherwise it is the acquire that is missing."""
    if not scene.culprit or scene.finding.code not in (Code.FOREIGN_RELEASE, Code.COUNTER_IMBALANCE):
        return
    (agent, place), resource = scene.culprit, scene.subject
    if not isinstance(resource, Resource) or operation_of(place.statement) != (
        release_of(resource),
        resource.variable,
    ):
        return
    taken = scene.taken_by(agent)
    fault = max(index for index, step in enumerate(taken) if step.label == place.label)
    released = [
        i for i, step in enumerate(taken[:fault]) if any(e.target == resource.id for e in step.events)
    ]
    since = {step.label for step in taken[released[-1] + 1 if released else 0 : fault + 1]}
    own = (each for each in scene.places[place.role] if each.side is Side.AFTER and each.label in since)
    between = [
        e.statement
        for e in own
        if e.label != place.label or e.statement.span.end <= place.statement.span.start
    ]
    if not any(isinstance(statement, tree.Skip) for statement in between):
        has_work = any(isinstance(statement, tree.Assign) for statement in between)
        title = f"Remove the extra release of {resource.id} from {place.label} in {listed(place.role.agents)}"
        edits = scene.rewriter.remove(place.statement, place.neighbours)
        is_doubtful = has_work or (between and not released)
        yield Candidate(
            costs.DOUBTFUL_SURPLUS_RELEASE if is_doubtful else costs.SURPLUS_RELEASE, title, edits
        )
