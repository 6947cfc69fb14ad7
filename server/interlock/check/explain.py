"""Turns a counterexample into a finding at the statement at fault."""

from contextlib import suppress
from dataclasses import replace
from itertools import islice

from interlock.check import endings
from interlock.check.guesses import FALLEN_OFF
from interlock.check.hazards import HAZARDS, hazard
from interlock.check.replay import ReplayError, Transition, final_fault, replay
from interlock.check.story import Story, excerpt, first_line
from interlock.check.waits import stuck_agents, values_in, wait_cycle
from interlock.core import Code, Event, EventKind, Finding, Note, Trace, listed
from interlock.protocol import steps
from interlock.protocol.lints.operations import declared_labels, wrong_endpoint
from interlock.protocol.standard import FREE, Op
from interlock.protocol.steps import Completion
from interlock.semantics import Counterexample, Fault, Machine, Move, State, UndefinedError, UnsupportedError
from interlock.semantics.mentions import names_in
from interlock.semantics.values import brief, label_of
from interlock.topology import Resource

_WITHIN_A_STEP = (
    Code.ASSERTION,
    Code.FOREIGN_RELEASE,
    Code.WRONG_ENDPOINT,
    Code.UNDECLARED_LABEL,
    Code.EVALUATION,
    *HAZARDS,
)
_ONLY_LOOK = (
    EventKind.READ,
    EventKind.CHOOSE_TOOL,
    EventKind.PIN_TOOL,
    EventKind.CHECK_TOOL,
    EventKind.GIVE_UP,
)
_MOST_TRIED = 1000


def explain(machine: Machine, counterexample: Counterexample) -> Finding:
    """Raises `ReplayError` if the states are not a run of the protocol that ends in this fault."""
    code, states = counterexample.code, counterexample.states
    if not states:
        return (_undefined_at_start if code is Code.EVALUATION else _bare)(machine, counterexample)
    return explain_story(Story(machine, states[0], replay(machine, states)), counterexample)


def explain_story(story: Story, counterexample: Counterexample) -> Finding:
    """For a caller that has told the counterexample's states itself."""
    machine, code, states = story.machine, counterexample.code, counterexample.states
    fault = final_fault(machine, counterexample) if code in _WITHIN_A_STEP else None
    if fault:
        story.add(Transition(fault, states[-1], fault.after(states[-1])))
        finding = _fault(story, fault, states[-1])
    elif code in _EXPLAINERS:
        finding = _EXPLAINERS[code](story, counterexample)
    else:
        finding = _bare(machine, counterexample)
    trace, invariant = finding.trace or story.trace(), counterexample.invariant
    if fault or (invariant and not invariant.when_done):
        trace = replace(trace, fatal=len(trace.steps) or None)
    return replace(finding, trace=trace)


def _blaming(story: Story, event: Event) -> Trace:
    numbers = (n for n, step in enumerate(story.steps, 1) if any(each is event for each in step.events))
    return replace(story.trace(), fatal=next(numbers))


def _bare(machine: Machine, counterexample: Counterexample) -> Finding:
    code, invariant = counterexample.code, counterexample.invariant
    span = counterexample.span or (invariant.formula.span if invariant else machine.protocol.algorithm.header)
    message = code.summary[0].lower() + code.summary[1:]
    if code is Code.EVALUATION and counterexample.span:
        is_step = any(span == step.span for role in machine.protocol.roles for step in role.steps.values())
        message = f"{'an expression in the step ' * is_step}{excerpt(span)} cannot be evaluated"
    return Finding(code, message, first_line(span), counterexample.reason)


def _deadlock(story: Story, counterexample: Counterexample) -> Finding:
    machine = story.machine
    if fallen := [agent for agent, slot in machine.layout.pc.items() if story.end[slot] == FALLEN_OFF]:
        last = next(step for step in reversed(story.steps) if step.agent == fallen[0])
        message = f"{fallen[0]} passes the end of a procedure, and can never go on"
        return Finding(Code.DEADLOCK, message, last.span, "end the procedure with return")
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
    trace = replace(story.trace(waits), cycle=tuple(cycle))
    return Finding(Code.DEADLOCK, message, first.wait.span, detail, trace=trace)


