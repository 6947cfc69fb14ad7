"""The limits of one search."""

import time

from interlock.core import Control, Progress

_REPORT_EVERY = 0.1


class BudgetError(Exception):
    """The message names the limit."""


class Budget:
    def __init__(self, seconds: float, megabytes: int, control: Control) -> None:
        self.seconds, self.megabytes, self.control = seconds, megabytes, control
        self.deadline = time.monotonic() + seconds
        self.next_report = time.monotonic() + _REPORT_EVERY
        self.states = 0
        self.bytes_used = 0

    def renew(self) -> None:
        self.deadline, self.bytes_used = time.monotonic() + self.seconds, 0

    def check(self) -> None:
        self.control.raise_if_cancelled()
        now = time.monotonic()
        if now > self.deadline:
            raise BudgetError(f"its time limit of {self.seconds:g} s")
        if self.bytes_used > self.megabytes * 1_000_000:
            raise BudgetError(f"its memory limit of {self.megabytes} MB")
        if now > self.next_report:
            self.next_report = now + _REPORT_EVERY
            self.control.report(Progress("explorer", "checking", self.states))
