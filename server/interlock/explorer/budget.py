"""The limits of one search."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from interlock.core import Control, Progress

_REPORT_EVERY = 0.1
_GRACE_SECONDS = 1


class BudgetError(Exception):
    """The message names the limit."""


class Budget:
    def __init__(self, seconds: float, megabytes: int, control: Control) -> None:
        self.seconds, self.megabytes, self.control = seconds, megabytes, control
        self.deadline = time.monotonic() + seconds
        self.next_report = time.monotonic() + _REPORT_EVERY
        self.states = 0
        self.bytes_in_graph = 0
        self._is_lifted = False

    @contextmanager
    def lifted(self) -> Iterator[None]:
        """What was found is worth telling, even past the limits. Optional work must ask `is_overdue`."""
        self._is_lifted = True
        try:
            yield
        finally:
            self._is_lifted = False

    def is_overdue(self) -> bool:
        return time.monotonic() > self.deadline + _GRACE_SECONDS

    def check(self, other_bytes: int) -> None:
        self.control.raise_if_cancelled()
        if self._is_lifted:
            return
        now = time.monotonic()
        if now > self.deadline:
            raise BudgetError(f"its time limit of {self.seconds:g} s")
        if self.bytes_in_graph + other_bytes > self.megabytes * 1_000_000:
            raise BudgetError(f"its memory limit of {self.megabytes} MB")
        if now > self.next_report:
            self.next_report = now + _REPORT_EVERY
            self.control.report(Progress("explorer", "checking", self.states))
