"""The `stress` field of `--json`. Fields may only be added."""

from dataclasses import asdict
from typing import Any

from interlock.assurance.faults import Fate
from interlock.assurance.stress.results import Failure, Survey
from interlock.assurance.stress.wording import conclusion


def survey_json(survey: Survey) -> dict[str, Any]:
    failures = [_failure(each) for each in survey.failures]
    return {
        "subject": "agents",
        "agents": survey.agents,
        "mode": survey.mode,
        "seed": survey.seed,
        "budget": survey.budget,
        "runs": survey.runs,
        "conclusion": conclusion(survey),
        "cost": failures[0]["cost"] if failures else None,
        "faults": failures[0]["faults"] if failures else [],
        "safe_up_to": survey.safe_up_to,
        "repeatable": survey.is_repeatable,
        "failures": failures,
        "single_faults": [_fate(each) for each in survey.singles],
        "robustness": [row._asdict() for row in survey.robustness],
    }


def _failure(failure: Failure) -> dict[str, Any]:
    return {
        "cost": failure.cost,
        "faults": [_fate(each) for each in failure.fates],
        "breaches": [asdict(each) for each in failure.breaches],
        "recording": failure.recording.as_posix(),
        "recurs": failure.recurs,
    }


def _fate(fate: Fate) -> dict[str, Any]:
    assert fate.injected
    answers = {"detected": fate.detected, "mitigated": fate.mitigated, "contained": fate.contained}
    return asdict(fate.injected) | {"step": fate.step} | answers
