"""Turns a counterexample into a finding at the statement at fault."""

from dataclasses import replace

from interlock.check import endings
from interlock.check.replay import ReplayError, Transition, final_fault, replay
from interlock.check.story import Story, excerpt, first_line
from interlock.check.waits import names_in, stuck_agents, values_in, wait_cycle
from interlock.core import Code, EventKind, Finding, Note, counted, listed
from interlock.protocol import steps
from interlock.protocol.lints.operations import declared_labels, wrong_endpoint
from interlock.protocol.standard import FREE, Op
from interlock.semantics import Counterexample, ExpressionError, Fault, Machine, State, UndefinedError
from interlock.semantics.values import brief, label_of
from interlock.topology import Channel

_WITHIN_A_STEP = (
    Code.ASSERTION,
    Code.FOREIGN_RELEASE,
    Code.WRONG_ENDPOINT,
    Code.UNDECLARED_LABEL,
    Code.EVALUATION,
)


def explain(machine: Machine, counterexample: Counterexample) -> Finding:
    """Raises `ReplayError` if the states are not a run of the protocol that ends in this fault."""
    code, states = counterexample.code, counterexample.states
    if not states:
        return _bare(machine, counterexample)
    transitions = replay(machine, states)
    fault = final_fault(machine, counterexample) if code in _WITHIN_A_STEP else None
    if fault:
        transitions.append(Transition(fault, states[-1], fault.after(states[-1])))
    story = Story(machine, states[0], transitions)
    if fault:
        finding = _fault(story, fault, states[-1])
    elif code in _EXPLAINERS:
        finding = _EXPLAINERS[code](story, counterexample)
    else:
        finding = _bare(machine, counterexample)
    return replace(finding, trace=finding.trace or story.trace())


def _bare(machine: Machine, counterexample: Counterexample) -> Finding:
    code, invariant = counterexample.code, counterexample.invariant
    span = counterexample.span or (invariant.formula.span if invariant else machine.protocol.algorithm.header)
    message = f"{excerpt(span)} has no value" if code is Code.EVALUATION else code.summary
    return Finding(code, message, first_line(span), counterexample.reason)


def _deadlock(story: Story, counterexample: Counterexample) -> Finding:
    machine = story.machine
    unfinished = [agent for agent in machine.protocol.agents if not machine.is_resting(story.end, agent)]
    stuck = {each.wait.agent: each for each in stuck_agents(story, [*counterexample.stuck] or unfinished)}
    if not stuck:
        raise ReplayError
    # The cause is an agent that waits for nobody who is stuck too, or else a circle of waits.
    abandoned = [agent for agent, each in stuck.items() if stuck.keys().isdisjoint(each.wait.on)]
    cycle = [] if abandoned else wait_cycle(stuck)
    first = stuck[(abandoned or cycle)[0]]
    agent = first.wait.agent
    if len(cycle) < 2:
        message = f"{agent} waits forever {first.goal}"
    elif all(stuck[member].ops == {Op.ACQUIRE_LOCK} for member in cycle):
        holder = "the other" if len(cycle) == 2 else "the next"
        message = f"{listed(cycle)} each wait for a lock that {holder} holds"
    else:
        message = f"{listed(cycle)} wait for {'each other' if len(cycle) == 2 else 'one another in a circle'}"
    waits = tuple(stuck[name].wait for name in dict.fromkeys([agent, *cycle, *stuck]))
    detail = f"{agent} {first.wait.text.replace('waits', 'waits here', 1)}"
    return Finding(Code.DEADLOCK, message, first.wait.span, detail, trace=story.trace(waits))


def _orphan_lock(story: Story, counterexample: Counterexample) -> Finding:
    machine = story.machine
    if not (held := machine.held_locks(story.end)):
        raise ReplayError
    lock = next((each for each in held if each == counterexample.target), held[0])
    holder = story.end[machine.layout.of(lock)]
    taken = story.events(lock, EventKind.ACQUIRE, EventKind.ASSIGN)[-1][1]
    message = f"{holder} still holds {lock.id} when the run ends"
    return Finding(
        Code.ORPHAN_LOCK, message, taken.span, f"{holder} takes {lock.id} here, and never releases it"
    )


