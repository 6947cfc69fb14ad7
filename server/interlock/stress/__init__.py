"""Finds the cheapest faults that break a protocol. `docs/stress.md` defines them, and what "break" means."""

from interlock.stress.json_report import stress_json
from interlock.stress.results import DEFAULT_BUDGET, MAX_BUDGET, Outcome, Stressed, Trial
from interlock.stress.runner import stress
from interlock.stress.wording import conclusion

__all__ = [
    "DEFAULT_BUDGET",
    "MAX_BUDGET",
    "Outcome",
    "Stressed",
    "Trial",
    "conclusion",
    "stress",
    "stress_json",
]
