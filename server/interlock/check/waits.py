"""Says what each stuck agent waits for, and why it never comes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from interlock.check.replay import blocked_attempts
from interlock.check.story import Story, excerpt, first_line
from interlock.core import EventKind, Span, Wait, listed
from interlock.pluscal.expressions import Expr, Name, walk
from interlock.protocol import steps
from interlock.protocol.standard import Op
from interlock.protocol.steps import Node
from interlock.semantics import Machine, State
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
    return [stuck for agent in agents if (stuck := _stuck(story, agent))]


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
    for name in names_in(machine, expr):
        if name in visible:
            found[name] = visible[name]
        elif name != "pc":
            found |= {layout.slots[slot].title: slot for slot in layout.by_agent.get(name, {}).values()}
    return ", ".join(f"{name} = {brief(state[slot])}" for name, slot in list(found.items())[:_MOST_NAMED])


def names_in(machine: Machine, expr: Expr) -> list[str]:
    """Also those in the definitions that it uses."""
    names: dict[str, None] = {}
    pending = [expr]
    for current in pending:
        for part in walk(current):
            if isinstance(part, Name) and part.name not in names:
                names[part.name] = None
                if definition := machine.protocol.definitions.get(part.name):
                    pending.append(definition.body)
    return list(names)


def _stuck(story: Story, agent: str) -> Stuck | None:
    attempts = blocked_attempts(story.machine, story.end, agent)
    nodes = [node for node in dict.fromkeys(a.path[-1] for a in attempts) if not isinstance(node, steps.Jump)]
    # Beside a real wait, a false `await` in another branch is only that branch's condition.
    operations = [node for node in nodes if isinstance(node, steps.Operation)]
    if not nodes:
        return None
    targets = list(dict.fromkeys(node.target for node in operations))
    channels = [target for target in targets if isinstance(target, Channel)]
    reasons = [_for_resource(story, agent, target) for target in targets if isinstance(target, Resource)]
    reasons += [_for_message(story, agent, channels)] if channels else []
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
        why = f", of which none is free: taken by {takers}" if out else ", of which none is free"
        return goal, why, _could_change(machine, story.end, {resource.variable}, Op.RELEASE_COUNTER)
    holder = str(story.end[machine.layout.of(resource)])
    lines = [f" at line {event.span.line}" for _, event in story.events(resource, EventKind.ACQUIRE)[-1:]]
    finished = holder in machine.layout.pc and machine.is_done(story.end, holder)
    who = "it already" if holder == agent else holder
    return (
        goal,
        f", which {who} took{''.join(lines)}{' and kept when it finished' if finished else ''}",
        [holder],
    )


def _for_message(story: Story, agent: str, channels: list[Channel]) -> _Reason:
    machine = story.machine
    senders = list(dict.fromkeys(sender for channel in channels for sender in channel.senders))
    others = [sender for sender in senders if sender != agent] or senders
    goal = f"for a message on {_some([channel.id for channel in channels], 'or')}"
    finished = [sender for sender in others if machine.is_done(story.end, sender)]
    if len(others) == 1 and finished:
        return goal, f", but its only sender, {others[0]}, has finished", others
    stuck = [sender for sender in others if sender not in finished]
    fates = [f"{_some(finished)} {'has' if len(finished) == 1 else 'have'} finished"] if finished else []
    if stuck == [agent]:
        fates.append("only it could send one")
    elif stuck:
        fates.append(f"{_some(stuck)} never {'gets' if len(stuck) == 1 else 'get'} to send one")
    return goal, f", but {' and '.join(fates)}", others


def _for_condition(story: Story, agent: str, node: Node) -> _Reason:
    (expr,) = steps.expressions(node)
    goal = f"until {excerpt(expr.span)}" + (" has an element" if isinstance(node, steps.Bind) else "")
    values = values_in(story.machine, story.end, agent, expr)
    shared = set(names_in(story.machine, expr)) & story.machine.layout.globals.keys()
    others = [other for other in _could_change(story.machine, story.end, shared, None) if other != agent]
    return goal, f", but {values}" if values else ", which is never so", others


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
