"""Holds running agents to a protocol. docs/runtime.md says what is guaranteed."""

from interlock.runtime.monitor.agent import Agent
from interlock.runtime.monitor.calls import Call, Ending, Happening, Outcome, Reply, ToolOutcome
from interlock.runtime.monitor.live.approvals import Approvers, Question
from interlock.runtime.monitor.live.session import DEFAULT_TIMEOUT, Monitor
from interlock.runtime.monitor.live.tools import NoEffectError, Tools
from interlock.runtime.monitor.referee.referee import Referee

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
