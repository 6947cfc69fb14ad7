"""Interlock finds the schedules on which teams of LLM agents deadlock or race.

The public interface is the command line, the language server and the MCP server. Of this package,
only `__version__` is public.
"""

__version__ = "0.1.0"
