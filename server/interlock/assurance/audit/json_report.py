"""Audits as the object of `check --json`, with more fields."""

from collections.abc import Iterable
from dataclasses import asdict

from interlock.assurance.audit.results import RunAudit, Violation
from interlock.report.json_report import VERSION, Json, as_json

_OF_THE_FILE = {"step": None, "agent": None, "class": None, "contract": None, "blocked": None, "times": 1}


def audits_json(audits: Iterable[RunAudit]) -> Json:
    return {"version": VERSION, "results": [_result(run) for run in audits]}


def _result(run: RunAudit) -> Json:
    (result,) = as_json({run.file: run.result})["results"]
    more = [_violation(each) for each in run.violations]
    for index, finding in enumerate(result["findings"]):
        finding |= more[index] if index < len(more) else _OF_THE_FILE
        for step in finding["steps"] if run.trace_id else ():
            step["line"] = None  # Spans have no protocol.
    first = run.first
    result["audit"] = {
        "trace_id": run.trace_id or None,
        "ending": run.ending,
        "first": first and {"code": first.code.value, **_violation(first)},
        "calls": run.steps,
        "violations": {code.value: count for code, count in run.counts.items()},
        "classes": {code.value: count for code, count in run.failures.items()},
        "blocked": run.blocked,
        "contracts": {id: asdict(tally) for id, tally in run.contracts.items()},
        "unchecked": dict(run.blind_spots),
    }
    return dict(result)


def _violation(violation: Violation) -> Json:
    return {
        "step": violation.step,
        "agent": violation.agent or None,
        "class": violation.failure and violation.failure.value,
        "contract": violation.contract or None,
        "blocked": violation.code.value if violation.is_blocked else None,
        "times": violation.times,
    }
