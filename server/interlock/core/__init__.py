"""The words that every other package shares."""

from interlock.core.codes import Code, Severity, Verdict
from interlock.core.control import CancelledError, Control, Progress
from interlock.core.edit import Edit, Fix, apply_edits, diff
from interlock.core.finding import Finding, FindingError, Note, unknown_name
from interlock.core.result import EngineReport, Result
from interlock.core.source import MAX_BYTES, MAX_NESTING, Source, Span
from interlock.core.trace import EntryKind, Event, EventKind, FaultKind, Injection, Mark, Step, Trace, Wait
from interlock.core.wording import counted, listed

__all__ = [
    "MAX_BYTES",
    "MAX_NESTING",
    "CancelledError",
    "Code",
    "Control",
    "Edit",
    "EngineReport",
    "EntryKind",
    "Event",
    "EventKind",
    "FaultKind",
    "Finding",
    "FindingError",
    "Fix",
    "Injection",
    "Mark",
    "Note",
    "Progress",
    "Result",
    "Severity",
    "Source",
    "Span",
    "Step",
    "Trace",
    "Verdict",
    "Wait",
    "apply_edits",
    "counted",
    "diff",
    "listed",
    "unknown_name",
]
