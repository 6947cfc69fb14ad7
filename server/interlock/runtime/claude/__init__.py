"""Agents that Claude drives."""
