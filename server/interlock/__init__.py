"""Interlock finds the schedules on which teams of LLM agents deadlock or race.

The public interface is the command line, the language server and the MCP servers. Of this package, only
the names below are public. They load when they are first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from interlock.assurance.stress.regression import assert_contained
    from interlock.runtime.api import (
        Agent,
        Claim,
        Finding,
        InterlockError,
        Monitor,
        NoEffectError,
        Outcome,
        Question,
    )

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


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    home = "assurance.stress.regression" if name == "assert_contained" else "runtime.api"
    return getattr(import_module(f"{__name__}.{home}"), name)
