"""What counts as the source of a claim, for a contract and for an audit alike."""

from collections.abc import Mapping
from typing import Any

from interlock.contracts.actions import Action, Impact


class Sources:
    """Give it every step of a run. It keeps a bit for each, up to the last that did not succeed."""

    def __init__(self) -> None:
        self._void = bytearray()

    def see(self, action: Action) -> None:
        if action.impact is not Impact.DONE:
            for step in (action.began, action.failed, action.step):
                byte, bit = divmod(step, 8)
                self._void += bytes(max(0, byte + 1 - len(self._void)))
                self._void[byte] |= 1 << bit

    def unsourced(self, action: Action) -> list[Mapping[str, Any]]:
        made = action.began or action.step
        return [
            claim
            for claim in action.claims
            if not any(self.is_source(source, made) for source in claim.get("sources", ()))
        ]

    def is_source(self, source: int | str, made: int) -> bool:
        """For a claim that was made at that step."""
        if isinstance(source, str):
            return bool(source.strip())
        byte, bit = divmod(source, 8)
        return 0 < source < made and not (byte < len(self._void) and self._void[byte] >> bit & 1)
