"""Strategies that change what is held when: across a wait, around a read and its write, or released twice."""

from collections.abc import Iterator
from dataclasses import replace

from interlock.core import Code, Edit, EventKind, listed
from interlock.pluscal import tree
from interlock.pluscal.expressions import root_variable
from interlock.protocol.model import Role
from interlock.repair.search.candidate import Candidate
from interlock.repair.search.outline import (
    Place,
    Segment,
    Side,
    acquire_of,
    operation_of,
    release_of,
    segment_lists,
)
from interlock.repair.search.scene import Scene
from interlock.semantics.mentions import names_in
from interlock.topology import Resource, ResourceKind, add_entry


def pauses(scene: Scene) -> Iterator[Candidate]:
    """An agent gives up what it holds while it waits, and takes it again afterwards."""
    awaited = {target for _, _, targets in scene.waits for target in targets}
    for agent, label, targets in scene.waits:
        role = scene.role(agent)
        own = [place for place in scene.places[role] if place.label == label]
        waiting = next((s for s in own[0].neighbours if _may_wait(s)), None) if own else None
        for holder, resource in scene.holdings:
            if waiting and holder == agent and resource in awaited and resource not in targets:
                before, after = (
                    replace(own[0], statement=waiting, side=side) for side in (Side.BEFORE, Side.AFTER)
                )
                release = f"{release_of(resource)}({resource.variable})"
                if waiting is own[0].neighbours[0] and not _is_returned_to(role, label):
                    edits = [
                        scene.rewriter.step_before(role.steps[label].span, waiting.span, "release", release)
                    ]
                else:
                    edits = scene.rewriter.insert(before, release)
                edits += scene.rewriter.insert(after, f"{acquire_of(resource)}({resource.variable})")
                title = f"Give up {resource.id} during the wait at {label} in {listed(role.agents)}"
                yield Candidate(1.9, title, edits)


def _is_returned_to(role: Role, label: str) -> bool:
    return any(
        isinstance(each, tree.Goto) and each.target.name == label
        for each in tree.statements(role.process.body)
    )


def _may_wait(statement: tree.Statement) -> bool:
    inner = list(tree.statements((statement,)))
    calls = (each for each in inner if isinstance(each, tree.MacroCall))
    blocks = any((operation := operation_of(call)) is None or operation[0].can_block for call in calls)
    return blocks or any(isinstance(each, tree.Await) for each in inner)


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
    taken = [step for step in scene.trace.steps if step.agent == agent]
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
        yield Candidate(2.6 if has_work or (between and not released) else 0.4, title, edits)


def critical_sections(scene: Scene) -> Iterator[Candidate]:
    """A lock from each read of a shared variable to the write that depends on it."""
    if scene.finding.code not in (Code.INVARIANT, Code.ASSERTION):
        return
    protocol = scene.protocol
    shared = {variable.name.name for variable in protocol.algorithm.variables} - protocol.shared.keys()
    events = (event for step in reversed(scene.trace.steps) for event in step.events)
    written = [e.target for e in events if e.kind is EventKind.ASSIGN and e.target in shared]
    for rank, variable in enumerate(dict.fromkeys(written)):
        for cost, guarded in ((0.0, {variable}), (0.3, set(written))):
            sections = [each for role in protocol.roles for each in _sections(scene, role, variable, guarded)]
            for extra, lock, declaration in _locks(scene, variable):
                edits = [e for section in sections for e in _locked(scene, *section, lock)]
                who = listed(dict.fromkeys(agent for role, _, _ in sections for agent in role.agents))
                new = "a new lock, " if declaration else ""
                title = (
                    f"Hold {new}{lock}{',' if new else ''} from the read of {variable} to its write in {who}"
                )
                if edits:
                    yield Candidate(
                        1 + rank / 5 + cost + extra, title, [*edits, *declaration], bool(declaration)
                    )


def _locks(scene: Scene, variable: str) -> Iterator[tuple[float, str, list[Edit]]]:
    """A lock of the user's that is named for the variable, or else a new one."""
    topology = scene.protocol.topology
    yield from (
        (0.0, lock.variable, []) for lock in topology.locks if variable.casefold() in lock.id.casefold()
    )
    name = scene.rewriter.fresh_name(f"{variable}_lock")
    yield 0.1, name, [add_entry(topology.source, "resources", {"id": name, "type": ResourceKind.LOCK.value})]


def _sections(
    scene: Scene, role: Role, variable: str, guarded: set[str]
) -> Iterator[tuple[Role, Segment, Segment]]:
    """In the innermost block that has them all: the first step that uses the variable, and the last write."""

    def writes(segment: Segment) -> set[str]:
        targets = (t for each in segment.everything if isinstance(each, tree.Assign) for t in each.targets)
        return {root.name for target in targets if (root := root_variable(target))}

    users = {
        statement
        for statement in tree.statements(role.process.body)
        if any(variable in names_in(scene.protocol, expr) for expr in tree.expressions(statement))
    }
    for segments in reversed(list(segment_lists(role.process.body))):
        using = [segment for segment in segments if not users.isdisjoint(segment.everything)]
        has_all = users <= {each for segment in using for each in segment.everything}
        if has_all and any(variable in writes(segment) for segment in using):
            yield role, using[0], [segment for segment in segments if writes(segment) & guarded][-1]
            return


def _locked(scene: Scene, role: Role, first: Segment, last: Segment, lock: str) -> list[Edit]:
    if any(name == lock for segment in (first, last) for _, name in segment.operations):
        return []
    start = Place(role, first.label.name, first.statements[0], Side.BEFORE, first.statements)
    final = [each for each in last.statements if not isinstance(each, tree.Goto)][-1]
    end = Place(role, last.label.name, final, Side.AFTER, last.statements)
    return scene.rewriter.insert(start, f"acquire_lock({lock})") + scene.rewriter.insert(
        end, f"release_lock({lock})"
    )
