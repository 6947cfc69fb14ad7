"""What `--json` and the editor are told beyond what `check` tells. Fields may only be added."""

from dataclasses import asdict
from typing import Any

from interlock.core import Injection
from interlock.stress.results import Stressed, Trial
from interlock.stress.wording import conclusion


def stress_json(stressed: Stressed) -> dict[str, Any]:
    return {
        "subject": "model",
        "budget": stressed.budget,
        "conclusion": conclusion(stressed),
        "cost": stressed.cost,
        "faults": [asdict(fault) for fault in stressed.faults],
        "safe_up_to": stressed.safe_up_to,
        "single_faults": [_single(fault, trial) for fault, trial in stressed.singles],
    }


def _single(fault: Injection, trial: Trial) -> dict[str, Any]:
    finding = trial.finding
    return asdict(fault) | {
        "outcome": trial.outcome.value,
        "bounded": trial.is_bounded,
        "code": finding and finding.code.value,
        "message": finding and finding.message,
    }
