"""Holds running agents to a protocol. docs/runtime.md says what is guaranteed."""

from interlock.runtime.monitor.agent import Agent
from interlock.runtime.monitor.api import DEFAULT_TIMEOUT, Monitor
from interlock.runtime.monitor.approvals import Approvers, Question
from interlock.runtime.monitor.calls import Call, Ending, Happening, Outcome, Reply, ToolOutcome
from interlock.runtime.monitor.referee import Referee
from interlock.runtime.monitor.tools import NoEffectError, Tools

__all__ = [
    "DEFAULT_TIMEOUT",
    "Agent",
    "Approvers",
    "Call",
    "Ending",
    "Happening",
    "Monitor",
    "NoEffectError",
    "Outcome",
    "Question",
    "Referee",
    "Reply",
    "ToolOutcome",
    "Tools",
]
