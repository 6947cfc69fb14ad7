"""The monitor's core. It has no clock and does no I/O: its records are a function of its inputs."""

from collections.abc import Mapping
from typing import Any

from interlock.core import Finding
from interlock.protocol import Protocol
from interlock.runtime.monitor.calls import Call, Outcome, Reply
from interlock.runtime.operations import Mode
from interlock.runtime.recording import Record


class Referee:
    """Of the `settings` it reads `tools`, the names that have a function, and `initial`."""

    def __init__(
        self, protocol: Protocol, mode: Mode | str = Mode.ORDER, settings: Mapping[str, Any] | None = None
    ) -> None:
        self.protocol, self.mode, self.settings = protocol, Mode(mode), dict(settings or {})
        self.tools = frozenset[str](self.settings.get("tools", ()))
        self.findings: list[Finding] = []
        self.outcome: Outcome | None = None
        self.answers: list[tuple[str, Reply]] = []
        """The calls that the last input ended: whose, and with what reply."""

    def apply(self, call: Call) -> list[Record]:
        """The input's own record, then those that it causes."""
        raise NotImplementedError

    def interruptions(self) -> list[Call]:
        """The inputs that close each wait and each running tool, for a run whose process has died."""
        raise NotImplementedError

    def is_waiting(self, agent: str) -> bool:
        raise NotImplementedError

    def is_active(self, agent: str) -> bool:
        raise NotImplementedError
