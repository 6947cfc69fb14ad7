"""What becomes of a call before its tool runs. docs/policies.md says what the rules mean."""

from interlock.contracts.policies.masking import Masker, revealed
from interlock.contracts.policies.rulebook import Judgement, Rulebook, is_one_to_refuse

__all__ = ["Judgement", "Masker", "Rulebook", "is_one_to_refuse", "revealed"]
