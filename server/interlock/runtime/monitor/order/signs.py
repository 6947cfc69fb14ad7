"""How a way through a step shows from outside: as the calls that an agent would make along it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from interlock.check.hazards import HAZARDS
from interlock.core import Span
from interlock.protocol import steps
from interlock.protocol.acts import Act
from interlock.protocol.bookkeeping import GONE
from interlock.protocol.model import written_label
from interlock.protocol.standard import Op
from interlock.protocol.steps import Node, StepGraph
from interlock.runtime.monitor.calls import ToolOutcome
from interlock.runtime.monitor.order.stepping import Picks, SteppingMachine, Visible, is_call, is_choice
from interlock.runtime.monitor.order.touches import Touch, Touches
from interlock.runtime.monitor.values import as_option, from_json, to_json
from interlock.runtime.operations import OPERATIONS, operation_of
from interlock.semantics import Attempt, Fault, State, Value
from interlock.semantics.deeds import Deed
from interlock.semantics.records import message_in
from interlock.semantics.values import FALSE, label_of

ACQUIRE, RELEASE, SEND, RECEIVE = "acquire_lock", "release_lock", "send_message", "receive_message"
CHOOSE, TAKE_STEP, DONE = "choose", "take_step", "signal_done"
GIVES_UP = "gives up"

_NAMES = {macro: operation_of(macro).name for macro in (*Op, *Act)}
_TOOL_BRANCHES = (ToolOutcome.OK, ToolOutcome.TIMEOUT, ToolOutcome.NO_EFFECT)
"""In the order of the `either` in `call_tool`."""
_AT_ONCE = 0
"""The branch of `issue` in which the effect does not stay pending."""


@dataclass(frozen=True, slots=True)
class Sign:
    name: str
    """The plainest operation that stands for it."""
    target: str
    """The id of a channel, resource, store or tool, or the label of a step."""
    value: Value | None
    """The message, the value that is committed, the key, or the option."""
    outcome: str
    """What is not up to the agent: a `ToolOutcome` of a tool that may time out, `GONE` or `GIVES_UP`."""
    site: Span = field(compare=False)
    step: StepGraph | None = field(default=None, compare=False)
    touch: Touch = field(default=Touch(), compare=False)

    @property
    def is_optional(self) -> bool:
        return self.name in (CHOOSE, TAKE_STEP)

    @property
    def takes(self) -> bool:
        return self.name in (ACQUIRE, RECEIVE)

    @property
    def arguments(self) -> dict[str, Any]:
        """Of the call that gives it."""
        names = [each.name for each in OPERATIONS[self.name].parameters]
        arguments: dict[str, Any] = dict(zip(names, [self.target], strict=False))
        if self.value is not None and len(names) > 1:
            arguments[names[1]] = to_json((label_of(self.value) or "") if self.name == SEND else self.value)
        return arguments


@dataclass(frozen=True, slots=True)
class Wish:
    """What a call asks for."""

    name: str
    targets: tuple[str, ...] = ("",)
    """In the order of preference."""
    value: Value | None = None
    """A label, value, key or option; None for whichever the protocol has."""
    outcome: str | None = None

    def fits(self, sign: Sign) -> bool:
        if sign.name != self.name or sign.target not in self.targets:
            return False
        if self.outcome is not None and sign.outcome != self.outcome:
            return False
        if self.value is None or sign.value is None:
            return True
        return self.value == (label_of(sign.value) if self.name == SEND else from_json(to_json(sign.value)))


@dataclass(frozen=True, slots=True)
class Run:
    """An attempt, with its signs."""

    attempt: Attempt
    signs: tuple[Sign, ...]
    touch: Touch


def runs_of(machine: SteppingMachine, touches: Touches, state: State, agent: str) -> Iterator[Run]:
    """An issued effect stays pending until its tool replies, so it never completes at once here."""
    for attempt, picks in machine.attempts_with_picks(state, agent):
        step = attempt.step
        deeds = {deed.action: deed for deed in machine.deeds(attempt, state)} if step.actions else {}
        issues = (action for action in deeds if action.act is Act.ISSUE)
        is_hazard = isinstance(attempt, Fault) and attempt.code in HAZARDS
        if not is_hazard and any(_branch(action, picks) == _AT_ONCE for action in issues):
            continue
        signs = [Sign(TAKE_STEP, step.label, None, "", step.span, step)]
        for node in attempt.path:
            if node in picks and is_choice(node, step):
                signs.append(_choice(node, picks[node], step))
            elif isinstance(node, Visible) and node not in step.bookkeeping:
                if isinstance(node, steps.Action):
                    value, outcome = _of_action(deeds[node], picks)
                    touch = touches.of(node.body, agent)
                else:
                    value, outcome = _message(machine, node, attempt), ""
                    touch = touches.of([node], agent)
                signs.append(Sign(*_naming(node), value, outcome, node.site, step, touch))
        yield Run(attempt, tuple(signs), touches.of(attempt.path, agent))


def may_follow(wish: Wish, start: Node, step: StepGraph, machine: SteppingMachine, agent: str) -> bool:
    """Whether a call could be the next one after a node, whatever the guards on the way say."""
    graphs, pending, seen = machine.protocol.role_of[agent].steps, [start], {start}
    for node in pending:
        if isinstance(node, Visible) and is_call(node, step):
            label = written_label(node.argument) if node.argument and wish.name == SEND else None
            if wish.fits(Sign(*_naming(node), str(label.value) if label else None, "", node.site)):
                return True
            continue
        if wish.name == CHOOSE and is_choice(node, step):
            return True
        onward = steps.successors(node)
        if isinstance(node, steps.Jump):
            if node.label not in graphs and wish.name == DONE:
                return True
            if wish.name == TAKE_STEP and node.label in wish.targets:
                return True
            onward = (graphs[node.label].start,) if node.label in graphs else ()
        pending += (each for each in onward if each not in seen)
        seen.update(onward)
    return False


def _naming(node: Visible) -> tuple[str, str]:
    macro = node.op if isinstance(node, steps.Operation) else node.act
    return _NAMES[macro], node.target.id if node.target else ""


def _choice(node: Node, pick: Value, step: StepGraph) -> Sign:
    assert isinstance(node, steps.Choice | steps.Bind)
    option = str(pick + 1) if isinstance(node, steps.Choice) and isinstance(pick, int) else as_option(pick)
    return Sign(CHOOSE, step.label, option, "", node.site, step)


def _branch(action: steps.Action, picks: Picks) -> int | None:
    return next((pick for node, pick in picks.items() if node in action.body and isinstance(pick, int)), None)


def _of_action(deed: Deed, picks: Picks) -> tuple[Value | None, str]:
    act = deed.action.act
    if act is Act.CALL_TOOL and (branch := _branch(deed.action, picks)) is not None:
        return deed.value, _TOOL_BRANCHES[branch].value
    outcome = GIVES_UP if act.attempts and deed.result is FALSE else GONE * (deed.result == GONE)
    return deed.value if deed.action.argument else None, outcome


def _message(machine: SteppingMachine, node: steps.Operation, attempt: Attempt) -> Value | None:
    queue = attempt.written.get(machine.layout.of(node.target))
    if node.op is Op.SEND and isinstance(queue, tuple) and queue:
        return message_in(queue[-1], machine.protocol.topology)
    return None
