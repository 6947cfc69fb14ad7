"""Patches for a suspect, by rule or by Claude. None is offered before it has been assessed."""

from interlock.workflows.patch.mending import mend, patches_by_rule
from interlock.workflows.patch.results import Mending, Patch, Refused, Remark
from interlock.workflows.patch.trial import Trial

__all__ = ["Mending", "Patch", "Refused", "Remark", "Trial", "mend", "patches_by_rule"]
