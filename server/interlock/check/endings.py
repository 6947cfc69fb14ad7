"""Explains what only the explorer finds: a run that is endless, stalls, is cut, or leaves a counter off."""

from collections import Counter
from dataclasses import replace
from itertools import islice

from interlock.check.story import Story, excerpt, first_line
from interlock.check.waits import about_to_give_up, stuck_agents, wait_cycle
from interlock.core import Code, Event, EventKind, Finding, Fix, Note, counted, listed
from interlock.semantics import Counterexample
from interlock.semantics.values import brief
from interlock.topology import Resource, mark_consumable


def cannot_finish(story: Story, counterexample: Counterexample) -> Finding:
    machine, loop = story.machine, story.steps[counterexample.loop_at :]
    looping = {step.agent: step for step in reversed(loop)}
    loopers = [agent for agent in machine.protocol.agents if agent in looping]
    others = [agent for agent in machine.protocol.agents if agent not in looping]
    waits = tuple(stuck.wait for stuck in stuck_agents(story, others))
    waiting = [wait.agent for wait in waits]
    what = f"{listed(loopers)} {'loops' if len(loopers) == 1 else 'loop'} forever"
    what += f" while {listed(waiting)} {'waits' if len(waiting) == 1 else 'wait'}" if waiting else ""
    first, last = counterexample.loop_at + 1, len(story.steps)
    repeats = f"step {last} repeats" if first == last else f"steps {first} to {last} repeat"
    notes = [Note(looping[agent].span, f"the loop that {agent} never leaves") for agent in loopers]
    if counterexample.doomed_at:
        fatal = story.steps[counterexample.doomed_at - 1]
        message, span = f"no run can finish once {fatal.agent} {fatal.text}: {what}", fatal.span
        detail = f"after step {counterexample.doomed_at}, taken here, every schedule is endless; {repeats}"
    else:
        start = "no run can finish" if len(list(islice(machine.initial_states(), 2))) == 1 else _from(story)
        message, span, detail = f"{start}: {what}", notes.pop(0).span, f"this loop has no way out; {repeats}"
    trace = replace(story.trace(waits), fatal=counterexample.doomed_at or None, loop=first)
    return Finding(Code.CANNOT_FINISH, message, span, detail, tuple(notes), trace=trace)


def masked_deadlock(story: Story, _: Counterexample) -> Finding:
    machine = story.machine
    busy = [agent for agent in machine.protocol.agents if not machine.is_resting(story.end, agent)]
    giving_up = {stuck.wait.agent: stuck for stuck in about_to_give_up(story)}
    blocked = stuck_agents(story, [agent for agent in busy if agent not in giving_up])
    waiting = giving_up | {stuck.wait.agent: stuck for stuck in blocked}
    cycle = wait_cycle(waiting)
    agent = next((member for member in cycle if member in giving_up), next(iter(giving_up)))
    first = giving_up[agent]
    if len(cycle) > 1:
        circle = "each other" if len(cycle) == 2 else "one another in a circle"
        message = f"{listed(cycle)} wait for {circle}, and only giving up ends the wait"
    else:
        message = f"no agent can move until {agent} gives up waiting {first.goal}"
    detail = (
        f"{agent} {first.wait.text.replace('waits', 'waits here', 1)}\n"
        "if giving up is the design, add \\* interlock: ignore[masked-deadlock]"
    )
    waits = tuple(waiting[name].wait for name in dict.fromkeys([agent, *cycle, *waiting]))
    trace = replace(story.trace(waits), cycle=tuple(cycle))
    return Finding(Code.MASKED_DEADLOCK, message, first.wait.span, detail, trace=trace)


def _from(story: Story) -> str:
    slots = enumerate(story.machine.layout.slots)
    chosen = [
        f"{slot.title} = {brief(story.start[i])}"
        for i, slot in slots
        if slot.variable and slot.variable.chosen
    ]
    return f"no run that starts with {listed(chosen)} can finish"


def counter_imbalance(story: Story, counterexample: Counterexample) -> Finding:
    counter, topology = counterexample.target, story.machine.protocol.topology
    assert isinstance(counter, Resource)
    value = story.end[story.machine.layout.of(counter)]
    message = f"a run ends with {counter.id} at {brief(value)}, though it starts at {counter.initial}"
    is_short = story.machine.is_short(story.end, counter)
    fix = Fix(f"Mark {counter.id} as consumable", (mark_consumable(topology, counter),))
    fixes = (fix,) if is_short else ()
    if is_short and (out := story.units_out(counter)):
        agent, event = out[0]
        detail = f"{agent} takes one here that nobody gives back"
    elif surplus := _surplus_releases(story, counter):
        agent, event = surplus[-1]
        detail = f"{agent} gives back one here that it did not take"
    else:
        agent, event = story.events(counter, EventKind.ASSIGN, EventKind.ACQUIRE, EventKind.RELEASE)[-1]
        detail = f"{agent} last changes it here"
    return Finding(Code.COUNTER_IMBALANCE, message, first_line(event.span), detail, fixes=fixes)


def _surplus_releases(story: Story, counter: Resource) -> list[tuple[str, Event]]:
    held: Counter[str] = Counter()
    surplus = []
    for agent, event in story.events(counter, EventKind.ACQUIRE, EventKind.RELEASE):
        if event.kind is EventKind.RELEASE and not held[agent]:
            surplus.append((agent, event))
        else:
            held[agent] += 1 if event.kind is EventKind.ACQUIRE else -1
    return surplus


def channel_bound(story: Story, counterexample: Counterexample) -> Finding:
    protocol, span = story.machine.protocol, counterexample.span
    assert span
    notes = tuple(Note(step.span, f"{step.agent} goes past it here") for step in story.steps[-1:])
    for variable, bound in protocol.properties.bounds.items():
        if bound.span == span:
            channel = protocol.shared[variable]
            message = f"runs with more than {counted(bound.most, 'message')} on {channel.id} were not checked"
            is_default = span == channel.span
            detail = "set a larger bound in Protocol.cfg" if is_default else "raise this bound to check them"
            return Finding(Code.CHANNEL_BOUND, message, span, detail, notes)
    message = f"runs that go beyond {excerpt(span)} were not checked"
    return Finding(
        Code.CHANNEL_BOUND, message, first_line(span), "loosen this constraint to check further", notes
    )
