"""The adapter for coding agents: Interlock's commands as MCP tools."""

from interlock.mcp.server import create_server

__all__ = ["create_server"]
