"""What users' own code holds. These classes wrap the monitor, so that nothing private is within reach.

Only the names that `interlock/__init__.py` exports are public, and `tests/test_public_api.py` pins them.
"""

from interlock.runtime.api.agent import Agent
from interlock.runtime.api.errors import InterlockError
from interlock.runtime.api.monitor import Monitor
from interlock.runtime.api.outcome import Finding, Outcome
from interlock.runtime.monitor import NoEffectError, Question
from interlock.runtime.recording import Claim

__all__ = ["Agent", "Claim", "Finding", "InterlockError", "Monitor", "NoEffectError", "Outcome", "Question"]
