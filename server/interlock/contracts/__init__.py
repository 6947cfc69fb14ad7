"""Rules about what agents do, in CEL. A step is plain data here: nothing knows PlusCal or the monitor."""

from interlock.contracts.actions import CALL, QUESTION, STEP, Action, Impact
from interlock.contracts.complaints import ExpressionError
from interlock.contracts.expressions import UNKNOWN, Expression, Variable
from interlock.contracts.judge import Judge
from interlock.contracts.sources import Sources
from interlock.contracts.validation import expression_findings
from interlock.contracts.verdicts import FAILURES, Close, Judgement, Standing, Tally, summary_of

__all__ = [
    "CALL",
    "FAILURES",
    "QUESTION",
    "STEP",
    "UNKNOWN",
    "Action",
    "Close",
    "Expression",
    "ExpressionError",
    "Impact",
    "Judge",
    "Judgement",
    "Sources",
    "Standing",
    "Tally",
    "Variable",
    "expression_findings",
    "summary_of",
]
