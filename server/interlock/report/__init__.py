"""Results in forms that people and other tools read."""

from interlock.report.failure import describe_failure, failed
from interlock.report.json_report import as_json, engine_json
from interlock.report.prose import full_message, numbered, other_places, other_waits, progress_line, summary
from interlock.report.sarif import as_sarif

__all__ = [
    "as_json",
    "as_sarif",
    "describe_failure",
    "engine_json",
    "failed",
    "full_message",
    "numbered",
    "other_places",
    "other_waits",
    "progress_line",
    "summary",
]
