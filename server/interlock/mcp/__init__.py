"""The MCP adapters: Interlock's commands for coding agents, and in `team` the monitor for running ones."""
