"""Strategies that change the order of steps: one lock order, any order of messages, and who goes first."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from interlock.core import Code, listed
from interlock.pluscal import tree
from interlock.protocol.model import Role
from interlock.protocol.standard import Op
from interlock.repair.search.candidate import Candidate
from interlock.repair.search.outline import Segment, Side, operation_of, segment_lists
from interlock.repair.search.scene import Scene
from interlock.topology import Channel, Resource

_LONGEST_RUN = 4
_Run = Sequence[Segment]


def lock_orders(scene: Scene) -> Iterator[Candidate]:
    """An agent that waits for one resource while it holds another takes them the other way round."""
    for agent, label, targets in scene.waits:
        role = scene.role(agent)
        for wanted in (target for target in targets if isinstance(target, Resource)):
            for held in (
                resource for holder, resource in scene.holdings if holder == agent and resource is not wanted
            ):
                title = f"Take {wanted.id} before {held.id} in {listed(role.agents)}"
                yield from _hoisted(scene, role, label, wanted, held, title)


def _hoisted(
    scene: Scene, role: Role, label: str, wanted: Resource, held: Resource, title: str
) -> Iterator[Candidate]:
    def takes(statement: tree.Statement, resource: Resource) -> bool:
        operation = operation_of(statement)
        return operation is not None and operation[0].can_block and operation[1] == resource.variable

    for segments in segment_lists(role.process.body):
        late = next((i for i, each in enumerate(segments) if each.label.name == label), 0)
        early = [i for i, each in enumerate(segments[:late]) if any(takes(s, held) for s in each.statements)]
        if (
            early
            and len(segments[late].statements) == 1
            and _is_movable(run := segments[early[-1] : late + 1])
        ):
            edits = scene.rewriter.swap(run[:-1], run[-1:], role.process.body)
            yield Candidate(0.3 + (len(run) + len(edits)) / 10, title, edits)
    # Where the step does more than acquire, or is in another block, only the acquire moves.
    places = [place for place in scene.places[role] if place.side is Side.AFTER]
    for source in (place for place in places if place.label == label and takes(place.statement, wanted)):
        for goal in (
            p
            for p in places
            if takes(p.statement, held) and p.statement.span.start < source.statement.span.start
        ):
            edits = scene.rewriter.insert(replace(goal, side=Side.BEFORE), source.statement.span.text)
            yield Candidate(1.5, title, [*edits, *scene.rewriter.remove(source.statement, source.neighbours)])


def reorderings(scene: Scene) -> Iterator[Candidate]:
    """Two neighbouring runs of steps change places, or may come in either order."""
    stuck = {(scene.role(agent), label) for agent, label, _ in scene.waits}
    if scene.culprit and scene.finding.code in (Code.FOREIGN_RELEASE, Code.ASSERTION):
        stuck.add((scene.culprit[1].role, scene.culprit[1].label))
    subject = scene.subject
    ends = {*subject.senders, *subject.receivers} if isinstance(subject, Channel) else set()
    agents = [step.agent for step in scene.trace.steps] + [wait.agent for wait in scene.trace.waits]
    for role in dict.fromkeys(map(scene.role, agents)):
        passed = {label for agent in role.agents for label in scene.labels_of(agent)}
        for first, second in _neighbouring_runs(role):
            if passed.isdisjoint(segment.label.name for segment in first):
                continue
            cost = (len(first) + len(second)) / 10
            if (role, first[0].label.name) in stuck:
                cost += 1.6
            elif ends and all(_partners(scene, run) & ends for run in (first, second)):
                cost += 1.6 + len((_partners(scene, first) & _partners(scene, second)) - set(role.agents))
            else:
                cost += 3.5 if any((role, segment.label.name) in stuck for segment in first) else 5
            # Two exchanges of the same form, with different partners, are the most natural to swap.
            forms = [[op for segment in run for op, _ in segment.operations] for run in (first, second)]
            cost -= 0.5 * (forms[0] == forms[1])
            # A message that moves into or out of a critical section changes more than an order.
            cost += len({op.noun == "channel" for op in forms[0] + forms[1]}) > 1
            early, late, who = _named(second), _named(first), listed(role.agents)
            yield Candidate(
                cost,
                f"Do {early} before {late} in {who}",
                scene.rewriter.swap(first, second, role.process.body),
            )
            one, two = (operation_of(run[0].statements[0]) for run in (first, second))
            if one and two and one != two and one[0] is two[0] is Op.RECEIVE:
                title = f"Accept the messages on {one[1]} and {two[1]} in any order in {who}"
                yield Candidate(cost + 0.3, title, scene.rewriter.either_order(first, second))


def _neighbouring_runs(role: Role) -> Iterator[tuple[_Run, _Run]]:
    for segments in segment_lists(role.process.body):
        for middle in range(1, len(segments)):
            for start in range(max(middle - _LONGEST_RUN, 0), middle):
                for end in range(middle + 1, min(middle + _LONGEST_RUN, len(segments)) + 1):
                    first, second = segments[start:middle], segments[middle:end]
                    if _is_movable([*first, *second]) and _begins_well(first) and _begins_well(second):
                        yield first, second


def _begins_well(run: _Run) -> bool:
    """Steps that only work or decide belong with the step before them."""
    return bool(run[0].operations) or any(
        isinstance(each, tree.Assign | tree.Await) for each in run[0].everything
    )


def _is_movable(run: _Run) -> bool:
    inside = {each.name for segment in run for each in segment.everything if isinstance(each, tree.Label)}
    gotos = (each for segment in run for each in segment.everything if isinstance(each, tree.Goto))
    return all(segment.statements for segment in run) and all(
        goto.target.name in inside - {run[0].label.name} for goto in gotos
    )


def _partners(scene: Scene, run: _Run) -> set[str]:
    """The agents at the ends of the channels that a run uses."""
    targets = (scene.protocol.shared.get(name) for segment in run for _, name in segment.operations)
    return {
        agent for each in targets if isinstance(each, Channel) for agent in (*each.senders, *each.receivers)
    }


def _named(run: _Run) -> str:
    first, last = run[0].label.name, run[-1].label.name
    return first if len(run) == 1 else f"{first} {'and' if len(run) == 2 else 'to'} {last}"
