"""What an engine hands back: states, not yet words."""

from dataclasses import dataclass

from interlock.core import Code, Finding, Span
from interlock.protocol.model import Invariant
from interlock.semantics.layout import State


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
    loop: tuple[State, ...] = ()
    """For `cannot-finish`: the way on from the last state into a loop that has no exit, and once round it."""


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
