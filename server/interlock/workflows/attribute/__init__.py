"""Follows each sign of harm upstream, to the node at which things first went wrong."""

from interlock.workflows.attribute.evidence import Evidence, Flaw, Suspect

__all__ = ["Evidence", "Flaw", "Suspect"]
