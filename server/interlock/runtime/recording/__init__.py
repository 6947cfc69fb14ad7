"""A run as a file: its format, its writer and its reader. The monitor builds on these, never the reverse."""

from interlock.runtime.recording.format import (
    END,
    RUNNING,
    WAITING,
    Alarm,
    Claim,
    Decision,
    Fault,
    Header,
    Place,
    Record,
    Ruling,
    Site,
    Stuck,
    as_recorded,
    faults_in,
)
from interlock.runtime.recording.reader import Reader
from interlock.runtime.recording.writer import Writer, write_whole

__all__ = [
    "END",
    "RUNNING",
    "WAITING",
    "Alarm",
    "Claim",
    "Decision",
    "Fault",
    "Header",
    "Place",
    "Reader",
    "Record",
    "Ruling",
    "Site",
    "Stuck",
    "Writer",
    "as_recorded",
    "faults_in",
    "write_whole",
]
