"""What an engine hands back: states, not yet words."""

from dataclasses import dataclass

from interlock.core import Code, Finding, Span
from interlock.protocol.model import Invariant
from interlock.semantics.layout import State
from interlock.topology import Channel, Resource


@dataclass(frozen=True, slots=True)
class Counterexample:
    code: Code
    states: tuple[State, ...]
    """From an initial state. A fault within a step, such as an assertion, is in a step from the last one."""
    agent: str | None = None
    """Whose step that is, where the engine knows."""
    span: Span | None = None
    """The statement, expression or bound at fault, where the engine knows."""
    reason: str = ""
    """The engine's words on an expression that has no value."""
    invariant: Invariant | None = None
    target: Channel | Resource | None = None
    """The lock, channel or counter at fault. With it, the states may stop before the run's end."""
    stuck: tuple[str, ...] = ()
    """The agents that can never move again. With them, the states may stop before the others have."""
    doomed_at: int = 0
    """For `cannot-finish`: the first state from which no run ends."""
    loop_at: int = 0
    """For `cannot-finish`: the state from which the rest go once round a loop that has no exit."""


@dataclass(frozen=True, slots=True)
class Outcome:
    states: int = 0
    counterexamples: tuple[Counterexample, ...] = ()
    findings: tuple[Finding, ...] = ()
    """What stopped the engine, if it was not a counterexample."""
    complete: bool = False
    """The engine covered every state within the bound, and none has an error."""
    finishes: bool = False
    """Some run ends within the bound."""
    unchecked: tuple[Code, ...] = ()
    killed: bool = False
    """The engine's process was ended from outside."""
