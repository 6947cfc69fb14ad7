"""A trace as the trace view reads it. `view/types.d.ts` describes the fields."""

from dataclasses import asdict
from typing import Any

from interlock.core import EntryKind, EventKind, Source, Span, Step, Trace
from interlock.report.caption import Caption
from interlock.report.pairing import holds, messages
from interlock.report.records import Records
from interlock.report.reliance import reliances

VERSION = 1


def trace_json(trace: Trace, caption: Caption, *, of_workflow: bool = False) -> dict[str, Any]:
    records = Records(trace)
    return {
        "version": VERSION,
        "caption": {
            "tone": caption.tone.value,
            "label": str(caption.label),
            "message": caption.message,
            "detail": caption.detail,
            "at": place_json(caption.span),
        },
        "agents": [{"name": agent, "at": place_json(trace.starts.get(agent))} for agent in trace.agents],
        "entries": [
            {"name": name, "kind": trace.kinds.get(name, EntryKind.VARIABLE).value, "initial": value}
            for name, value in trace.initial.items()
        ],
        "steps": [_step_json(step) for step in trace.steps],
        "messages": [asdict(message) for message in messages(trace)],
        "holds": [asdict(hold) for hold in holds(trace)],
        "accesses": [asdict(access) for access in records.accesses],
        "pending": [asdict(effect) for effect in records.pending],
        "reliances": [
            asdict(each.claim) | {"start": each.start, "end": each.end} for each in reliances(trace)
        ],
        "waits": [
            {"agent": wait.agent, "text": wait.text, "on": list(wait.on), "at": place_json(wait.span)}
            for wait in trace.waits
        ],
        "cycle": list(trace.cycle),
        "fatal": trace.fatal,
        "loop": trace.loop,
        "skipped": trace.skipped,
        "of_workflow": of_workflow,
    }


def sources_of(trace: Trace, caption: Caption) -> list[Source]:
    """The texts that it points into."""
    places = (caption.span, *trace.starts.values(), *(each.span for each in trace.steps + trace.waits))
    return list({span.source.name: span.source for span in places if span}.values())


def place_json(span: Span | None) -> dict[str, Any] | None:
    return {"file": span.source.name, "line": span.line} if span else None


def _step_json(step: Step) -> dict[str, Any]:
    return {
        "agent": step.agent,
        "text": step.text,
        "at": place_json(step.span),
        "next": place_json(step.then),
        "finishes": step.finishes,
        "gives_up": any(event.kind is EventKind.GIVE_UP for event in step.events),
        "fault": step.fault and asdict(step.fault),
        "mark": step.mark,
        "changes": list(map(list, step.changes.items())),
    }
