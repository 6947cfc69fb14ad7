"""Tells an agent what the protocol lets it do next, and what it would need to know to decide."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from interlock.core import listed
from interlock.explorer.footprints import members
from interlock.protocol.bookkeeping import PUBLIC_FIELDS
from interlock.runtime.monitor.calls import RejectionError
from interlock.runtime.monitor.gate.requests import Request, clipped
from interlock.runtime.monitor.order.menu import Stop
from interlock.runtime.monitor.order.rulings import Broken, Go, Hold, Judge, Miss, NotReady
from interlock.runtime.monitor.order.signs import CHOOSE, DONE, GIVES_UP, TAKE_STEP, Sign, Wish
from interlock.runtime.monitor.values import as_option, from_json, to_json
from interlock.runtime.operations import as_action
from interlock.semantics import State
from interlock.semantics.records import field
from interlock.topology import Channel

_MOST_NAMED = 8


@dataclass(frozen=True, slots=True)
class Option:
    operation: str
    arguments: dict[str, Any]
    is_ready: bool
    """It would not wait."""
    may_wait: bool
    """It would wait, and not be turned back with `not_ready`."""


def options(judge: Judge, *, optional: bool = False) -> list[Option]:
    """The calls that fit. With `optional`, also a `choose` or `take_step` that the agent could leave out."""
    menu = judge.menu
    signs = [way.sign for way in menu.ways if not way.sign.is_optional]
    stops = [way.stop for way in menu.ends] + [stop for stop in menu.stops if stop.spins and not signs]
    signs += (way.sign for way in menu.ways if way.sign.name == TAKE_STEP and way.stop in stops)
    if optional or menu.is_cut or not signs:
        signs += (way.sign for way in menu.ways if way.sign.is_optional and not way.passed)
        signs += (way.sign for way in menu.ways if way.sign.name == CHOOSE and not way.passed[1:])
    found: dict[Wish, Option] = {}
    for sign in signs:
        if (wish := _wish(sign)) not in found:
            ruling = judge.rule(wish)
            if isinstance(ruling, Miss):
                signs += (each for each in ruling.choices if each not in signs)
                continue
            gives_up = isinstance(ruling, Go) and ruling.sign.outcome == GIVES_UP and sign.name != "try_lock"
            is_ready = isinstance(ruling, Go | Broken) and not gives_up
            found[wish] = Option(sign.name, sign.arguments, is_ready, isinstance(ruling, Hold) or gives_up)
    return list(found.values())


def _wish(sign: Sign) -> Wish:
    _, *value = sign.arguments.values() or [None]
    return Wish(sign.name, (sign.target,), from_json(value[0]) if value else None)


def legal_actions(found: Iterable[Option | Sign]) -> list[dict[str, Any]]:
    calls = ((each.name if isinstance(each, Sign) else each.operation, each.arguments) for each in found)
    return list({repr(call): as_action(*call) for call in calls}.values())


def in_words(found: Iterable[Option | Sign]) -> str:
    """Such as `send_message(drafts, submit) or signal_done()`."""
    calls = ((each.name if isinstance(each, Sign) else each.operation, each.arguments) for each in found)
    texts = list(dict.fromkeys(f"{name}({', '.join(map(str, given.values()))})" for name, given in calls))
    return listed(texts[:_MOST_NAMED] + ["..."] * bool(texts[_MOST_NAMED:]), "or")


def correction(judge: Judge, request: Request, ruling: Miss | NotReady) -> RejectionError:
    """Turns a call back, with those that the agent could make instead."""
    wish, others = request.wish, list[Option | Sign]()
    given = [*filter(None, wish.targets), *([] if wish.value is None else [as_option(wish.value)])]
    call, error = f"{request.name}({clipped(', '.join(given))})", "out_of_order"
    if isinstance(ruling, NotReady):
        error, why = "not_ready", f"{call} would wait, while another branch is enabled"
        others += ruling.others
    elif ruling.choices:
        why = f"{call} needs a choice first"
        others += ruling.choices
    else:
        error = "cannot_terminate" if request.name == DONE else error
        why = f"the protocol does not allow {call} now"
        others += options(judge)
    message = f"{why}; {request.agent} may call {in_words(others)}"
    return RejectionError(error, message, legal_actions=legal_actions(others))


def variables(judge: Judge, stops: list[Stop] | None = None) -> dict[str, Any]:
    """Its own, and the global ones that its process reads, where they are the same at every stop."""
    menu = judge.menu
    ahead = [way.stop for way in menu.ways if not way.sign.is_optional] + [way.stop for way in menu.ends]
    first, *others = stops or ahead or menu.stops
    known = (
        (name, slot)
        for name, slot in _known(judge)
        if all(o.state[slot] == first.state[slot] for o in others)
    )
    return {name: _view(judge, first.state, slot) for name, slot in known}


def _view(judge: Judge, state: State, index: int) -> Any:
    """Of a channel that is not its to read, an agent learns only the length."""
    machine, slot = judge.machine, judge.machine.layout.slots[index]
    if isinstance(channel := slot.target, Channel):
        return [
            to_json(each) if judge.agent in channel.receivers else None
            for each in machine.messages(state, channel)
        ]
    if record := None if slot.agent else machine.protocol.records.get(slot.name):
        return {name: to_json(field(state[index], name)) for name in PUBLIC_FIELDS[type(record)]}
    return to_json(state[index])


def _known(judge: Judge) -> Iterator[tuple[str, int]]:
    machine, agent = judge.machine, judge.agent
    own = machine.protocol.role_of[agent].steps.values()
    nodes = (node for step in own for node in step.nodes if node not in step.bookkeeping)
    read = set(members(judge.touches.of(nodes, agent).reads))
    for name, index in machine.layout.visible[agent].items():
        slot = machine.layout.slots[index]
        if slot.agent or (index in read and not name.startswith("_")):
            yield name, index
