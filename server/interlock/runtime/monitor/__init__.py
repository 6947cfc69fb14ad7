"""Holds running agents to a protocol. docs/runtime.md says what is guaranteed.

Each folder imports only from those after it: `live`, `referee`, `gate`, `state`, `order`.
"""

from interlock.runtime.monitor.calls import Call, Ending, Happening, Reply, RunResult, ToolOutcome
from interlock.runtime.monitor.live.approvals import Approvers, Question
from interlock.runtime.monitor.live.session import DEFAULT_TIMEOUT, Life, Session
from interlock.runtime.monitor.live.tools import NoEffectError, Tools
from interlock.runtime.monitor.referee.referee import Referee

__all__ = [
    "DEFAULT_TIMEOUT",
    "Approvers",
    "Call",
    "Ending",
    "Happening",
    "Life",
    "NoEffectError",
    "Question",
    "Referee",
    "Reply",
    "RunResult",
    "Session",
    "ToolOutcome",
    "Tools",
]
