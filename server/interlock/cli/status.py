"""What the process exits with."""

from enum import IntEnum


class ExitStatus(IntEnum):
    SUCCESS = 0
    VIOLATED = 1
    INVALID = 2
    INCONCLUSIVE = 3
    INTERRUPTED = 130
