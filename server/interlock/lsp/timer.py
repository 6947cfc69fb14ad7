"""A delayed call on the event loop."""

import asyncio
from collections.abc import Callable


class Timer:
    def __init__(self, seconds: float, action: Callable[[], None]) -> None:
        self._seconds = seconds
        self._action = action
        self._handle: asyncio.TimerHandle | None = None

    @property
    def is_running(self) -> bool:
        return self._handle is not None

    def start(self) -> None:
        """A timer that is running already keeps its time."""
        self._handle = self._handle or asyncio.get_running_loop().call_later(self._seconds, self._ring)

    def cancel(self) -> None:
        if self._handle:
            self._handle.cancel()
            self._handle = None

    def _ring(self) -> None:
        self._handle = None
        self._action()
