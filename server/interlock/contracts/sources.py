"""What counts as the source of a claim."""

from collections.abc import Mapping
from typing import Any

from interlock.contracts.actions import Action, Impact


class Sources:
    """Give it every step of a run. It keeps a bit for each, up to the last that did not happen."""

    def __init__(self) -> None:
        self._void = bytearray()

    def see(self, action: Action) -> None:
        if action.impact is Impact.NONE:
            byte, bit = divmod(action.step, 8)
            self._void += bytes(max(0, byte + 1 - len(self._void)))
            self._void[byte] |= 1 << bit

    def unsourced(self, action: Action) -> list[Mapping[str, Any]]:
        made = action.began or action.step
        return [
            claim
            for claim in action.claims
            if not any(self._is_source(source, made) for source in claim.get("sources", ()))
        ]

    def _is_source(self, source: int | str, made: int) -> bool:
        if isinstance(source, str):
            return bool(source.strip())
        byte, bit = divmod(source, 8)
        return 0 < source < made and not (byte < len(self._void) and self._void[byte] >> bit & 1)
