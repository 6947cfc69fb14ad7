"""The engine that searches the states itself, skipping schedules that cannot matter.

`docs/explorer.md` says why each reduction is sound. Read it before changing a rule.
"""

from interlock.explorer.engine import explore
from interlock.explorer.survey import Survey, survey

__all__ = ["Survey", "explore", "survey"]
