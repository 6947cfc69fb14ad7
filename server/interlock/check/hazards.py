"""Explains the four anomalies and a duplicate effect, by the statements at both of their ends."""

from collections.abc import Callable, Iterator

from interlock.check.lineage import Mark, lineage, marks
from interlock.check.story import Story, first_line
from interlock.core import Code, Event, EventKind, Finding, Note, listed
from interlock.semantics import Fault, State
from interlock.semantics.records import field, members
from interlock.semantics.values import FALSE, brief
from interlock.topology import Store, Tool

_EFFECTS = (EventKind.CALL_TOOL, EventKind.ISSUE)


def hazard(story: Story, fault: Fault) -> Finding:
    """The story ends with the faulty step. Where only TLC can run a step, the other end may be unknown."""
    found = next(HAZARDS[fault.code](story, fault.agent, story.steps[-1].events[-1]), None)
    summary = fault.code.summary
    return found or Finding(fault.code, summary[0].lower() + summary[1:], first_line(fault.span))


def _earlier(story: Story, target: Store | Tool, *kinds: EventKind) -> list[tuple[str, Event]]:
    """The latest first, and without the event at fault."""
    last = story.steps[-1].events[-1]
    return [(agent, event) for agent, event in reversed(story.events(target, *kinds)) if event is not last]


def _doing(event: Event) -> str:
    if event.kind is EventKind.COMMIT:
        return f"commits to {event.target}"
    return f"{'calls' if event.kind is EventKind.CALL_TOOL else 'issues'} {event.target}"


def _tool(story: Story, event: Event) -> Tool:
    return next(tool for tool in story.machine.protocol.topology.tools if tool.id == event.target)


def _stale_generation(story: Story, agent: str, event: Event) -> Iterator[Finding]:
    for store in story.machine.protocol.topology.stores:
        slot = story.machine.layout.of(store)
        if agent not in members(story.end[slot], "stale"):
            continue
        read = next(each for reader, each in _earlier(story, store, EventKind.READ) if reader == agent)
        steps = reversed(list(zip(story.steps, story.transitions, strict=True)))
        step = next(step for step, move in steps if agent not in members(move.before[slot], "stale"))
        write = next(
            each for each in step.events if each.kind is EventKind.COMMIT and each.target == store.id
        )
        is_restored = brief(field(story.end[slot], "value")) == read.value
        yield Finding(
            Code.STALE_GENERATION,
            f"{agent} {_doing(event)} on a stale read: {step.agent} has changed {store.id} meanwhile",
            first_line(event.span),
            f"{agent} still goes by {read.value}, but {store.id} became {write.value}"
            f"{', though it was changed back' * is_restored}\n"
            "hold a lock from the read to here, or call validate(ok) in this step and read again if it fails",
            (
                Note(first_line(read.span), f"{agent} reads {read.value} from {store.id}"),
                Note(first_line(write.span), f"then {step.agent} commits {write.value}"),
            ),
        )


def _causal_cascade(story: Story, agent: str, event: Event) -> Iterator[Finding]:
    machine = story.machine
    suspects: list[tuple[str | Tool, Mark]]
    if event.kind is EventKind.RETRACT:
        suspects = [(tool, Mark(event.target, agent)) for tool in machine.protocol.topology.tools]
    else:
        suspects = [(agent, mark) for mark in sorted(marks(machine, story.end, agent)) if not mark.is_open]
    for holder, mark in suspects:
        if mark not in marks(machine, story.end, holder) or not (chain := lineage(story, holder, mark)):
            continue
        chain.append((agent, event))
        writer, origin = chain[0]
        actor, effect = next(link for link in reversed(chain) if link[1].kind in _EFFECTS)
        relays = list(dict.fromkeys(who for who, _ in chain if who not in (writer, actor)))
        route = f", through {listed(relays)}" if relays else ""
        when = "then retracts" if event.kind is EventKind.RETRACT else "has retracted"
        yield Finding(
            Code.CAUSAL_CASCADE,
            f"{actor} {_doing(effect)} on the strength of a write to {origin.target} that {writer} {when}",
            first_line(effect.span),
            f"this effect rests on {origin.value} in {origin.target}{route}, and cannot be taken back\n"
            f"call await_final(ok) first, and have {writer} confirm or retract on every path",
            tuple(
                Note(first_line(link.span), f"{who} {_passing(link)}")
                for who, link in chain
                if link is not effect
            ),
        )


def _passing(event: Event) -> str:
    return {
        EventKind.COMMIT: f"commits {event.value} to {event.target}",
        EventKind.READ: f"reads {event.value} from {event.target}",
        EventKind.SEND: f"sends {event.value} on {event.target}",
        EventKind.RECEIVE: f"receives {event.value} from {event.target}",
        EventKind.RETRACT: f"retracts its write to {event.target}",
    }[event.kind]


