"""Compares Interlock with stock TLC, in one run. `docs/performance.md` gives the method."""
