"""What the process exits with."""

from collections.abc import Collection
from enum import IntEnum

from interlock.core import Result, Severity, Verdict


class ExitStatus(IntEnum):
    SUCCESS = 0
    VIOLATED = 1
    INVALID = 2
    INCONCLUSIVE = 3
    INTERRUPTED = 130


def exit_status(results: Collection[Result], *, strict: bool) -> ExitStatus:
    verdicts = {result.verdict for result in results}
    warned = any(finding.severity is Severity.WARNING for result in results for finding in result.findings)
    if Verdict.INVALID in verdicts:
        return ExitStatus.INVALID
    if Verdict.VIOLATED in verdicts or (strict and warned):
        return ExitStatus.VIOLATED
    return ExitStatus.INCONCLUSIVE if Verdict.INCONCLUSIVE in verdicts else ExitStatus.SUCCESS
