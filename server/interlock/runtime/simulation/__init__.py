"""Agents that need no model: they walk the protocol at random, and err as often as they are told to."""

from interlock.runtime.simulation.schedule import Simulation
from interlock.runtime.simulation.walker import Walker

__all__ = ["Simulation", "Walker"]
