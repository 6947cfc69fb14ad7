"""Reads a call's arguments, and holds them to the topology."""

from collections.abc import Iterator
from dataclasses import dataclass

from interlock.core import listed
from interlock.protocol import Protocol
from interlock.protocol.acts import Act, Target
from interlock.protocol.standard import Op, noun_of
from interlock.runtime.monitor.calls import Call, RejectionError
from interlock.runtime.monitor.order.signs import CHOOSE, SEND, TAKE_STEP, Wish
from interlock.runtime.monitor.state.payloads import Payloads
from interlock.runtime.monitor.values import from_json
from interlock.runtime.operations import OPERATIONS, operation_of
from interlock.semantics import Value
from interlock.semantics.values import kind
from interlock.topology import Channel, Resource, ResourceKind, Store

_MOST_NAMED = 12


@dataclass(frozen=True, slots=True)
class Request:
    call: Call
    wish: Wish
    targets: tuple[Target, ...] = ()
    ids: tuple[str, ...] = ()
    """As the agent gave them."""
    violation: str = ""
    """How it leaves the topology, if it does."""

    @property
    def agent(self) -> str:
        return self.call.agent

    @property
    def name(self) -> str:
        return self.call.operation

    def macro(self, target: Target | None) -> Op | Act:
        """What happens if it gets its way."""
        macros = OPERATIONS[self.name].macros
        macro = next(each for each in macros if not macros[1:] or (target and each.noun == noun_of(target)))
        return macro.attempts or macro if isinstance(macro, Act) else macro


def violation(message: str) -> RejectionError:
    return RejectionError("protocol_violation", f"Protocol violation: {message}")


def clipped(text: str) -> str:
    return text if len(text) <= 80 else f"{text[:77]}..."


def misuse_of_ref(request: Request, payloads: Payloads) -> str:
    ref, label = request.call.arguments.get("ref"), request.call.arguments.get("label")
    if request.name == SEND and isinstance(channel := request.targets[0], Channel):
        if ref is None and label in channel.content_labels:
            return f"{label} on {channel.id} carries content: call post_content, and send its ref"
        if ref is not None and label not in channel.content_labels:
            return f"{clipped(str(label))} on {channel.id} carries no content, so it takes no ref"
    if ref is not None and not payloads.origin(request.agent, ref):
        return f"{request.agent} has no ref {clipped(ref)}"
    return ""


class RequestReader:
    def __init__(self, protocol: Protocol) -> None:
        self._protocol = protocol
        self._known: dict[str, dict[str, Target]] = {
            name: {target.id: target for macro in each.macros for target in macro.targets(protocol.topology)}
            for name, each in OPERATIONS.items()
        }

    def read(self, call: Call) -> Request:
        """Raises `RejectionError` for a call that could not be carried out in any mode."""
        operation, arguments = OPERATIONS[call.operation], call.arguments
        if call.operation in (CHOOSE, TAKE_STEP):
            wish = Wish(call.operation, (arguments["step"],), arguments.get("option"))
            return Request(call, wish, violation=self._unknown_step(call))
        if not operation.macros:
            return Request(call, Wish(call.operation))
        macro, known = operation.macros[0], self._known[call.operation]
        name = operation_of(macro).name
        if not macro.noun:
            assert isinstance(macro, Act)
            if not known:
                raise violation(f"{name} needs a {macro.needs}, and the topology has none")
            return Request(call, Wish(name))
        given = arguments[operation.parameters[0].name]
        ids = tuple(dict.fromkeys(given)) if isinstance(given, list) else (given,)
        targets = tuple(known.get(each) or self._stray(call, macro, each) for each in ids)
        wish = Wish(name, tuple(target.id for target in targets), _value(call, targets[0]))
        breaches = (each for pair in zip(ids, targets, strict=True) for each in self._breaches(call, *pair))
        return Request(call, wish, targets, ids, next(breaches, ""))

    def _stray(self, call: Call, macro: Op | Act, id: str) -> Channel | Resource:
        """What `observe` makes up for an undeclared id. A store or tool cannot be made up."""
        topology, agents = self._protocol.topology, self._protocol.agents
        name, span = f"{id} (an undeclared {macro.noun})", topology.source.span()
        if macro.noun == "lock":
            return Resource(name, span, ResourceKind.LOCK)
        if macro.noun == "channel" and (topology.channels or not topology.has_retractions):
            return Channel(name, span, agents, agents, ())
        raise violation(self._undeclared(call, id))

    def _undeclared(self, call: Call, id: str) -> str:
        macros = OPERATIONS[call.operation].macros
        nouns = listed((each.needs if isinstance(each, Act) else each.noun for each in macros), "or")
        known = [*self._known[call.operation]]
        return f"there is no {nouns} {clipped(id)}" + f", only {listed(known)}" * (
            0 < len(known) <= _MOST_NAMED
        )

    def _breaches(self, call: Call, id: str, target: Target) -> Iterator[str]:
        if id not in self._known[call.operation]:
            yield self._undeclared(call, id)
        elif isinstance(target, Channel):
            sends = call.operation == SEND
            if call.agent not in (target.senders if sends else target.receivers):
                yield f"{call.agent} is not a {'sender' if sends else 'receiver'} of {id}"
            if sends and (label := call.arguments["label"]) not in target.labels:
                yield f"{clipped(label)} is not a label of {id}, which carries {listed(target.labels)}"

    def _unknown_step(self, call: Call) -> str:
        label = call.arguments["step"]
        return f"{call.agent} has no step {clipped(label)}" * (
            label not in self._protocol.role_of[call.agent].steps
        )


def _value(call: Call, target: Target) -> Value | None:
    name = next((each for each in ("label", "value", "key") if call.arguments.get(each) is not None), None)
    if name is None:
        return None
    try:
        value = from_json(call.arguments[name])
    except ValueError as error:
        raise RejectionError("bad_call", f"the {name} cannot be used: {error}") from None
    if isinstance(target, Store):
        initial = target.initial
        held = kind(from_json(list(initial) if isinstance(initial, tuple) else initial))
        if kind(value) != held:
            raise RejectionError("bad_call", f"{target.id} holds {held}, and the value is {kind(value)}")
    return value
