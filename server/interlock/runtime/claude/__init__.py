"""Agents that Claude drives. Importing this loads the SDK."""

from interlock.runtime.claude.team import Team
from interlock.runtime.claude.toolbox import Toolbox, load_toolbox, tool_ids

__all__ = ["Team", "Toolbox", "load_toolbox", "tool_ids"]
