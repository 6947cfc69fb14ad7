"""Structured edits, and the loop in which a model proposes them and any gate judges them."""

from interlock.patching.edits import EditError, TextEdit, located, numbered
from interlock.patching.experience import Experience
from interlock.patching.loop import ROUNDS, Refusal, until_accepted
from interlock.patching.proposing import Problem, propose_fix

__all__ = [
    "ROUNDS",
    "EditError",
    "Experience",
    "Problem",
    "Refusal",
    "TextEdit",
    "located",
    "numbered",
    "propose_fix",
    "until_accepted",
]
