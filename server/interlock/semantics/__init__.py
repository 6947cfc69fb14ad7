"""What a protocol means: its values, moves and faults. It does not know how states are searched."""

from interlock.semantics.errors import ExpressionError, UndefinedError, UnsupportedError
from interlock.semantics.layout import Layout, State
from interlock.semantics.machine import Machine
from interlock.semantics.moves import Attempt, Blocked, Fault, Move
from interlock.semantics.outcome import Counterexample, Outcome
from interlock.semantics.values import Value

__all__ = [
    "Attempt",
    "Blocked",
    "Counterexample",
    "ExpressionError",
    "Fault",
    "Layout",
    "Machine",
    "Move",
    "Outcome",
    "State",
    "UndefinedError",
    "UnsupportedError",
    "Value",
]
