"""Stores and tools by their definitions in `docs/hazards.md`, over complete histories.

A history is a tuple of events, and an event's clock is its index. Nothing is summarised or dropped, so this
shares no idea with the finite bookkeeping of the macros, and no code.
"""

from typing import NamedTuple

STORES = {"doc": False, "plan": True, "draft": True}
"""Whether each is retractable. All start at 0."""


class Event(NamedTuple):
    agent: str
    kind: str
    target: str = ""
    value: object = None
    cause: int | None = None
    """The clock of the write that a read saw, of the send that a receive took, or of an effect's start."""


def clocks(history, *kinds, agent=None, target=None, after=-1):
    return [
        clock
        for clock, event in enumerate(history)
        if event.kind in kinds
        and clock > after
        and agent in (None, event.agent)
        and target in (None, event.target)
    ]


def latest(history, *kinds, **filters):
    return max(clocks(history, *kinds, **filters), default=-1)


# Stores


def fate(history, write):
    """Either "confirm" or "retract"; None while the write is open."""
    agent, _, store, *_ = history[write]
    if not STORES[store]:
        return "confirm"
    decisions = clocks(history, "confirm", "retract", agent=agent, target=store, after=write)
    return history[decisions[0]].kind if decisions else None


def standing_write(history, store):
    writes = clocks(history, "commit", target=store)
    return max((write for write in writes if fate(history, write) != "retract"), default=None)


def value_of(history, store):
    write = standing_write(history, store)
    return 0 if write is None else history[write].value


def context(history, agent):
    """Its latest read of each store, and its receives, since it last forgot."""
    since = {"agent": agent, "after": latest(history, "forget", agent=agent)}
    reads = [clock for store in STORES for clock in clocks(history, "read", target=store, **since)[-1:]]
    return reads + clocks(history, "receive", **since)


def open_reads(history, agent):
    """Those in its context, less the reads of stores that it has committed to since."""
    reads = (clock for clock in context(history, agent) if history[clock].kind == "read")
    return [
        read for read in reads if latest(history, "commit", agent=agent, target=history[read].target) < read
    ]


def is_stale(history, agent):
    return any(
        history[write].value != history[read].value
        for read in open_reads(history, agent)
        for write in clocks(history, "commit", target=history[read].target, after=read)
    )


def predecessors(history, agent):
    """The writes that its context came from, directly or not."""
    found = set()
    for cause in {history[clock].cause for clock in context(history, agent)} - {None}:
        found |= predecessors(history[:cause], history[cause].agent)
        found |= {cause} if history[cause].kind == "commit" else set()
    return found


def queue(history, channel):
    return clocks(history, "send", target=channel)[len(clocks(history, "receive", target=channel)) :]


# Tools


def is_listed(history, tool):
    return latest(history, "remove_tool", target=tool) <= latest(history, "change_tool", target=tool)


def is_pinned(history, agent, tool):
    since = latest(history, "choose_tool", agent=agent, target=tool)
    pins = clocks(history, "pin_tool", agent=agent, target=tool, after=since)
    return any(is_listed(history[:pin], tool) for pin in pins)


def is_phantom(history, agent, tool):
    changes = "change_tool", "remove_tool"
    chosen = latest(history, "choose_tool", "pin_tool", *changes, agent=agent, target=tool)
    return latest(history, *changes, target=tool) > chosen and not is_pinned(history, agent, tool)


def is_there(history, agent, tool):
    return is_listed(history, tool) or is_pinned(history, agent, tool)


def pending(history, agent):
    completed = {history[clock].cause for clock in clocks(history, "complete")}
    return [start for start in clocks(history, "start", agent=agent) if start not in completed]


def completed_keys(history, tool):
    return [history[clock].value for clock in clocks(history, "complete", target=tool)]


def is_repeat(history, start):
    earlier = clocks(history[:start], "start", target=history[start].target)
    return any(history[clock].value == history[start].value for clock in earlier)


def acts(history, start, effects):
    effect = effects[history[start].target]
    return effect != "none" and not (effect == "idempotent" and is_repeat(history, start))


def hazards(history, effects):
    """Those that the last event brings about. `effects` has each tool's kind of effect."""
    now, event = len(history) - 1, history[-1]
    before, agent = history[:now], event.agent
    real = [start for start in clocks(history, "start") if acts(history, start, effects)]
    rested_on = (write for start in real for write in predecessors(history[:start], history[start].agent))
    found = {
        "stale-generation": (event.kind == "commit" or now in real) and is_stale(before, agent),
        "causal-cascade": event.kind in ("start", "retract")
        and any(fate(history, write) == "retract" for write in rested_on),
        "effect-reordering": event.kind == "complete"
        and event.cause in real
        and any(start in real and start < event.cause for start in pending(history, agent)),
        "phantom-tool": event.kind == "use" and is_phantom(before, agent, event.target),
        "duplicate-effect": event.kind == "start"
        and effects[event.target] == "at-most-once"
        and is_repeat(history, now),
    }
    return {code for code, holds in found.items() if holds}