def _orphan_lock(story: Story, counterexample: Counterexample) -> Finding:
    machine = story.machine
    if not (held := machine.held_locks(story.end)):
        raise ReplayError
    lock = next((each for each in held if each == counterexample.target), held[0])
    holder = story.end[machine.layout.of(lock)]
    taken = story.events(lock, EventKind.ACQUIRE, EventKind.ASSIGN)[-1][1]
    message = f"{holder} still holds {lock.id} when the run ends"
    detail = f"{holder} takes {lock.id} here, and never releases it"
    return Finding(Code.ORPHAN_LOCK, message, taken.span, detail, trace=_blaming(story, taken))


def _undrained_channel(story: Story, counterexample: Counterexample) -> Finding:
    machine = story.machine
    if not (unread := machine.unread_channels(story.end)):
        raise ReplayError
    channel = next((each for each in unread if each == counterexample.target), unread[0])
    queue = story.origins(channel)
    message, sender, send = queue[0]
    later = f"are the {len(queue) - 1} messages" if queue[2:] else "is the message"
    more = f", nor {later} after it" if queue[1:] else ""
    ends = {step.agent: step for step in story.steps if step.agent in channel.receivers}
    return Finding(
        Code.UNDRAINED_CHANNEL,
        f"{brief(message)} on {channel.id} is never read{more}",
        send.span,
        f"{sender} sends it here, but the run ends before {listed(channel.receivers, 'or')} receives it",
        notes=tuple(Note(step.span, f"the last step that {agent} takes") for agent, step in ends.items()),
        trace=_blaming(story, send),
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
    read = set(names_in(machine.protocol, formula))
    targets = (*machine.protocol.shared.values(), *machine.protocol.records.values())
    read |= {target.id for target in targets if target.variable in read}
    candidates = story.steps if invariant.when_done else story.steps[-1:]
    events = ((step, event) for step in candidates for event in step.events if event.kind not in _ONLY_LOOK)
    changes = [(step, event.span) for step, event in events if event.target in read]
    step, span = changes[-1] if changes else (story.steps[-1], story.steps[-1].span)
    when = "when the run ends" if invariant.when_done else f"after {step.agent} takes the step {step.label}"
    if not invariant.when_done and isinstance(last := story.transitions[-1].attempt.step, Completion):
        when = f"when {last.tool.id} completes what {step.agent} issued"
    note = Note(first_line(formula.span), f"this part of {invariant.name} fails")
    return Finding(Code.INVARIANT, f"the invariant {invariant.name} fails {when}", span, detail, (note,))


def _evaluation(story: Story, counterexample: Counterexample) -> Finding:
    """Not in a step, so in an invariant or a constraint. TLC's trace may stop one step short of it."""
    machine, end = story.machine, story.end
    if found := _undefined_in(machine, end):
        return found
    for agent in machine.protocol.agents:
        with suppress(UnsupportedError):
            for move in (each for each in machine.attempts(end, agent) if isinstance(each, Move)):
                if found := _undefined_in(machine, move.after(end)):
                    transitions = [*story.transitions, Transition(move, end, move.after(end))]
                    return replace(found, trace=Story(machine, story.start, transitions).trace())
    return _bare(machine, counterexample)


def _undefined_at_start(machine: Machine, counterexample: Counterexample) -> Finding:
    """In our own words where we can: TLC's assume some TLA+."""
    try:
        for assumption in machine.protocol.module.assumptions:
            machine.evaluator.holds(assumption, machine.evaluator.scope(()))
        for state in islice(machine.initial_states(), _MOST_TRIED):
            if found := _undefined_in(machine, state):
                return replace(found, trace=Story(machine, state, []).trace())
    except UndefinedError as error:
        counterexample = replace(counterexample, span=error.span, reason=error.text)
    except UnsupportedError:
        pass
    return _bare(machine, counterexample)


def _undefined_in(machine: Machine, state: State) -> Finding | None:
    properties = machine.protocol.properties
    named = [(f"the invariant {each.name}", each.formula) for each in properties.invariants]
    for name, formula in [*named, *(("the constraint", each) for each in properties.constraints)]:
        try:
            machine.evaluator.holds(formula, machine.evaluator.scope(state))
        except UndefinedError as error:
            span = error.span or formula.span
            message = f"{excerpt(span)} in {name} cannot be evaluated"
            return Finding(Code.EVALUATION, message, first_line(span), error.text)
        except UnsupportedError:
            continue
    return None


def _fault(story: Story, fault: Fault, before: State) -> Finding:
    machine, agent, target, node = story.machine, fault.agent, fault.target, fault.path[-1]
    span = first_line(fault.span)
    if fault.code in HAZARDS:
        return hazard(story, fault)
    if fault.code is Code.ASSERTION:
        if not isinstance(node, steps.Assertion):
            return Finding(fault.code, f"an Assert fails when {agent} gets here", span)
        values = values_in(machine, story.end, agent, node.condition)
        message = f"{agent} asserts {excerpt(node.condition.span)}, which is false"
        return Finding(fault.code, message, span, f"{agent} gets here with {values}" if values else "")
    if target is None:
        return Finding(
            fault.code, f"{excerpt(span)} cannot be evaluated when {agent} gets here", span, fault.reason
        )
    if isinstance(target, Resource):
        return _foreign_release(story, fault, target, before)
    if fault.code is Code.EVALUATION:
        message = f"{agent} sets {target.id} to {brief(story.end[machine.layout.of(target)])}"
        return Finding(fault.code, message, span, "a channel must stay a sequence of messages")
    queue = machine.messages(story.end, target)
    if fault.code is Code.WRONG_ENDPOINT:
        grows = len(queue) >= len(machine.queue(before, target))
        return wrong_endpoint(
            agent, target, node.op is Op.SEND if isinstance(node, steps.Operation) else grows, span
        )
    sent = next((brief(message) for message in queue if label_of(message) not in target.labels), "a message")
    message = f"{agent} sends {sent} on {target.id}, which has no such label"
    note = Note(target.span, f"the labels of {target.id}")
    return Finding(fault.code, message, span, declared_labels(target).text, (note,))


def _foreign_release(story: Story, fault: Fault, lock: Resource, before: State) -> Finding:
    agent, slot = fault.agent, story.machine.layout.of(lock)
    holder, now = before[slot], story.end[slot]
    act = f"releases {lock.id}" if now in (holder, FREE) else f"writes {brief(now)} to {lock.id}"
    message = f"{agent} {act}, which {'nobody' if holder == FREE else holder} holds"
    takes = [event for taker, event in story.events(lock, EventKind.ACQUIRE) if taker == holder]
    notes = tuple(Note(event.span, f"{holder} took {lock.id} here") for event in takes[-1:])
    detail = f"{agent} gets here without holding {lock.id}"
    return Finding(fault.code, message, first_line(fault.span), detail, notes)


_EXPLAINERS = {
    Code.DEADLOCK: _deadlock,
    Code.ORPHAN_LOCK: _orphan_lock,
    Code.UNDRAINED_CHANNEL: _undrained_channel,
    Code.INVARIANT: _invariant,
    Code.EVALUATION: _evaluation,
    Code.CANNOT_FINISH: endings.cannot_finish,
    Code.MASKED_DEADLOCK: endings.masked_deadlock,
    Code.COUNTER_IMBALANCE: endings.counter_imbalance,
    Code.CHANNEL_BOUND: endings.channel_bound,
}
