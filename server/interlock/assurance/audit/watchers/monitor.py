"""What the monitor said of a run, where no other watcher finds it from the steps."""

from collections.abc import Callable

from interlock.assurance.audit.breaches import Breach, Report, Watcher, breach_at
from interlock.assurance.audit.deeds import Deed
from interlock.core import Code, Verdict
from interlock.runtime.recording import Alarm, Decision, Record
from interlock.topology import Topology
from interlock.topology.model import ANOMALIES

_CODES = {code.value: code for code in Code}
_FOUND_AFRESH = {*ANOMALIES, Code.CONTRACT_VIOLATED, Code.CONTRACT_ERROR} - {Code.EFFECT_REORDERING}
"""The monitor objects as soon as effects could complete out of order, and steps show only that they did."""
_OFF_PROTOCOL = ("protocol_violation", "out_of_order", "cannot_terminate", "correction_limit")


class MonitorsWord(Watcher):
    """It sees each step last. `is_explained` says whether another watcher has reported on a step."""

    def __init__(self, report: Report, topology: Topology, is_explained: Callable[[int], bool]) -> None:
        super().__init__(report)
        self._is_explained = is_explained
        self._rules = {policy.id: policy.span for policy in topology.policies}
        self._last_input = 0
        self._last_agent = ""
        self._lost: dict[str, int] = {}
        """The agents whose last call met the limit on corrections."""
        self.unknown: set[str] = set()
        """The codes of a later release."""

    def see(self, deed: Deed) -> None:
        record = deed.record
        if not record.derived:
            self._last_input, self._last_agent = record.step, record.agent
        for alarm in record.findings:
            self._alarm(alarm, record)
        if deed.is_rejected:
            self._rejected(deed)
        elif record.decision is Decision.OBSERVED:
            if (deed.tool or deed.is_done) and not (deed.is_sequel or self._is_explained(record.step)):
                message = f"{record.agent} leaves the protocol: {record.reason}"
                self.report(breach_at(deed, Code.OFF_PROTOCOL, message))
        elif record.operation != "legal_actions":
            step = self._lost.pop(record.agent, None)
            if step and record.operation == "leave":
                message = f"{record.agent} is corrected again and again, and leaves with its part undone"
                self.report(
                    Breach(Code.COORDINATION_COLLAPSE, step, record.agent, message, causes=[record.step])
                )

    def _alarm(self, alarm: Alarm, record: Record) -> None:
        if (code := _CODES.get(alarm.code)) is None:
            self.unknown.add(alarm.code)
        elif alarm.waits or code not in (*_FOUND_AFRESH, record.result.get("error")):
            # A deadlock is recorded after the call that brought it about.
            step, agent = (self._last_input, self._last_agent) if alarm.waits else (record.step, record.agent)
            detail = "\n".join(f"{each.agent} {each.text}" for each in alarm.waits) or alarm.detail
            self.report(Breach(code, step, agent, alarm.message, alarm.message, detail=detail))

    def _rejected(self, deed: Deed) -> None:
        record, error = deed.record, str(deed.record.result.get("error"))
        if error == "correction_limit":
            self._lost.setdefault(record.agent, record.step)
        if (code := _CODES.get(error)) and code.verdict is Verdict.VIOLATED:
            alarms = (alarm.message for alarm in record.findings if alarm.code == code)
            self.report(breach_at(deed, code, next(alarms, record.reason), record.operation, stands=True))
        elif self._is_explained(record.step):
            return
        elif record.policy and record.policy.stops:
            rule = self._rules.get(record.policy.rules[-1]) if record.policy.rules else None
            message = f"{record.agent} calls {deed.tool}"
            self.report(breach_at(deed, Code.BLOCKED_ATTEMPT, message, deed.tool, rule=rule))
        elif error in _OFF_PROTOCOL:
            message = f"{record.agent} calls {record.operation}"
            self.report(breach_at(deed, Code.OFF_PROTOCOL, message, record.operation))
