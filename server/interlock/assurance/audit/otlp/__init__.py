"""OpenTelemetry GenAI spans, in OTLP JSON, as runs: one for each trace."""

from interlock.assurance.audit.otlp.run import TracedRun, traced_runs

__all__ = ["TracedRun", "traced_runs"]
