"""How a caller watches and stops long work."""

from collections.abc import Callable
from dataclasses import dataclass


class CancelledError(Exception):
    """The caller no longer wants the result. Everything that the work started is gone."""


@dataclass(frozen=True, slots=True)
class Progress:
    engine: str
    activity: str
    """Such as `translating` or `checking`."""
    states: int = 0


@dataclass(frozen=True, slots=True)
class Control:
    """Both callbacks are called on whichever thread does the work."""

    cancelled: Callable[[], bool] = lambda: False
    report: Callable[[Progress], None] = lambda _: None

    def raise_if_cancelled(self) -> None:
        if self.cancelled():
            raise CancelledError
