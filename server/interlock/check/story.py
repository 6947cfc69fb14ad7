"""Tells a run in the user's terms: who sent, received, took and released what, and on which line."""

from collections.abc import Iterator
from itertools import pairwise

from interlock.check import acts
from interlock.check.replay import Transition
from interlock.core import Code, EntryKind, Event, EventKind, FaultKind, Span, Step, Trace, Wait, listed
from interlock.protocol import steps
from interlock.protocol.acts import HEARD, Target
from interlock.protocol.standard import FREE, Op
from interlock.semantics import Fault, Machine, State, Value
from interlock.semantics.records import messages_in
from interlock.semantics.values import brief
from interlock.topology import Channel, Resource, Tool


def excerpt(span: Span, most: int = 60) -> str:
    text = " ".join(span.text.split())
    return text if len(text) <= most else f"{text[: most - 3]}..."


def first_line(span: Span) -> Span:
    return span.source.span(span.start, min(span.end, span.source.line(span.line).end))


class Story:
    def __init__(self, machine: Machine, start: State, transitions: list[Transition]) -> None:
        self.machine = machine
        self.start = start
        self.end = start
        self.transitions: list[Transition] = []
        self.steps: list[Step] = []
        for transition in transitions:
            self.add(transition)

    def add(self, transition: Transition, step: Step | None = None) -> None:
        """`step` tells a transition that is not an agent's doing."""
        self.end = transition.after
        self.transitions.append(transition)
        self.steps.append(step or tell(self.machine, transition))

    @property
    def crashed(self) -> list[str]:
        return [step.agent for step in self.steps if step.fault and step.fault.kind is FaultKind.CRASH]

    def trace(self, waits: tuple[Wait, ...] = ()) -> Trace:
        machine, agents, topology = self.machine, self.machine.protocol.agents, self.machine.protocol.topology
        return Trace(
            agents,
            tuple(self.steps),
            waits,
            shown_values(machine, dict(enumerate(self.start))),
            kinds={channel.id: EntryKind.CHANNEL for channel in topology.channels}
            | {lock.id: EntryKind.LOCK for lock in topology.locks}
            | {counter.id: EntryKind.COUNTER for counter in topology.counters}
            | {store.id: EntryKind.STORE for store in topology.stores}
            | {tool.id: EntryKind.TOOL for tool in topology.tools},
            receivers={channel.id: channel.receivers for channel in topology.channels},
            starts={agent: place for agent in agents if (place := _place(machine, self.start, agent))},
        )

    def events(self, target: Target, *kinds: EventKind) -> list[tuple[str, Event]]:
        """With the agent of each."""
        every = ((step.agent, event) for step in self.steps for event in step.events)
        return [(agent, event) for agent, event in every if event.target == target.id and event.kind in kinds]

    def origins(self, channel: Channel) -> list[tuple[Value, str, Event]]:
        """Each message that is on a channel where the story ends, and who put it there."""
        queued: list[tuple[Value, str, Event]] = []
        for step, transition in zip(self.steps, self.transitions, strict=True):
            if event := next((each for each in step.events if each.target == channel.id), None):
                old, queued = queued[event.kind is EventKind.RECEIVE :], []
                for message in self.machine.messages(transition.after, channel):
                    place = next((i for i, entry in enumerate(old) if entry[0] == message), None)
                    queued.append((message, step.agent, event) if place is None else old.pop(place))
        return queued

    def units_out(self, counter: Resource) -> list[tuple[str, Event]]:
        """The acquires that no release has matched. A release matches its own agent's acquire first."""
        taken: list[tuple[str, Event]] = []
        for agent, event in self.events(counter, EventKind.ACQUIRE, EventKind.RELEASE):
            if event.kind is EventKind.ACQUIRE:
                taken.append((agent, event))
            elif taken:
                taken.remove(next((pair for pair in reversed(taken) if pair[0] == agent), taken[0]))
        return taken


def tell(machine: Machine, transition: Transition) -> Step:
    attempt = transition.attempt
    if isinstance(attempt.step, steps.Completion):
        return _completion(machine, transition, attempt.step.tool)
    told = list(_events(machine, transition))
    events, phrases = tuple(event for event, _ in told), [phrase for _, phrase in told]
    span = events[0].span if events else None
    if isinstance(attempt, Fault):
        span = attempt.span
        end = attempt.path[-1]
        is_hazard = isinstance(end, steps.Assertion) and end.code is not Code.ASSERTION
        if attempt.code is Code.EVALUATION and events and end in attempt.step.bookkeeping:
            phrases = [phrase for event, phrase in told if event.span != span]
        phrases += [] if is_hazard or isinstance(end, steps.Jump) else [_fault_phrase(attempt)]
    if not phrases and (decision := _decision(transition)):
        span, phrases = decision[0], [decision[1]]
    if not events and not isinstance(attempt, Fault) and attempt.step.work:
        phrases = [f"works: {attempt.step.work}"]
    finishes = machine.is_done(transition.after, attempt.agent) and not isinstance(attempt, Fault)
    if finishes:
        phrases.append("finishes")
    changed = {slot: value for slot, value in attempt.written.items() if value != transition.before[slot]}
    changes = shown_values(machine, changed)
    if machine.protocol.records:  # A change to the bookkeeping alone is none to the user.
        old = shown_values(machine, {slot: transition.before[slot] for slot in changed})
        changes = {name: value for name, value in changes.items() if value != old[name]}
    text = listed(phrases) or f"goes through {attempt.step.label}"
    place = first_line(span or attempt.step.span)
    then = place if isinstance(attempt, Fault) else _place(machine, transition.after, attempt.agent)
    return Step(attempt.agent, attempt.step.label, place, text, events, changes, then, finishes)


