"""Writes `Protocol.tla` and the cfg from the topology, and keeps them in step with it."""

from interlock.protocol.scaffold.starter import starter
from interlock.protocol.scaffold.update import scaffold, scaffold_edits

__all__ = ["scaffold", "scaffold_edits", "starter"]
