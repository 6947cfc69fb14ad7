"""Tells a recording from spans, and both from any other file."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from interlock.assurance.audit.auditor import Auditor
from interlock.assurance.audit.otlp import traced_runs
from interlock.assurance.audit.recorded import RecordedRun
from interlock.assurance.audit.results import RunAudit
from interlock.assurance.audit.rules import rules_in
from interlock.assurance.audit.runs import Run
from interlock.core import CancelledError, Control, FindingError, Source, Trace
from interlock.protocol import TOPOLOGY_FILE
from interlock.report import Caption, Tone, failed
from interlock.runtime.recording.errors import refusal
from interlock.runtime.recording.format import FORMAT
from interlock.runtime.recording.reader import COMPRESSED, Reader
from interlock.runtime.recording.telling import Narrator
from interlock.topology import Topology

_HEAD = 4096
_NO_RULES = Topology(Source(TOPOLOGY_FILE, "{}"), (), (), (), {})
_OTLP = re.compile(r'\A[\s\[]*\{(\s*"\w+"\s*:\s*"[^"]*"\s*,)*\s*"(resource(Spans|Logs|Metrics)|batches)"')
_AS_OTLP = "export the spans as OTLP JSON, as the Collector's file exporter writes it"
_OTHERS = {
    '"resourceSpans"': ("has other text before its OTLP JSON", "remove that"),
    '"resource_spans"': ("has keys such as resource_spans, where OTLP JSON has resourceSpans", _AS_OTLP),
    '"trace_id"': ("has spans, but not in OTLP JSON", _AS_OTLP),
    '"traceID"': ("has spans, but not in OTLP JSON", _AS_OTLP),
    '"traceId"': ("has spans, but not under resourceSpans as in OTLP JSON", _AS_OTLP),
    "\x0cservice.name\x12": ("is OTLP in its binary form", _AS_OTLP),
}


def audit(path: Path, against: Source | None = None, control: Control | None = None) -> list[RunAudit]:
    """One for each run in the file. `against` is an `ir.json`. Raises only `CancelledError`."""
    control = control or Control()
    try:
        return [Auditor(run).audit(control) for run in _runs_in(path, against, control)]
    except CancelledError:
        raise
    except Exception as error:
        return [RunAudit(path, failed(error, ""))]


def _runs_in(path: Path, against: Source | None, control: Control) -> Iterator[Run]:
    """Raises `FindingError`."""
    topology = rules_in(against) if against else None
    if holds_spans(path):
        yield from traced_runs(path, topology or _NO_RULES, control)
        return
    data, text = _head(path)
    is_for_reader = not data or FORMAT in text or data.startswith(COMPRESSED)  # It has words for those.
    if not is_for_reader and not _has_header(path):
        neither = "is neither a recording nor OTLP JSON", "`interlock run --record FILE` writes a recording"
        raise refusal(path, *next((words for sign, words in _OTHERS.items() if sign in text), neither))
    yield RecordedRun(path, topology)


def told_spans(path: Path, trace_id: str | None) -> tuple[Trace, Caption, list[str]]:
    """The first trace whose id begins so, with what the user should know. Raises `FindingError`."""
    runs = list(traced_runs(path, _NO_RULES, Control()))
    run = next((each for each in runs if each.trace_id.lower().startswith((trace_id or "").lower())), None)
    if run is None:
        raise refusal(path, f"has no trace {trace_id}", "`interlock audit` lists its traces")
    narrator = Narrator(run.stage)
    for record, _ in run:
        narrator.hear(record)
    remarks = [flaw.message for flaw in run.flaws()]
    if runs[1:] and not trace_id:
        remarks.append(f"this is the first of {len(runs):,} traces; --trace-id picks another")
    trace, caption = narrator.told()
    # Spans have no step in which an agent says that it is done.
    last = {step.agent: step for step in trace.steps if caption.tone is Tone.SUCCESS}
    steps = tuple(replace(step, finishes=last.get(step.agent) is step) for step in trace.steps)
    return replace(trace, steps=steps), caption, remarks


def holds_spans(path: Path) -> bool:
    return bool(_OTLP.match(_head(path)[1]))


def _has_header(path: Path) -> bool:
    """A tool that sorts keys moves `format` far into the first line."""
    with suppress(FindingError):
        Reader(path)
        return True
    return False


def _head(path: Path) -> tuple[bytes, str]:
    """Empty if it is no file that can be read."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                data = file.read(_HEAD)
            return data, data.decode(json.detect_encoding(data), "replace")
    return b"", ""
