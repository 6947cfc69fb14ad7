"""Rules about what agents do, in CEL. A step is plain data here: nothing knows PlusCal or the monitor."""

from interlock.contracts.actions import CALL, STEP, Action, Impact
from interlock.contracts.complaints import ExpressionError
from interlock.contracts.expressions import Expression, Variable

__all__ = ["CALL", "STEP", "Action", "Expression", "ExpressionError", "Impact", "Variable"]
