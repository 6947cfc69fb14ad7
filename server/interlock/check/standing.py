"""How a run stands after its last step, judged without a search."""

from dataclasses import replace

from interlock.check.story import Story
from interlock.check.waits import stuck_agents
from interlock.core import Code, Span, Wait
from interlock.protocol import steps
from interlock.protocol.standard import Op
from interlock.semantics import Attempt, Blocked, Counterexample, Fault, Machine, State, UndefinedError
from interlock.semantics.mentions import names_in


def ending(story: Story) -> Counterexample | None:
    """What is wrong there, if anything. Raises `UnsupportedError`."""
    machine, end = story.machine, story.end
    states = (story.start, *(transition.after for transition in story.transitions))
    if story.transitions and isinstance(fault := story.transitions[-1].attempt, Fault):
        return Counterexample(fault.code, states[:-1], fault.agent, fault.span, fault.reason)
    try:
        for invariant in machine.protocol.properties.invariants:
            if not machine.satisfies(end, invariant):
                return Counterexample(Code.INVARIANT, states, invariant=invariant)
        if bound := _bound_passed(machine, end):
            return Counterexample(Code.CHANNEL_BOUND, states, span=bound)
    except UndefinedError as error:
        return Counterexample(Code.EVALUATION, states, span=error.span, reason=error.text)
    if not machine.is_stuck(end):
        caught = _stuck_for_good(story)
        return Counterexample(Code.DEADLOCK, states, stuck=caught) if caught else None
    if code := machine.fault_at_end(end):
        return Counterexample(code, states)
    counters = machine.imbalanced_counters(end)
    return Counterexample(Code.COUNTER_IMBALANCE, states, target=counters[0]) if counters else None


def waits_so_far(story: Story) -> tuple[Wait, ...]:
    """Who cannot move yet. A deadlock's words would add that the message never comes."""
    return tuple(
        replace(stuck.wait, text=f"waits {stuck.goal}") if Op.RECEIVE in stuck.ops else stuck.wait
        for stuck in stuck_agents(story, _blocked(story))
    )


def _bound_passed(machine: Machine, state: State) -> Span | None:
    protocol, evaluator = machine.protocol, machine.evaluator
    for channel in protocol.topology.channels:
        bound = protocol.properties.bounds.get(channel.variable)
        if bound and len(machine.queue(state, channel)) > bound.most:
            return bound.span
    constraints = protocol.properties.constraints
    return next(
        (each.span for each in constraints if not evaluator.holds(each, evaluator.scope(state))), None
    )


def _own_attempts(machine: Machine, state: State, agent: str) -> list[Attempt]:
    """An agent waits all the same while an effect of its own can complete."""
    return [each for each in machine.attempts(state, agent) if not isinstance(each.step, steps.Completion)]


def _blocked(story: Story) -> list[str]:
    attempts = {
        agent: _own_attempts(story.machine, story.end, agent) for agent in story.machine.protocol.agents
    }
    return [agent for agent, own in attempts.items() if own and all(isinstance(a, Blocked) for a in own)]


def _stuck_for_good(story: Story) -> tuple[str, ...]:
    """Those who wait only for one another or for agents that have finished. It may miss some."""
    machine = story.machine
    plain = [agent for agent in _blocked(story) if _waits_plainly(machine, story.end, agent)]
    caught = {stuck.wait.agent: set(stuck.wait.on) for stuck in stuck_agents(story, plain)}
    done = {agent for agent in machine.protocol.agents if machine.is_done(story.end, agent)}
    while hopeful := [agent for agent, awaited in caught.items() if awaited - done - caught.keys()]:
        for agent in hopeful:
            del caught[agent]
    return tuple(agent for agent in caught if not machine.is_resting(story.end, agent))


def _waits_plainly(machine: Machine, state: State, agent: str) -> bool:
    """Whether nothing but the message or release that it waits for could let it move."""
    layout = machine.layout
    own = layout.visible[agent].keys() - layout.globals.keys()
    foreign = (layout.globals.keys() | layout.by_agent.keys()) - own
    for attempt in _own_attempts(machine, state, agent):
        if any(isinstance(node, steps.Operation) for node in attempt.path[:-1]):
            return False
        expressions = (expr for node in attempt.path for expr in steps.expressions(node))
        if any(not foreign.isdisjoint(names_in(machine.protocol, expr)) for expr in expressions):
            return False
    return True