def _completion(machine: Machine, transition: Transition, tool: Tool) -> Step:
    agent, slot = transition.attempt.agent, machine.layout.of(tool)
    label, event = acts.completion(machine, agent, tool, transition.before[slot], transition.after[slot])
    changes, then = (
        shown_values(machine, {slot: transition.after[slot]}),
        _place(machine, transition.after, agent),
    )
    text = f"had issued {tool.id} for {event.value}, which completes now"
    return Step(agent, label, first_line(event.span), text, (event,), changes, then, finishes=then is None)


def _place(machine: Machine, state: State, agent: str) -> Span | None:
    step = machine.step(state, agent)
    return first_line(step.span) if step else None


def shown_values(machine: Machine, values: dict[int, Value]) -> dict[str, str]:
    protocol, shown = machine.protocol, {}
    for index, value in values.items():
        slot = machine.layout.slots[index]
        if record := None if slot.agent else protocol.records.get(slot.name):
            shown[record.id] = acts.described(record, value)
        elif slot.variable and not (protocol.records and slot.name == HEARD):
            shown[slot.title] = brief(seen_in(machine, index, value), 1000)
    return shown


def seen_in(machine: Machine, slot: int, value: Value) -> Value:
    """A slot's value, less what the messages in it rest on."""
    is_channel = isinstance(machine.layout.slots[slot].target, Channel)
    return messages_in(value, machine.protocol.topology) if is_channel else value


def _events(machine: Machine, transition: Transition) -> Iterator[tuple[Event, str]]:
    """With the words for each."""
    attempt, layout = transition.attempt, machine.layout
    deeds = {deed.action: deed for deed in machine.deeds(attempt, transition.before)}
    for node in attempt.path[:-1]:
        if isinstance(node, steps.Action):
            yield from acts.told(machine, attempt, transition.before, deeds[node])
        elif isinstance(node, steps.Operation) or (
            isinstance(node, steps.Write) and node not in attempt.step.bookkeeping
        ):
            names = [node.target.variable] if isinstance(node, steps.Operation) else steps.changed_by(node)
            for index in dict.fromkeys(layout.visible[attempt.agent][name] for name in names):
                slot = layout.slots[index]
                old, new = (
                    seen_in(machine, index, state[index]) for state in (transition.before, transition.after)
                )
                kind, value = _effect(slot.target, attempt.agent, old, new)
                rewrites = kind is EventKind.ASSIGN and isinstance(slot.target, Channel)
                queue = tuple(map(brief, new)) if rewrites and isinstance(new, tuple) else None
                event = Event(kind, slot.target.id if slot.target else slot.name, value, node.site, queue)
                yield event, _phrase(machine, event, transition.after)


def _effect(target: Channel | Resource | None, agent: str, old: Value, new: Value) -> tuple[EventKind, str]:
    """What a change amounts to, whether a macro made it or an assignment."""
    if isinstance(target, Channel) and isinstance(old, tuple) and isinstance(new, tuple):
        if new and new[:-1] == old:
            return EventKind.SEND, brief(new[-1])
        if old and old[1:] == new:
            return EventKind.RECEIVE, brief(old[0])
    elif target and old != new:
        change = new - old if isinstance(old, int) and isinstance(new, int) else 0
        if (old, new) == (FREE, agent) or change == -1:
            return EventKind.ACQUIRE, ""
        if new == FREE or change == 1:
            return EventKind.RELEASE, ""
    return EventKind.ASSIGN, brief(new)


def _phrase(machine: Machine, event: Event, after: State) -> str:
    match event.kind:
        case EventKind.SEND:
            return f"sends {event.value} on {event.target}"
        case EventKind.RECEIVE:
            return f"receives {event.value} from {event.target}"
        case EventKind.ASSIGN:
            return f"sets {event.target} to {event.value}"
    counter = next((c for c in machine.protocol.topology.counters if c.id == event.target), None)
    left = f" ({brief(after[machine.layout.of(counter)])} free)" if counter else ""
    return f"{event.kind}s {event.target}{left}"


def _fault_phrase(fault: Fault) -> str:
    match fault.path[-1]:
        case steps.Operation(op=Op.RELEASE_LOCK, target=lock) if fault.code is Code.FOREIGN_RELEASE:
            return f"releases {lock.id} without holding it"
        case steps.Assertion(condition=condition) if fault.code is Code.ASSERTION:
            return f"finds that {excerpt(condition.span)} is false"
        case steps.Operation(op=op, target=target) if fault.code is not Code.EVALUATION:
            return f"{'sends on' if op is Op.SEND else 'receives from'} {target.id}"
    if fault.code is Code.ASSERTION:
        return "fails an Assert"
    return f"cannot evaluate {excerpt(fault.span)}"


def _decision(transition: Transition) -> tuple[Span, str] | None:
    """The last test, choice or call on the path, for a step that does nothing else."""
    path = transition.attempt.path
    if isinstance(end := path[-1], steps.Transfer):
        return end.site, f"calls {excerpt(end.site).removeprefix('call ')}" if end.labels else "returns"
    for node, following in reversed(list(pairwise(path))):
        match node:
            case _ if node in transition.attempt.step.bookkeeping:
                pass
            case steps.Branch(condition=condition, then=then) if condition.span.text != "TRUE":
                if then is not node.otherwise and following in steps.successors(node):
                    return (
                        node.site,
                        f"finds that {excerpt(condition.span)} is {str(following is then).lower()}",
                    )
            case steps.Guard(condition=condition) | steps.Assertion(condition=condition):
                return node.site, f"finds that {excerpt(condition.span)} is true"
            case steps.Choice(options=options) if following in options:
                return node.site, f"chooses branch {options.index(following) + 1} of {len(options)}"
    return None
