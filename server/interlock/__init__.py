"""Interlock finds the schedules on which teams of LLM agents deadlock or race."""

__version__ = "0.1.0"
