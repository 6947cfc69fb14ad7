"""The monitor under simulated agents: what it costs, and what it prevents."""
