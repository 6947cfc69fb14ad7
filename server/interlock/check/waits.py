"""Says what each stuck agent waits for, and why it never comes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from interlock.check.acts import public_values
from interlock.check.lineage import marks
from interlock.check.replay import blocked_attempts
from interlock.check.story import Story, excerpt, first_line, seen_in
from interlock.core import EventKind, Span, Wait, listed
from interlock.pluscal.expressions import Expr
from interlock.protocol import steps
from interlock.protocol.standard import Op
from interlock.protocol.steps import Node
from interlock.semantics import Machine, Move, State, Value
from interlock.semantics.mentions import names_in
from interlock.semantics.values import brief
from interlock.topology import Channel, Resource

_MOST_NAMED = 4


@dataclass(frozen=True, slots=True)
class Stuck:
    wait: Wait
    goal: str
    """Such as `for a message on drafts`."""
    ops: frozenset[Op]


def stuck_agents(story: Story, agents: list[str]) -> list[Stuck]:
    """Those of the agents that are blocked where the story ends."""
    machine = story.machine
    ends = {agent: [a.path[-1] for a in blocked_attempts(machine, story.end, agent)] for agent in agents}
    return [stuck for agent, nodes in ends.items() if (stuck := _stuck(story, agent, nodes))]


def about_to_give_up(story: Story) -> list[Stuck]:
    """The agents that can give up where the story ends, each told as if it had to wait."""
    found = []
    for agent in story.machine.protocol.agents:
        moves = (each for each in story.machine.attempts(story.end, agent) if isinstance(each, Move))
        tries = (action for move in moves for action in steps.given_up(move.path))
        nodes: list[Node] = [node for action in tries for node in action.body if steps.can_block(node)]
        found += [stuck] if (stuck := _stuck(story, agent, nodes)) else []
    return found


def wait_cycle(waits: Mapping[str, Stuck]) -> list[str]:
    """A shortest circle of agents each of which waits for the next; empty if there is none."""
    cycles = []
    for start in waits:
        routes, seen = [[start]], {start}
        for route in routes:
            awaited = [agent for agent in waits[route[-1]].wait.on if agent in waits]
            if start in awaited:
                cycles.append(route)
                break
            routes += ([*route, agent] for agent in awaited if agent not in seen)
            seen.update(awaited)
    return min(cycles, key=len, default=[])


def values_in(machine: Machine, state: State, agent: str | None, expr: Expr) -> str:
    """`x = 1, y = 2`, for the variables that an expression reads."""
    layout, found = machine.layout, dict[str, int]()
    visible = layout.visible[agent] if agent else layout.globals
    for name in names_in(machine.protocol, expr):
        if name in visible:
            found[name] = visible[name]
        else:
            slots = layout.by_agent.get(name, {}).items()
            found |= {layout.slots[slot].title: slot for other, slot in slots if other != agent}
    values: dict[str, Value] = {}
    for name, slot in found.items():
        record = machine.protocol.records.get(name)
        values |= (
            public_values(record, state[slot]) if record else {name: seen_in(machine, slot, state[slot])}
        )
    shown = [f"{name} = {brief(value)}" for name, value in values.items()]
    return ", ".join(shown[:_MOST_NAMED] + ["..."] * (len(shown) > _MOST_NAMED))


def _stuck(story: Story, agent: str, ends: list[Node]) -> Stuck | None:
    nodes = [node for node in dict.fromkeys(ends) if not isinstance(node, steps.Jump)]
    # Beside a real wait, a false `await` in another branch is only that branch's condition.
    operations = [node for node in nodes if isinstance(node, steps.Operation)]
    if not nodes:
        return None
    targets = list(dict.fromkeys(node.target for node in operations))
    channels = [target for target in targets if isinstance(target, Channel)]
    reasons = [_for_resource(story, agent, target) for target in targets if isinstance(target, Resource)]
    reasons += [_for_message(story, agent, channels)] if channels else []
    step = story.machine.step(story.end, agent)
    if step and any(isinstance(node, steps.Guard) and node in step.bookkeeping for node in nodes):
        reasons.append(_for_final_writes(story, agent))
    reasons = reasons or [_for_condition(story, agent, node) for node in nodes[:_MOST_NAMED]]
    text = "waits " + "; or ".join(goal + why for goal, why, _ in reasons)
    on = tuple(dict.fromkeys(other for _, _, others in reasons for other in others))
    site: Span = (operations or nodes)[0].site
    ops = frozenset(node.op for node in operations)
    return Stuck(Wait(agent, first_line(site), text, on), " or ".join(goal for goal, _, _ in reasons), ops)


_Reason = tuple[str, str, list[str]]
"""What is awaited, why it does not come, and from whom it could."""


def _for_resource(story: Story, agent: str, resource: Resource) -> _Reason:
    machine, goal = story.machine, f"for {resource.id}"
    if resource in machine.protocol.topology.counters:
        out = story.units_out(resource)
        takers = listed(
            dict.fromkeys(f"{taker} at line {event.span.line}" for taker, event in out[-_MOST_NAMED:])
        )
        why = ", but none is free" + (f" (taken by {takers})" if out else "")
        releasers = _could_change(machine, story.end, {resource.variable}, Op.RELEASE_COUNTER)
        return goal, why, [other for other in releasers if other != agent] or releasers
    holder = str(story.end[machine.layout.of(resource)])
    takes = story.events(resource, EventKind.ACQUIRE, EventKind.ASSIGN)
    lines = [f" at line {event.span.line}" for _, event in takes[-1:]]
    finished = holder in machine.layout.pc and machine.is_done(story.end, holder)
    fate = "finished" if finished else "crashed" if holder in story.crashed else ""
    who = "it already" if holder == agent else holder
    return goal, f", which {who} took{''.join(lines)}{fate and f' and kept when it {fate}'}", [holder]


def _for_message(story: Story, agent: str, channels: list[Channel]) -> _Reason:
    machine = story.machine
    senders = list(dict.fromkeys(sender for channel in channels for sender in channel.senders))
    others = [sender for sender in senders if sender != agent] or senders
    goal = f"for a message on {_some([channel.id for channel in channels], 'or')}"
    finished = [sender for sender in others if machine.is_done(story.end, sender)]
    crashed = [sender for sender in others if sender in story.crashed]
    if len(others) == 1 and finished + crashed:
        return goal, f", but its only sender, {others[0]}, has {'crashed' if crashed else 'finished'}", others
    idle = [s for s in others if s not in finished + crashed and machine.is_resting(story.end, s)]
    stuck = [sender for sender in others if sender not in finished + crashed + idle]
    groups = (
        (crashed, "has crashed", "have crashed"),
        (finished, "has finished", "have finished"),
        (idle, "is waiting for work", "are waiting for work"),
        (stuck, "never gets to send one", "never get to send one"),
    )
    fates = [f"{_some(names)} {several if names[1:] else one}" for names, one, several in groups if names]
    if others == [agent]:
        fates = ["only it could send one"]
    return goal, f", but {', and '.join(fates)}", others


def _for_final_writes(story: Story, agent: str) -> _Reason:
    machine, open_writes = story.machine, sorted(marks(story.machine, story.end, agent))
    writers = list(dict.fromkeys(mark.writer for mark in open_writes))
    goal = f"for {_some(list(dict.fromkeys(mark.store for mark in open_writes)))} to be final"
    if agent in writers:
        return goal, ", but only it could confirm or retract its own write", [agent]
    gone = [each for each in writers if machine.is_done(story.end, each) or each in story.crashed]
    if gone:
        fate = "crashed" if gone[0] in story.crashed else "finished"
        return goal, f", but {gone[0]} has {fate} without confirming or retracting its write", gone[:1]
    return goal, f", which takes a confirm or a retract by {_some(writers)}", writers


def _for_condition(story: Story, agent: str, node: Node) -> _Reason:
    (expr,) = steps.expressions(node)
    machine, names = story.machine, set(names_in(story.machine.protocol, expr))
    goal = f"for {excerpt(expr.span)} to {'have a member' if isinstance(node, steps.Bind) else 'be true'}"
    values = values_in(machine, story.end, agent, expr)
    own = {variable.name.name for variable in machine.protocol.role_of[agent].process.variables}
    others = _could_change(machine, story.end, names - own, None)
    if "pc" in names:
        others += (other for other in machine.protocol.agents if not machine.is_done(story.end, other))
    return goal, f", but {values}" if values else ", which it never is", [o for o in others if o != agent]


def _could_change(machine: Machine, state: State, variables: set[str], op: Op | None) -> list[str]:
    """The unfinished agents that change one of the variables somewhere, by any means or only by `op`."""

    def changes(agent: str) -> Iterator[bool]:
        for step in machine.protocol.role_of[agent].steps.values():
            for node in step.nodes:
                is_other_op = op is not None and isinstance(node, steps.Operation) and node.op is not op
                yield not is_other_op and not variables.isdisjoint(steps.changed_by(node))

    return [
        agent
        for agent in machine.protocol.agents
        if not machine.is_done(state, agent) and any(changes(agent))
    ]


def _some(names: list[str], joiner: str = "and") -> str:
    rest = len(names) - _MOST_NAMED
    return listed([*names[:_MOST_NAMED], f"{rest} more"] if rest > 1 else names, joiner)
