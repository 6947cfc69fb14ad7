"""Repair with no model: general strategies, guided by the counterexample."""

from interlock.repair.search.queue import search

__all__ = ["search"]
