"""The TLC engine."""
