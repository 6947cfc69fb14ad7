"""Tells a run that has faults in it. Each fault is a step of its own, after the step that it befalls."""

from dataclasses import replace
from itertools import pairwise

from interlock.check.explain import explain_story
from interlock.check.replay import ReplayError, Transition, replay
from interlock.check.story import Story, first_line
from interlock.core import Event, EventKind, FaultKind, Finding, Injection, Step
from interlock.semantics import Counterexample, Move, State, Value
from interlock.semantics.values import brief
from interlock.stress.machine import FaultyMachine
from interlock.stress.transit import Variant, variants
from interlock.topology import Channel


def explain_faulty(machine: FaultyMachine, counterexample: Counterexample, cost: int) -> Finding:
    """`cost` is the most that its faults can have cost."""
    story, told = _FaultyStory(machine, counterexample.states[0], []), [0]
    for before, after in pairwise(counterexample.states):
        story.tell(before, after, cost)
        told.append(len(story.steps))
    doomed_at, loop_at = told[counterexample.doomed_at], told[counterexample.loop_at]
    return explain_story(story, replace(counterexample, doomed_at=doomed_at, loop_at=loop_at))


class _FaultyStory(Story):
    machine: FaultyMachine

    def tell(self, before: State, after: State, cost: int) -> None:
        for agent in self.machine.protocol.agents:
            for fault in self.machine.flags[agent]:
                if (strike := self.machine.strike(before, agent, fault)) and strike.after(before) == after:
                    self.add(Transition(strike, before, after), _struck(strike, fault))
                    return
        try:
            self.add(replay(self.machine, (before, after))[0])
        except ReplayError:
            self._add_variant(before, self._cheapest_variant(before, after, cost))

    def origins(self, channel: Channel) -> list[tuple[Value, str, Event]]:
        """Nobody has to read a copy."""
        copies = self.machine.copies(self.end, self.machine.layout.of(channel))
        return [origin for place, origin in enumerate(super().origins(channel)) if place not in copies]

    def _cheapest_variant(self, before: State, after: State, cost: int) -> Variant:
        machine = self.machine
        attempts = (
            attempt for agent in machine.protocol.agents for attempt in machine.attempts(before, agent)
        )
        every = (
            variant
            for move in attempts
            if isinstance(move, Move)
            for variant in variants(machine, before, move, cost)
        )
        return min((each for each in every if each.move.after(before) == after), key=lambda each: each.cost)

    def _add_variant(self, start: State, variant: Variant) -> None:
        after = variant.move.after(start)
        if variant.before_last is None:
            self.add(Transition(variant.move, start, after))
            return
        self._add_variant(start, variant.before_last)
        (fault, slot, behind), sending = variant.mishaps[-1], self.steps[-len(variant.mishaps)]
        channel = self.machine.layout.slots[slot].target
        assert isinstance(channel, Channel)
        old, new = (self.machine.messages(state, channel) for state in (self.end, after))
        site = next(event.span for event in sending.events if event.target == channel.id)
        step = replace(
            sending,
            span=first_line(site),
            text=_phrase(fault.kind, [*map(brief, old[: len(old) - behind])], channel),
            events=(Event(EventKind.ASSIGN, channel.id, brief(new), site, tuple(map(brief, new))),),
            changes={channel.id: brief(new, 1000)},
            fault=fault,
            behind=behind,
        )
        self.add(Transition(variant.move, self.end, after), step)


def _struck(strike: Move, fault: Injection) -> Step:
    place = first_line(strike.step.span)
    text = "crashes" if fault.kind is FaultKind.CRASH else f"is about to have {fault.target} time out"
    return Step(strike.agent, strike.step.label, place, text, then=place, fault=fault)


def _phrase(kind: FaultKind, queue: list[str], channel: Channel) -> str:
    """The fault befalls the last of the messages."""
    if kind is FaultKind.DROP:
        return f"has {queue[-1]} dropped from {channel.id}"
    if kind is FaultKind.DUPLICATE:
        return f"has {queue[-1]} delivered twice on {channel.id}"
    return f"has {queue[-1]} overtake {queue[-2]} on {channel.id}"
