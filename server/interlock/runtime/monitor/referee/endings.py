"""Sees when a run is over, and says what it came to."""

from collections.abc import Iterable

from interlock.core import Finding, Severity
from interlock.runtime.monitor.calls import Call, Ending, RejectionError, RunResult
from interlock.runtime.monitor.referee.open_calls import OpenCalls
from interlock.runtime.monitor.state import findings
from interlock.runtime.monitor.state.journal import Answer
from interlock.runtime.monitor.state.world import World
from interlock.runtime.recording import END, Decision


class Endings:
    def __init__(self, world: World, open_calls: OpenCalls) -> None:
        self._world, self._open = world, open_calls
        self.outcome: RunResult | None = None

    def stop(self, reason: str) -> None:
        self._end(RejectionError("stopped", f"the run was stopped: {reason}"), reason)

    def look_for_one(self) -> None:
        waiting = self._open.waiting
        active = filter(self._open.is_active, self._open.seats)
        if stuck := waiting.deadlocked():
            finding = findings.deadlock(self._world, stuck)
            # The detail of a wait on a condition has the values in it, which are not for every agent.
            is_private = any(wait.reads for wait in stuck.values())
            told = finding.message if is_private else findings.in_one_line(finding)
            self._end(RejectionError("deadlock", told), "the run deadlocked", [finding])
        elif not self._open.running and all(map(waiting.is_resting, active)):
            found = [] if self._world.left else list(findings.at_the_end(self._world, list(waiting)))
            farewell = RejectionError("stopped", "the other agents have finished, and no work is left")
            self._end(farewell, None, found)

    def _end(self, farewell: RejectionError, reason: str | None, found: Iterable[Finding] = ()) -> None:
        """With no `reason`, the run has come to its own end."""
        resting = [] if reason is not None else list(self._open.waiting)
        unfinished = {
            agent: self._world.left.get(agent, reason or "")
            for agent, seat in self._open.seats.items()
            if not seat.is_done and agent not in resting
        }
        accepted, rejected, observed = (
            self._open.tally[each] for each in (Decision.ACCEPTED, Decision.REJECTED, Decision.OBSERVED)
        )
        self._open.close(farewell)
        journal = self._world.journal
        journal.report(*found)
        if journal.contracts:
            journal.contracts.close(is_finished=not unfinished)
        is_violated = any(each.severity is Severity.ERROR for each in journal.findings)
        ending = Ending.VIOLATED if is_violated else Ending.STOPPED if unfinished else Ending.FINISHED
        reply = {"status": ending.value, **({"unfinished": unfinished} if unfinished else {})}
        last = journal.write(Call("", END), Answer(reply), Decision.ACCEPTED, derived=True)
        self.outcome = RunResult(
            ending, tuple(journal.findings), unfinished, accepted, rejected, observed, last.verdicts
        )