def overtaking(story: Story) -> Finding | None:
    """An effect that stayed pending has now completed ahead of an earlier one.

    A search never gets this far, since the same issue could have completed at once. A walk can.
    """
    is_excluded = Code.EFFECT_REORDERING in story.machine.protocol.topology.must_exclude
    if not (is_excluded and story.steps and (last := story.steps[-1]).is_completion):
        return None
    (event,), pending = last.events, _pending(story, last.agent, story.transitions[-1].before)
    if (event.target, event.value) not in [*pending][1:]:
        return None
    return next(_effect_reordering(story, last.agent, event), None)


def _pending(story: Story, agent: str, state: State) -> dict[tuple[str, str], Event]:
    """By tool and key, oldest first: the issue of each of an agent's effects that is under way in a state."""
    under_way = {
        (tool.id, brief(field(each, "key")))
        for tool in story.machine.protocol.topology.tools
        for each in members(state[story.machine.layout.of(tool)], "pending")
        if field(each, "by") == agent and field(each, "acts") is not FALSE
    }
    events = (event for step in story.steps if step.agent == agent for event in step.events)
    issues: dict[tuple[str, str], Event] = {}
    for event in (each for each in events if each.kind is EventKind.ISSUE and not each.takes_effect):
        if (effect := (event.target, event.value)) in under_way:
            issues.pop(effect, None)  # An earlier issue with this key may have completed.
            issues[effect] = event
    return issues


def _effect_reordering(story: Story, agent: str, event: Event) -> Iterator[Finding]:
    for first in _pending(story, agent, story.end).values():
        yield Finding(
            Code.EFFECT_REORDERING,
            f"{event.target} completes {event.value} before {first.target} completes {first.value},"
            f" which {agent} issued first",
            first_line(event.span),
            "this takes effect while the earlier effect is still pending\n"
            "put a step with await_effects() between the two",
            (Note(first_line(first.span), f"{agent} issues {first.target} for {first.value}, and goes on"),),
        )


def _phantom_tool(story: Story, agent: str, event: Event) -> Iterator[Finding]:
    tool = _tool(story, event)
    choices = _earlier(story, tool, EventKind.CHOOSE_TOOL, EventKind.PIN_TOOL)
    choice = next((each for chooser, each in choices if chooser == agent), None)
    for other, change in _earlier(story, tool, EventKind.CHANGE_TOOL, EventKind.REMOVE_TOOL):
        done = "removed" if change.kind is EventKind.REMOVE_TOOL else "changed"
        since = f"{agent} chose it" if choice else "the run began"
        chosen = (Note(first_line(choice.span), f"{agent} chooses {tool.id}"),) if choice else ()
        yield Finding(
            Code.PHANTOM_TOOL,
            f"{agent} {_doing(event)}, which {other} has {done} since {since}",
            first_line(event.span),
            f"{agent} still goes by the {tool.id} that it knew\n"
            f"choose it with pin_tool({tool.variable}), or call check_tool({tool.variable}, ok) in this step",
            (*chosen, Note(first_line(change.span), f"{'then ' * bool(choice)}{other} {done[:-1]}s it")),
        )


def _duplicate_effect(story: Story, agent: str, event: Event) -> Iterator[Finding]:
    tool = _tool(story, event)
    for caller, first in _earlier(story, tool, *_EFFECTS):
        if first.value == event.value and (first.takes_effect or first.kind is EventKind.ISSUE):
            timed_out = first.result == '"timeout"'
            cause = "a call that timed out had taken effect" if timed_out else "it is at-most-once"
            yield Finding(
                Code.DUPLICATE_EFFECT,
                f"{tool.id} runs twice for {event.value}{':' if timed_out else ', though'} {cause}",
                first_line(event.span),
                f"{agent} {_doing(event)} {'again ' * (caller == agent)}here\n"
                f"first test that the key is not in {tool.variable}.ran, or use an idempotent tool",
                (
                    Note(
                        first_line(first.span),
                        f"{caller} first {_doing(first)} for {first.value}"
                        + ", which takes effect but times out" * timed_out,
                    ),
                ),
            )


HAZARDS: dict[Code, Callable[[Story, str, Event], Iterator[Finding]]] = {
    Code.STALE_GENERATION: _stale_generation,
    Code.CAUSAL_CASCADE: _causal_cascade,
    Code.EFFECT_REORDERING: _effect_reordering,
    Code.PHANTOM_TOOL: _phantom_tool,
    Code.DUPLICATE_EFFECT: _duplicate_effect,
}
