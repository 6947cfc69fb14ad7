"""The one gate for every patch, whoever proposed it."""

from interlock.repair.gate.gate import Gate, Judgement, Stage

__all__ = ["Gate", "Judgement", "Stage"]
