"""Follows each sign of harm upstream, to the node at which things first went wrong."""

from interlock.workflows.attribute.advice import advice_on
from interlock.workflows.attribute.evidence import Evidence, Flaw, Hint, Suspect
from interlock.workflows.attribute.ranking import attributed

__all__ = ["Evidence", "Flaw", "Hint", "Suspect", "advice_on", "attributed"]
