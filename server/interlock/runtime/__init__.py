"""Agents running under a protocol."""
