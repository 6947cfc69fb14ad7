"""What a watcher of the steps reports."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from interlock.assurance.audit.deeds import Deed
from interlock.core import Code, Span

_LONGEST = 80


@dataclass(slots=True)
class Breach:
    code: Code
    step: int
    agent: str
    message: str
    subject: str = ""
    """The tool, store or the like. An agent's breaches of one code and subject are listed once."""
    causes: Iterable[int] = ()
    """The other steps that bear on it. It is read only if the breach is listed."""
    detail: str = ""
    rule: Span | None = None
    contract: str = ""
    failure: Code | None = None
    """Its class, if its code does not tell."""
    is_blocked: bool = False
    stands: bool = False
    """It is a violation although it was blocked, since the fault is the protocol's and not one agent's."""


def breach_at(deed: Deed, code: Code, message: str, subject: str = "", **more: Any) -> Breach:
    """Of a call, which is only an attempt if it was rejected."""
    record = deed.record
    return Breach(code, record.step, record.agent, message, subject, is_blocked=deed.is_rejected, **more)


def quoted(text: str) -> str:
    """The user's text, for a message."""
    return json.dumps(text if len(text) <= _LONGEST else f"{text[: _LONGEST - 3]}...", ensure_ascii=False)


Report = Callable[[Breach], None]


class Watcher:
    """Is shown each step of a run in order, and may spend only constant time on it, on average."""

    def __init__(self, report: Report) -> None:
        self.report = report

    def see(self, deed: Deed) -> None:
        raise NotImplementedError
