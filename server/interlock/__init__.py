"""Interlock finds the schedules on which teams of LLM agents deadlock or race.

The public interface is the command line, the language server and the MCP servers. Of this package, only
the names below are public. They load when they are first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from interlock.assurance.stress.regression import assert_contained
    from interlock.runtime.api.agent import Agent
    from interlock.runtime.api.errors import InterlockError
    from interlock.runtime.api.monitor import Monitor
    from interlock.runtime.api.outcome import Finding, Outcome
    from interlock.runtime.monitor import NoEffectError, Question
    from interlock.runtime.recording import Claim

__all__ = [
    "Agent",
    "Claim",
    "Finding",
    "InterlockError",
    "Monitor",
    "NoEffectError",
    "Outcome",
    "Question",
    "__version__",
    "assert_contained",
]
__version__ = "0.1.0"

_HOMES = {
    "Agent": "runtime.api.agent",
    "Claim": "runtime.recording",
    "Finding": "runtime.api.outcome",
    "InterlockError": "runtime.api.errors",
    "Monitor": "runtime.api.monitor",
    "NoEffectError": "runtime.monitor",
    "Outcome": "runtime.api.outcome",
    "Question": "runtime.monitor",
    "assert_contained": "assurance.stress.regression",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
