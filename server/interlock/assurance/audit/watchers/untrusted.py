"""`untrusted-input`: an agent that has taken in untrusted input starts a guarded tool."""

from collections import defaultdict
from collections.abc import Iterator

from interlock.assurance.audit.breaches import Breach, Report, Watcher, breach_at, quoted
from interlock.assurance.audit.deeds import Deed
from interlock.assurance.audit.rules import entries_of
from interlock.assurance.audit.runs import Run
from interlock.core import Code
from interlock.runtime.recording import RUNNING
from interlock.runtime.taint import Taint


class UntrustedInput(Watcher):
    """Most agents read something untrusted, so a call whose values all have a trusted source is let be."""

    def __init__(self, report: Report, run: Run) -> None:
        super().__init__(report)
        self._guarded = entries_of(run.topology.source, "guarded_tools")
        self._untrusted, self._unrecorded = run.topology.untrusted_tools, run.unrecorded
        self._taint = Taint(self._untrusted)
        self._arrivals: dict[str, tuple[int, ...]] = {}
        """By agent: the step at which the input reached it, and those that that one depends on."""
        self._trusted: set[str] = set()
        self._asked: dict[str, dict[int, set[str]]] = defaultdict(dict)
        """By agent and the start of a trusted tool: what that was given, which its reply may only echo."""
        self.vouched = 0
        """How many calls were let be."""
        self.doubt = 0
        """The first call that cannot be judged, since its arguments are not recorded."""

    def see(self, deed: Deed) -> None:
        record = deed.record
        self._taint.see(record)
        source = self._taint.source(record.agent)
        if source and record.agent not in self._arrivals:
            self._arrivals[record.agent] = *record.links, record.step
        asked = self._asked[record.agent]
        if deed.status == "received" or (record.untrusted and record.operation == "report_progress"):
            asked.clear()  # In spans, a tool may only pass on what an agent or a span inside it brought.
        elif deed.ends in asked and not record.untrusted:
            self._trusted |= set(_values(record.arguments.get("value"))) - asked.pop(deed.ends)
        if not deed.tool:
            return
        given = list(_values(record.arguments.get("arguments")))
        if deed.status == RUNNING and deed.tool not in self._untrusted and not record.untrusted:
            asked[record.step] = set(given)
        if not source:
            self._trusted.update(given)
        elif deed.tool in self._guarded and not (record.policy and record.policy.approved):
            stray = next((each for each in given if each not in self._trusted), None)
            if "args" in self._unrecorded(record.step):
                self.doubt = self.doubt or record.step
            elif given and stray is None:
                self.vouched += not deed.is_rejected
            else:
                self.report(self._breach(deed, source, stray))

    def _breach(self, deed: Deed, source: int, stray: str | None) -> Breach:
        agent, tool = deed.record.agent, deed.tool
        message = f"{agent} calls {tool} after the untrusted input of step {source} has reached it"
        detail = f"no trusted source gave it the value {quoted(stray)}" if stray else ""
        causes = source, *self._arrivals[agent]
        return breach_at(
            deed, Code.UNTRUSTED_INPUT, message, tool, causes=causes, detail=detail, rule=self._guarded[tool]
        )


def _values(held: object) -> Iterator[str]:
    """Its strings, numbers and booleans: as text, since one id may be written either way."""
    pending = [held]
    while pending:
        if isinstance(each := pending.pop(), dict | list):
            pending += reversed(each.values() if isinstance(each, dict) else each)
        elif each is not None:
            yield str(int(each) if isinstance(each, float) and each.is_integer() else each)
