"""What each act on a path through a step came to: its argument, its answer, and its effect."""

from collections.abc import Iterator
from dataclasses import dataclass

from interlock.core import Code
from interlock.pluscal.expressions import Literal
from interlock.protocol import steps
from interlock.protocol.acts import Act
from interlock.semantics.layout import Layout, View
from interlock.semantics.moves import Attempt, Fault
from interlock.semantics.records import field, members
from interlock.semantics.values import Value, truth
from interlock.topology import Effect, Tool


@dataclass(frozen=True, slots=True)
class Deed:
    action: steps.Action
    value: Value | None = None
    """What is read or committed, or the key of an effect. None also if only TLC can evaluate it."""
    result: Value | None = None
    """What the agent is told in its `ok` or `result`."""
    takes_effect: bool = False
    """For a tool: the effect takes place in this step, whatever the agent is told."""


def deeds(layout: Layout, attempt: Attempt, before: View) -> Iterator[Deed]:
    """In the order of the step. If the attempt is a fault or is blocked, the last may be unfinished."""
    given = dict(attempt.given)
    for action in (node for node in attempt.path if isinstance(node, steps.Action)):
        if action.act is Act.READ and action.target:
            yield Deed(action, field(before[layout.of(action.target)], "value"))
        else:
            value = given.get(action)
            yield Deed(
                action, value, _result(attempt, action), _takes_effect(layout, attempt, before, action)
            )


def _result(attempt: Attempt, action: steps.Action) -> Value | None:
    for node in action.body.intersection(attempt.path):
        match node:
            case steps.Write(targets=(target,), values=(Literal(value=value),)) if target is action.output:
                return truth(value) if isinstance(value, bool) else value
    return None


def _takes_effect(layout: Layout, attempt: Attempt, before: View, action: steps.Action) -> bool:
    if action.act not in (Act.CALL_TOOL, Act.ISSUE) or not isinstance(tool := action.target, Tool):
        return False
    if isinstance(attempt, Fault) and attempt.path[-1] in action.body:
        return attempt.code not in (Code.PHANTOM_TOOL, Code.EVALUATION)
    if (slot := layout.of(tool)) not in attempt.written:
        return False
    if tool.effect is Effect.IDEMPOTENT:
        return members(attempt.written[slot], "ran") != members(before[slot], "ran")
    # The record cannot tell, since a repeat may leave it as it was. An issue's first branch runs at once.
    choices = (node for node in action.body if isinstance(node, steps.Choice))
    return action.act is Act.CALL_TOOL or next(choices).options[0] in attempt.path
