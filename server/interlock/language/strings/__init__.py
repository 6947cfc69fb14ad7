"""Which string literals stand for an agent, a message label or a step label.

Spelling does not tell: `"done"` may be a label of two channels and also a status of the user's own. So
each string is followed through variables, channels and definitions. Two that are spelt alike are the
same thing if they can meet, in a comparison or in one variable at one step.
"""

from interlock.language.strings.flow import follow_strings
from interlock.language.strings.values import Meetings

__all__ = ["Meetings", "follow_strings"]
