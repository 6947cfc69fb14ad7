"""Strategies that change the order of steps: one lock order, any order of messages, and who goes first."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations

from interlock.core import Code, listed
from interlock.pluscal import tree
from interlock.protocol.model import Role
from interlock.protocol.standard import Op
from interlock.repair.flow import operation_of
from interlock.repair.search import costs
from interlock.repair.search.candidate import Candidate
from interlock.repair.search.outline import Segment, Side, is_movable, segment_lists
from interlock.repair.search.scene import Scene
from interlock.topology import Channel, Resource

_LONGEST_RUN = 4
_SHORT_RUN, _FARTHEST = 2, 8
"""A short run may move past a longer one than that."""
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
    takes = partial(scene.takes, role)
    for segments in segment_lists(role.process.body):
        late = next((i for i, each in enumerate(segments) if each.label.name == label), 0)
        early = [i for i, each in enumerate(segments[:late]) if any(takes(s, held) for s in each.statements)]
        if (
            early
            and len(segments[late].statements) == 1
            and is_movable(run := segments[early[-1] : late + 1])
        ):
            edits = scene.rewriter.swap(run[:-1], run[-1:], role.process.body)
            yield Candidate(costs.LOCK_ORDER + (len(run) + len(edits)) * costs.PER_STEP_MOVED, title, edits)
    # Where the step does more than acquire, or is in another block, only the acquire moves.
    places = [place for place in scene.places[role] if place.side is Side.AFTER]
    for source in (place for place in places if place.label == label and takes(place.statement, wanted)):
        for goal in (
            p
            for p in places
            if takes(p.statement, held) and p.statement.span.start < source.statement.span.start
        ):
            edits = scene.rewriter.move(
                source.statement, source.neighbours, replace(goal, side=Side.BEFORE), "acquire"
            )
            yield Candidate(costs.LOCK_ORDER_BY_STATEMENT, title, edits)


def reorderings(scene: Scene) -> Iterator[Candidate]:
    """Two neighbouring runs of steps change places, or may come in either order."""
    stuck = {(scene.role(agent), label) for agent, label, _ in scene.waits}
    if scene.culprit and scene.finding.code in (Code.FOREIGN_RELEASE, Code.ASSERTION):
        stuck.add((scene.culprit[1].role, scene.culprit[1].label))
    agents = [step.agent for step in scene.trace.steps] + [wait.agent for wait in scene.trace.waits]
    for role in dict.fromkeys(map(scene.role, agents)):
        passed = {label for agent in role.agents for label in scene.labels_of(agent)}
        for first, second in _neighbouring_runs(role):
            if passed.isdisjoint(segment.label.name for segment in first):
                continue
            cost = _cost_of_swap(scene, role, first, second, {label for its, label in stuck if its is role})
            early, late, who = _named(second), _named(first), listed(role.agents)
            yield Candidate(
                cost,
                f"Do {early} before {late} in {who}",
                scene.rewriter.swap(first, second, role.process.body),
            )
            one, two = (operation_of(run[0].statements[0]) for run in (first, second))
            if one and two and one != two and one[0] is two[0] is Op.RECEIVE:
                title = f"Accept the messages on {one[1]} and {two[1]} in any order in {who}"
                yield Candidate(cost + costs.ANY_ORDER, title, scene.rewriter.either_order(first, second))


def _cost_of_swap(scene: Scene, role: Role, first: _Run, second: _Run, stuck: set[str]) -> float:
    subject = scene.subject
    ends = {*subject.senders, *subject.receivers} if isinstance(subject, Channel) else set()
    one, two = _partners(scene, first), _partners(scene, second)
    if first[0].label.name in stuck:
        cost = costs.SWAP_AT_FAULT
    elif one & ends and two & ends:
        cost = costs.SWAP_AT_FAULT + len((one & two) - set(role.agents)) * costs.PER_SHARED_PARTNER
    elif any(segment.label.name in stuck for segment in first):
        cost = costs.SWAP_AROUND_FAULT
    else:
        cost = costs.SWAP_ELSEWHERE
    forms = [[op for segment in run for op, _ in segment.operations] for run in (first, second)]
    if forms[0] == forms[1]:
        cost += costs.SAME_FORM
    if len({op.noun == "channel" for op in forms[0] + forms[1]}) > 1:
        cost += costs.ACROSS_A_LOCK
    return cost + (len(first) + len(second)) * costs.PER_STEP_MOVED


def _neighbouring_runs(role: Role) -> Iterator[tuple[_Run, _Run]]:
    for segments in segment_lists(role.process.body):
        starts = [index for index, segment in enumerate(segments) if _can_lead(segment)]
        for start, middle in ((a, b) for a, b in combinations(starts, 2) if b - a <= _FARTHEST):
            for end in range(middle + 1, min(middle + _FARTHEST, len(segments)) + 1):
                first, second = segments[start:middle], segments[middle:end]
                shorter, longer = sorted((len(first), len(second)))
                if (
                    (longer <= _LONGEST_RUN or shorter <= _SHORT_RUN)
                    and is_movable(first)
                    and is_movable(second)
                ):
                    yield first, second


def _can_lead(segment: Segment) -> bool:
    """Steps that only work or decide belong with the step before them."""
    return any(isinstance(each, tree.MacroCall | tree.Assign | tree.Await) for each in segment.everything)


def _partners(scene: Scene, run: _Run) -> set[str]:
    """The agents at the ends of the channels that a run uses."""
    targets = (scene.protocol.shared.get(name) for segment in run for _, name in segment.operations)
    return {
        agent for each in targets if isinstance(each, Channel) for agent in (*each.senders, *each.receivers)
    }


def _named(run: _Run) -> str:
    first, last = run[0].label.name, run[-1].label.name
    return first if len(run) == 1 else f"{first} {'and' if len(run) == 2 else 'to'} {last}"