def _undrained_channel(story: Story, counterexample: Counterexample) -> Finding:
    machine = story.machine
    if not (unread := machine.unread_channels(story.end)):
        raise ReplayError
    channel = next((each for each in unread if each == counterexample.target), unread[0])
    queue = machine.queue(story.end, channel)
    sends = story.events(channel, EventKind.SEND, EventKind.ASSIGN)[-len(queue) :]
    (sender, send), more = (
        sends[0],
        f", like {counted(len(queue) - 1, 'message')} after it" if queue[1:] else "",
    )
    ends = {step.agent: step for step in story.steps if step.agent in channel.receivers}
    return Finding(
        Code.UNDRAINED_CHANNEL,
        f"{brief(queue[0])} on {channel.id} is never read{more}",
        send.span,
        f"{sender} sends it here, but the run ends before {listed(channel.receivers, 'or')} receives it",
        notes=tuple(Note(step.span, f"the last step of {agent}") for agent, step in ends.items()),
    )


def _invariant(story: Story, counterexample: Counterexample) -> Finding:
    machine, invariant = story.machine, counterexample.invariant
    assert invariant
    formula = invariant.when_done or invariant.formula
    values = values_in(machine, story.end, None, formula)
    detail = f"{excerpt(formula.span, 100)} is false" + (f" with {values}" if values else "")
    if not story.steps:
        message = f"the invariant {invariant.name} fails from the start"
        return Finding(Code.INVARIANT, message, first_line(formula.span), detail)
    read = set(names_in(machine, formula))
    read |= {target.id for variable, target in machine.protocol.shared.items() if variable in read}
    candidates = story.steps if invariant.when_done else story.steps[-1:]
    changes = [(step, event.span) for step in candidates for event in step.events if event.target in read]
    step, span = changes[-1] if changes else (story.steps[-1], story.steps[-1].span)
    when = "when the run ends" if invariant.when_done else f"after {step.agent} takes the step {step.label}"
    note = Note(first_line(formula.span), f"this part of {invariant.name} fails")
    return Finding(Code.INVARIANT, f"the invariant {invariant.name} fails {when}", span, detail, (note,))


def _evaluation(story: Story, counterexample: Counterexample) -> Finding:
    """Not in a step, so in an invariant or a constraint."""
    machine, properties = story.machine, story.machine.protocol.properties
    try:
        for invariant in properties.invariants:
            machine.satisfies(story.end, invariant)
    except ExpressionError as error:
        if isinstance(error, UndefinedError):
            counterexample = replace(counterexample, span=error.span, reason=error.text)
    return _bare(machine, counterexample)


def _fault(story: Story, fault: Fault, before: State) -> Finding:
    machine, agent, target, node = story.machine, fault.agent, fault.target, fault.path[-1]
    span = first_line(fault.span)
    if isinstance(node, steps.Assertion) and fault.code is Code.ASSERTION:
        values = values_in(machine, story.end, agent, node.condition)
        message = f"{agent} asserts {excerpt(node.condition.span)}, which is false"
        return Finding(fault.code, message, span, f"{agent} gets here with {values}" if values else "")
    if target is None or fault.code is Code.EVALUATION:
        message = f"{excerpt(span)} has no value when {agent} gets here"
        return Finding(fault.code, message, span, fault.reason or "a channel must stay a sequence")
    if not isinstance(target, Channel):
        holder = before[machine.layout.of(target)]
        takes = [event for _, event in story.events(target, EventKind.ACQUIRE)[-1:] if holder != FREE]
        message = f"{agent} releases {target.id}, which {'nobody' if holder == FREE else holder} holds"
        notes = tuple(Note(event.span, f"{holder} took {target.id} here") for event in takes)
        return Finding(fault.code, message, span, f"{agent} gets here without holding {target.id}", notes)
    queue = machine.queue(story.end, target)
    if fault.code is Code.WRONG_ENDPOINT:
        sends = (
            node.op is Op.SEND
            if isinstance(node, steps.Operation)
            else len(queue) > len(machine.queue(before, target))
        )
        return wrong_endpoint(agent, target, sends, span)
    sent = next((brief(message) for message in queue if label_of(message) not in target.labels), "a message")
    message = f"{agent} sends {sent} on {target.id}, which has no such label"
    return Finding(fault.code, message, span, declared_labels(target).text, (declared_labels(target),))


_EXPLAINERS = {
    Code.DEADLOCK: _deadlock,
    Code.ORPHAN_LOCK: _orphan_lock,
    Code.UNDRAINED_CHANNEL: _undrained_channel,
    Code.INVARIANT: _invariant,
    Code.EVALUATION: _evaluation,
    Code.CANNOT_FINISH: endings.cannot_finish,
    Code.COUNTER_IMBALANCE: endings.counter_imbalance,
    Code.CHANNEL_BOUND: endings.channel_bound,
}
