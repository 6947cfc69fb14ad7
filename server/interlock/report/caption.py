"""What is said above a trace."""

from dataclasses import dataclass
from enum import StrEnum

from interlock.core import Finding, Severity, Span
from interlock.report.prose import other_waits


class Tone(StrEnum):
    FAULT = "fault"
    WARNING = "warning"
    SUCCESS = "success"
    OPEN = "open"
    """The run is not over, so whoever waits may yet go on."""


@dataclass(frozen=True, slots=True)
class Caption:
    tone: Tone
    label: str
    """A word or two, such as a finding's code."""
    message: str
    detail: str = ""
    span: Span | None = None
    """The place that `detail` speaks of."""


def caption_of(finding: Finding) -> Caption:
    tone = Tone.FAULT if finding.severity is Severity.ERROR else Tone.WARNING
    if finding.trace and finding.trace.waits != other_waits(finding):
        # The detail only repeats a wait, and the picture has them all.
        return Caption(tone, finding.code, finding.message)
    return Caption(tone, finding.code, finding.message, finding.detail, finding.span)
