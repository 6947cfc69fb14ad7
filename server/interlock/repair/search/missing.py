"""Strategy: an acquire, release, send or receive is missing on some path."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from interlock.core import Code, Edit
from interlock.pluscal import tree
from interlock.pluscal.expressions import Name, walk
from interlock.protocol import steps
from interlock.protocol.model import Role
from interlock.protocol.standard import Op
from interlock.repair.flow import operation_of
from interlock.repair.search import costs
from interlock.repair.search.candidate import Candidate
from interlock.repair.search.messages import messages
from interlock.repair.search.outline import Place, Side, acquire_of, operations_in, release_of
from interlock.repair.search.scene import Scene
from interlock.topology import Channel, Resource


def missing_operations(scene: Scene) -> Iterator[Candidate]:
    for agent, op, target, labels in _called_for(scene):
        yield from _along(scene, agent, op, target, labels)
    # A fault can surface far from its cause, so also try each step that does nothing.
    for role in scene.protocol.roles:
        for place in scene.places[role]:
            if scene.is_placeholder(place.statement) and place.side is Side.AFTER:
                is_last = place.statement is role.process.body[-1]
                for op, target in _repertoire(scene, role):
                    yield from _inserted(
                        scene, place, op, target, costs.UNCALLED_FOR_AT_END if is_last else costs.UNCALLED_FOR
                    )


def _called_for(scene: Scene) -> Iterator[tuple[str, Op, Channel | Resource, list[str]]]:
    """Who should have done what, and the steps among which it might belong."""
    awaited = dict.fromkeys(target for _, _, targets in scene.waits for target in targets)
    subject, code = scene.subject, scene.finding.code
    for channel in (target for target in awaited if isinstance(target, Channel)):
        yield from ((agent, Op.SEND, channel, scene.labels_of(agent)) for agent in channel.senders)
    for channel in scene.protocol.topology.channels:
        # An end of a channel that is never used is suspect, whatever the symptom.
        for op, ends in ((Op.SEND, channel.senders), (Op.RECEIVE, channel.receivers)):
            idle = (agent for agent in ends if agent not in scene.users(channel))
            yield from ((agent, op, channel, scene.labels_of(agent)) for agent in idle)
    for agent, resource in scene.holdings:
        if resource in awaited or resource is subject:
            yield agent, release_of(resource), resource, scene.since_taking(agent, resource)
    if isinstance(subject, Channel) and code is Code.UNDRAINED_CHANNEL:
        yield from ((agent, Op.RECEIVE, subject, scene.labels_of(agent)) for agent in subject.receivers)
    for counter in (each for each in (subject, *awaited) if each in scene.protocol.topology.counters):
        assert isinstance(counter, Resource)
        yield from (
            (agent, release_of(counter), counter, scene.labels_of(agent)) for agent in scene.users(counter)
        )
    if scene.culprit and isinstance(subject, Resource) and not _acquires(scene.culprit[1].statement):
        yield scene.culprit[0], acquire_of(subject), subject, scene.labels_of(scene.culprit[0])


def _along(
    scene: Scene, agent: str, op: Op, target: Channel | Resource, labels: Sequence[str]
) -> Iterator[Candidate]:
    # A release belongs soon after its acquire; the others belong soon before the fault.
    order = list(dict.fromkeys(labels if op.event == "release" else reversed(labels)))
    for place in scene.places[scene.role(agent)]:
        is_there = (op, target.variable) in operations_in(place.neighbours) and not place.rivals
        if place.label in order and not is_there:
            distance = min(order.index(place.label) * costs.PER_STEP_AWAY, costs.FARTHEST_AWAY)
            yield from _inserted(scene, place, op, target, _cost_at(scene, place, op, target) + distance)


def _cost_at(scene: Scene, place: Place, op: Op, target: Channel | Resource) -> float:
    is_before, acquires = place.side is Side.BEFORE, op.event == "acquire"
    ends_branch = place.side is Side.ELSE or (
        not is_before and place.statement is _last_plain(place.neighbours)
    )
    cost = costs.ON_THE_PATH + (0 if op.can_block == is_before else costs.UNUSUAL_SIDE)
    if not is_before and _only_rivals_do(place, op, target):
        cost = costs.LIKE_OTHER_BRANCH if ends_branch else costs.INSIDE_BRANCH
    elif _jumps_past(place, op, target) and (ends_branch or len(place.neighbours) == 1):
        cost = costs.BEFORE_EARLY_EXIT
    if scene.is_placeholder(place.statement) and is_before == acquires:
        is_final = place.statement is place.role.process.body[-1]
        return min(cost, costs.AT_FINAL_SKIP if is_final else costs.AT_PLACEHOLDER)
    if acquires and is_before and isinstance(place.statement, tree.Skip):
        return costs.BEFORE_WORK
    return cost + (
        costs.GUARDS_NOTHING if acquires and is_before and _releases(place.statement, target) else 0
    )


def _jumps_past(place: Place, op: Op, target: Channel | Resource) -> bool:
    """Whether it is in a branch that leaves by `goto`, and so misses a release or send that follows it."""
    last = place.neighbours[-1] if place.neighbours else None
    if op.can_block or not (place.branch and isinstance(last, tree.Goto)):
        return False
    if all(rival and isinstance(rival[-1], tree.Goto) for rival in place.rivals):
        return False  # a fork in the road, not a short cut
    statements = tree.statements(place.role.process.body)
    ahead = (each for each in statements if each.span.start > last.span.start)
    skipped = takewhile(
        lambda each: not (isinstance(each, tree.Label) and each.name == last.target.name), ahead
    )
    wanted = op, target.variable
    return wanted in map(operation_of, skipped) and wanted not in operations_in(place.neighbours)


def _only_rivals_do(place: Place, op: Op, target: Channel | Resource) -> bool:
    wanted = op, target.variable
    return wanted not in operations_in(place.neighbours) and any(
        wanted in operations_in(b) for b in place.rivals
    )


def _last_plain(block: tree.Block) -> tree.Statement | None:
    return next((statement for statement in reversed(block) if not isinstance(statement, tree.Goto)), None)


def _inserted(
    scene: Scene, place: Place, op: Op, target: Channel | Resource, cost: float
) -> Iterator[Candidate]:
    insert, name = scene.rewriter.insert, target.variable
    if op.event == "acquire" and place.side is Side.AFTER and isinstance(place.statement, tree.Skip):
        place = replace(place, side=Side.BEFORE)
    if isinstance(target, Resource):
        yield Candidate(cost, f"{op.event.title()} {target.id} {place.words}", insert(place, f"{op}({name})"))
    elif op is Op.SEND:
        # A branch that is named for what it sends would be misnamed once it sends this too.
        words = replace(place, path=place.branch).words
        for message in messages(scene, place, target):
            edits = [*insert(place, message.code), *message.edits]
            yield Candidate(cost + message.cost, f"Send {message.words} on {target.id} {words}", edits)
    else:
        for rank, (variable, declaration) in enumerate(_variables(scene, place.role, target)):
            edits = [*insert(place, f"receive({name}, {variable})"), *declaration]
            yield Candidate(
                cost + rank * costs.PER_LESS_LIKELY_VARIABLE,
                f"Receive from {target.id} into {variable} {place.words}",
                edits,
            )


def _variables(scene: Scene, role: Role, channel: Channel) -> Iterator[tuple[str, list[Edit]]]:
    """Where a message might go, likeliest first, each with its declaration if it is new."""
    nodes = [node for step in role.steps.values() for node in step.nodes]
    receives = [node for node in nodes if isinstance(node, steps.Operation) and node.op is Op.RECEIVE]
    own = [variable.name.name for variable in role.process.variables]
    read = {
        part.name
        for node in nodes
        for e in steps.expressions(node)
        for part in walk(e)
        if isinstance(part, Name)
    }
    assigned = {name for node in nodes for name in steps.changed_by(node)}
    likely = [steps.changed_by(node)[-1] for node in receives if node.target is channel]
    likely += sorted((n for n in own if n in read - assigned), key=lambda name: not _starts_empty(role, name))
    likely += [name for name in own if name not in read]
    likely += [steps.changed_by(node)[-1] for node in receives]
    for name in list(dict.fromkeys(name for name in likely if name in own))[:2]:
        yield name, []
    name = scene.rewriter.fresh_name("unread")
    yield name, [scene.rewriter.declare(role.process, f'{name} = ""')]


def _starts_empty(role: Role, name: str) -> bool:
    return any(
        each.name.name == name and each.value and each.value.span.text == '""'
        for each in role.process.variables
    )


def _repertoire(scene: Scene, role: Role) -> Iterator[tuple[Op, Channel | Resource]]:
    topology, agents = scene.protocol.topology, set(role.agents)
    for channel in topology.channels:
        yield from [(Op.SEND, channel)] if agents & set(channel.senders) else []
        yield from [(Op.RECEIVE, channel)] if agents & set(channel.receivers) else []
    for resource in topology.resources:
        if agents & set(scene.users(resource)):
            yield from ((release_of(resource), resource), (acquire_of(resource), resource))


def _acquires(statement: tree.Statement) -> bool:
    operation = operation_of(statement)
    return operation is None or operation[0].can_block


def _releases(statement: tree.Statement, target: Channel | Resource) -> bool:
    return isinstance(target, Resource) and operation_of(statement) == (release_of(target), target.variable)
