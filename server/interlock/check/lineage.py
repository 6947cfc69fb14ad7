"""Follows the mark of an open write back through a run, to show how something came to rest on it."""

from collections.abc import Iterable
from typing import NamedTuple

from interlock.check.story import Story
from interlock.core import Event, EventKind
from interlock.protocol.acts import HEARD
from interlock.protocol.bookkeeping import BASIS
from interlock.semantics import Machine, State, Value
from interlock.semantics.operators import as_sequence, as_set
from interlock.semantics.records import field, members
from interlock.semantics.values import TRUE
from interlock.topology import Channel, Store, Tool

Holder = str | Store | Channel | Tool
"""An agent's context, a store's writes, a channel's messages, or a tool's effects."""


class Mark(NamedTuple):
    store: str
    writer: str
    is_open: bool = True
    """False once the write is retracted."""


def marks(machine: Machine, state: State, holder: Holder) -> set[Mark]:
    layout = machine.layout
    held: Iterable[Value]
    if isinstance(holder, str):
        seen = [members(state[layout.of(store)], "seen") for store in machine.protocol.topology.stores]
        heard = as_set(state[layout.globals[HEARD]]) if HEARD in layout.globals else frozenset()
        held = (mark for mark in heard.union(*seen) if field(mark, "holder") == holder)
    elif isinstance(holder, Tool):
        held = members(state[layout.of(holder)], BASIS)
    else:
        value = state[layout.of(holder)]
        entries = as_sequence(field(value, "writes") if isinstance(holder, Store) else value)
        held = (mark for entry in entries for mark in members(entry, BASIS))
    return {Mark(str(field(m, "store")), str(field(m, "by")), field(m, "open") is TRUE) for m in held}


def lineage(story: Story, holder: Holder, mark: Mark) -> list[tuple[str, Event]]:
    """The events, with their agents, that bring a mark from its commit to a holder where the story ends.

    Empty if they cannot be told.
    """
    machine, chain = story.machine, list[tuple[str, Event]]()
    for step, move in reversed(list(zip(story.steps, story.transitions, strict=True))):
        for event in reversed(step.events):
            if mark in marks(machine, move.before, holder):
                break
            if event.kind is EventKind.RETRACT and mark == (event.target, step.agent, False):
                mark = mark._replace(is_open=True)
            elif (
                event.kind is EventKind.COMMIT
                and _is(holder, event)
                and mark == (event.target, step.agent, True)
            ):
                return [(step.agent, event), *reversed(chain)]
            elif source := _source(story, step.agent, event, holder):
                if all(mark not in marks(machine, state, source) for state in (move.before, move.after)):
                    continue
                holder = source
            else:
                continue
            chain.append((step.agent, event))
    return []


def _is(holder: Holder, event: Event) -> bool:
    return not isinstance(holder, str) and holder.id == event.target


def _source(story: Story, agent: str, event: Event, holder: Holder) -> Holder | None:
    """Where the marks come from, if the event passes any to the holder."""
    if event.kind in (EventKind.COMMIT, EventKind.SEND, EventKind.CALL_TOOL, EventKind.ISSUE):
        return agent if _is(holder, event) else None
    topology = story.machine.protocol.topology
    sources: tuple[Store | Channel, ...] = (*topology.stores, *topology.channels)
    takes_in = holder == agent and event.kind in (EventKind.READ, EventKind.RECEIVE)
    return next(each for each in sources if each.id == event.target) if takes_in else None
