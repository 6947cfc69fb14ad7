"""Results in forms that people and other tools read."""

from interlock.report.caption import Caption, Tone, caption_of
from interlock.report.failure import describe_failure, failed
from interlock.report.json_report import as_json, engine_json
from interlock.report.prose import (
    fault_tag,
    full_message,
    numbered,
    other_places,
    other_waits,
    progress_line,
    summary,
)
from interlock.report.sarif import as_sarif
from interlock.report.trace_json import place_json, sources_of, trace_json

__all__ = [
    "Caption",
    "Tone",
    "as_json",
    "as_sarif",
    "caption_of",
    "describe_failure",
    "engine_json",
    "failed",
    "fault_tag",
    "full_message",
    "numbered",
    "other_places",
    "other_waits",
    "place_json",
    "progress_line",
    "sources_of",
    "summary",
    "trace_json",
]
