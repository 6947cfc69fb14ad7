"""Stress on running agents: the cheapest faults that make a run go wrong. See docs/stress-live.md."""
