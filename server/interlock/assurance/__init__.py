"""Audit, metrics and stress of runs."""
