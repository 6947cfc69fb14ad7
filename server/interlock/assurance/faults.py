"""What became of each fault of a recorded run. docs/stress-live.md defines the three words."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from interlock.protocol.acts import Act
from interlock.runtime.monitor import Happening, ToolOutcome
from interlock.runtime.recording import RUNNING, WAITING, Decision, Fault, Header, Record
from interlock.topology.live_faults import Boundary, LiveKind

_TOLD = (LiveKind.TIMEOUT, LiveKind.ERROR)

_Reach = Mapping[str, int]
"""By agent: its faults up to this step have come so far."""


@dataclass(frozen=True, slots=True)
class Fate:
    kind: str
    target: str
    agent: str
    """Empty for a fault in the task, which all agents get."""
    step: int
    """0 for a fault in the task."""
    injected: Fault | None
    """None if a tool timed out or failed by itself."""
    detected: bool
    mitigated: bool
    contained: bool


@dataclass(slots=True)
class _Case:
    kind: str
    target: str
    agent: str
    step: int
    injected: Fault | None
    was_retried: bool = False
    has_recovered: bool = False


@dataclass(slots=True)
class _Attempt:
    """An agent's latest request, and the faults that it and the same requests just before it have met."""

    request: tuple[str, Any]
    step: int
    cases: list[_Case]


class Aftermath:
    """Show it every record of a run, in order. Its time is linear in their number."""

    def __init__(self, header: Header) -> None:
        in_task = (fault for fault in header.faults if fault.boundary == Boundary.TASK)
        self._cases = [_Case(fault.kind, fault.boundary, "", 0, fault) for fault in in_task]
        self._attempts: dict[str, _Attempt] = {}
        self._running: dict[int, tuple[Record, _Attempt]] = {}
        self._reach: dict[str, _Reach] = {}
        self._carried: dict[int, _Reach] = {}
        """By the step of a send or a commit."""
        self._stopped: _Reach = {}

    def see(self, record: Record) -> None:
        if record.status == WAITING or record.repeats:
            return
        if record.decision is Decision.REJECTED:
            if record.result.get("error") != "stopped":
                self._stop(record.agent)
            return
        if record.operation == Happening.TOOL_REPLY:
            self._tool_replied(record)
        elif record.status == RUNNING:
            self._running[record.step] = record, self._attempt(record)
        elif record.operation in (Act.READ, "get_content"):
            self._answered(self._attempt(record), is_ok=record.status == "ok")
        if self._cases:
            self._spread(record)

    def fates(self, *, contained: bool) -> list[Fate]:
        """`contained` says that the run finished, and that nothing in it was violated."""
        fates = []
        for case in self._cases:
            was_stopped = self._stopped.get(case.agent, -1) >= case.step
            detected = case.kind in _TOLD or case.was_retried or was_stopped
            mitigated = case.has_recovered or was_stopped
            about = case.kind, case.target, case.agent, case.step, case.injected
            fates.append(Fate(*about, detected, mitigated, contained))
        return fates

    def _attempt(self, record: Record) -> _Attempt:
        request, last = (record.operation, record.arguments), self._attempts.get(record.agent)
        cases = last.cases if last and last.request == request else []
        if cases:
            cases[-1].was_retried = True
        attempt = self._attempts[record.agent] = _Attempt(request, record.step, cases)
        if fault := record.fault:
            self._open(
                attempt, _Case(fault.kind, fault.target or fault.boundary, record.agent, record.step, fault)
            )
        return attempt

    def _tool_replied(self, record: Record) -> None:
        step, outcome = record.arguments.get("step"), record.arguments.get("outcome")
        if not isinstance(step, int) or step not in self._running:
            return
        start, attempt = self._running.pop(step)
        if outcome != ToolOutcome.OK and not start.fault:
            kind = LiveKind.ERROR if outcome == ToolOutcome.FAILED else LiveKind.TIMEOUT
            self._open(attempt, _Case(kind.value, str(start.result.get("tool")), start.agent, step, None))
        self._answered(attempt, is_ok=outcome == ToolOutcome.OK)

    def _open(self, attempt: _Attempt, case: _Case) -> None:
        self._cases.append(case)
        attempt.cases.append(case)
        self._reach[case.agent] = _joined(self._reach.get(case.agent, {}), {case.agent: case.step})

    @staticmethod
    def _answered(attempt: _Attempt, *, is_ok: bool) -> None:
        if is_ok and attempt.cases and attempt.cases[-1].step < attempt.step:
            for case in attempt.cases:
                case.has_recovered = True
            attempt.cases.clear()

    def _spread(self, record: Record) -> None:
        reach = self._reach.get(record.agent, {})
        if record.status == "received" or record.operation == Act.READ:
            for link in record.links:
                reach = self._reach[record.agent] = _joined(reach, self._carried.get(link, {}))
        elif reach and (record.status == "sent" or record.operation == Act.COMMIT):
            self._carried[record.step] = reach
        if record.refusal:
            self._stop(record.agent)

    def _stop(self, agent: str) -> None:
        self._stopped = _joined(self._stopped, {"": 0, **self._reach.get(agent, {})})


def _joined(one: _Reach, other: _Reach) -> _Reach:
    later = {agent: step for agent, step in other.items() if step > one.get(agent, -1)}
    return {**one, **later} if later else one
