"""Says in CEL what should be true of each node, and checks a run against it."""

from interlock.workflows.specify.assertion import Assertion, Author, Check, Claim, Kind, Outcome, Violation
from interlock.workflows.specify.checking import checked
from interlock.workflows.specify.claude import proposed
from interlock.workflows.specify.derived import derived
from interlock.workflows.specify.written import written

__all__ = [
    "Assertion",
    "Author",
    "Check",
    "Claim",
    "Kind",
    "Outcome",
    "Violation",
    "checked",
    "derived",
    "proposed",
    "written",
]
