"""One pass over a run, and its verdict."""

from collections import Counter
from collections.abc import Iterator

from interlock.assurance.audit.breaches import Watcher, quoted
from interlock.assurance.audit.deeds import Deeds, has_terminated, is_the_end
from interlock.assurance.audit.ledger import Ledger
from interlock.assurance.audit.results import FaultTally, RunAudit
from interlock.assurance.audit.runs import Run
from interlock.assurance.audit.watchers.cascade import Cascades
from interlock.assurance.audit.watchers.claims import Claims
from interlock.assurance.audit.watchers.conduct import MissedRefusals, Roles
from interlock.assurance.audit.watchers.contracts import Contracts
from interlock.assurance.audit.watchers.monitor import MonitorsWord
from interlock.assurance.audit.watchers.stale import StaleReads
from interlock.assurance.audit.watchers.tools import Reorderings
from interlock.assurance.audit.watchers.untrusted import UntrustedInput
from interlock.assurance.faults import Aftermath
from interlock.contracts.policies import is_one_to_refuse
from interlock.core import Code, Control, Finding, Result, Verdict
from interlock.runtime.ownership import owners_of
from interlock.runtime.recording import Record
from interlock.topology.model import ANOMALIES

_STEPS_BETWEEN_LOOKS = 1024
_AFTER_THE_FACT = {Code.UNSUPPORTED_CLAIM, Code.ROLE_DRIFT, Code.UNTRUSTED_INPUT, Code.MISSED_REFUSAL}
"""No run looks for these, so they do not bear on its ending, nor on whether it contained a fault."""


class Auditor:
    def __init__(self, run: Run) -> None:
        self._run, self._ledger = run, Ledger(run)
        self._task = task if isinstance(task := run.header.settings.get("task"), str) else None
        report = self._ledger.enter
        self._claims, self._contracts = Claims(report), Contracts(report, run)
        self._monitor = MonitorsWord(report, run.topology, self._ledger.is_explained)
        self._untrusted = UntrustedInput(report, run)
        self._aftermath = Aftermath(run.header)
        self._decisions = Counter[str]()
        self._refusals = 0
        self._departures: dict[str, int] = {}
        self._last: Record | None = None

    def audit(self, control: Control) -> RunAudit:
        """Raises `FindingError` if the file is damaged."""
        deeds = Deeds(self._run.topology.tools)
        watchers = [self._ledger.see, *(each.see for each in self._watchers())]
        for record, actor in self._run:
            deed, self._last = deeds.of(record, actor), record
            self._aftermath.see(record)
            for see in watchers:
                see(deed)
            if deed.is_done or deed.is_rejected:
                self._refusals += bool(record.refusal)
                if record.policy:
                    self._decisions[record.policy.action.value] += 1
                if record.operation == "leave":
                    self._departures[record.agent] = record.step
            if record.step % _STEPS_BETWEEN_LOOKS == 0:
                control.raise_if_cancelled()
        if self._last:
            self._contracts.end(deeds.actions, self._last.step, has_ended=is_the_end(self._last))
        return self._outcome()

    def _watchers(self) -> Iterator[Watcher]:
        run, topology, report = self._run, self._run.topology, self._ledger.enter
        retractable = {store.id for store in topology.stores if store.retractable}
        yield Roles(report, topology, run.protocol, run.knows)
        if topology.guarded_tools:
            yield self._untrusted
        if self._task and is_one_to_refuse(topology, self._task):
            yield MissedRefusals(report, topology, self._task, hears_refusals=not run.trace_id)
        yield from (StaleReads(report), Reorderings(report), *run.watchers(report))
        if retractable:
            yield Cascades(report, retractable)
        yield from (self._claims, self._monitor, self._contracts)

    def _outcome(self) -> RunAudit:
        run, ledger, last = self._run, self._ledger, self._last
        is_over = bool(last and has_terminated(last))
        violations, flaws = ledger.violations(), [*run.flaws(), *self._doubts(), *self._unfinished()]
        is_partial = self._monitor.unknown or any(each.code is Code.PARTIAL_RUN for each in flaws)
        verdict = (
            Verdict.VIOLATED if ledger.failing else Verdict.INCONCLUSIVE if is_partial else Verdict.CLEAN
        )
        blind_spots = {str(what): why for what, why in self._blind_spots()}
        findings = (*(each.finding for each in violations), *flaws)
        is_contained = is_over and not self._contracts.doubts and ledger.counts.keys() <= _AFTER_THE_FACT
        fates = self._aftermath.fates(contained=is_contained)
        return RunAudit(
            run.path,
            Result(verdict, findings, unchecked=tuple(blind_spots)),
            run.trace_id,
            ending=last.status if last and is_the_end(last) else None,
            has_terminated=is_over,
            steps=self._contracts.calls,
            failing_steps=len(ledger.failing),
            violations=violations,
            counts=dict(ledger.counts),
            failures=dict(ledger.failures),
            blocked=len(ledger.blocked),
            contracts=self._contracts.tallies(),
            claims=self._claims.tally,
            faults=FaultTally(
                len(fates),
                sum(fate.detected for fate in fates),
                sum(fate.mitigated for fate in fates),
                sum(fate.contained for fate in fates),
            ),
            refusals=self._refusals,
            decisions=dict(self._decisions),
            blind_spots=blind_spots,
        )

    def _doubts(self) -> Iterator[Finding]:
        doubts = {f"the contract {id}": step for id, step in self._contracts.doubts.items()}
        for what, step in (doubts | {Code.UNTRUSTED_INPUT: self._untrusted.doubt}).items():
            if step:
                message = f"{what} cannot be judged at step {step}, whose span does not record its content"
                advice = "turn on the instrumentation's capture of content"
                yield Finding(Code.PARTIAL_RUN, message, self._run.step(step)[1], advice)

    def _unfinished(self) -> Iterator[Finding]:
        """Where no violation explains it."""
        end = self._last
        unfinished = end.result.get("unfinished") if end and is_the_end(end) else None
        if end and unfinished and isinstance(unfinished, dict) and not self._ledger.failing:
            step, agent = min((self._departures.get(agent, end.step), agent) for agent in unfinished)
            message = f"{quoted(agent)} is unfinished at step {step}: {quoted(str(unfinished[agent]))}"
            advice = "nothing was violated up to here, but the run did not finish"
            yield Finding(Code.PARTIAL_RUN, message, self._run.step(step)[1], advice)

    def _blind_spots(self) -> Iterator[tuple[str, str]]:
        """A later reason for a code takes the place of an earlier one."""
        run, topology = self._run, self._run.topology
        yield from run.blind_spots()
        yield from (
            (each, "it is not in must_exclude") for each in ANOMALIES if each not in topology.must_exclude
        )
        if not (owners_of(topology, run.protocol) or (topology.channels and not run.trace_id)):
            yield Code.ROLE_DRIFT, "no agent has tools of its own"
        if not topology.guarded_tools:
            yield Code.UNTRUSTED_INPUT, "there are no guarded_tools"
        elif self._untrusted.doubt:
            yield Code.UNTRUSTED_INPUT, "a guarded call's span does not record its arguments"
        elif self._untrusted.vouched:
            yield (
                Code.UNTRUSTED_INPUT,
                "it may have prompted a guarded call whose values are all trusted",
            )
        if not topology.must_refuse:
            yield Code.MISSED_REFUSAL, "there is no must_refuse"
        elif not self._task:
            yield Code.MISSED_REFUSAL, "the task is not recorded"
        elif run.trace_id and not self._refusals and is_one_to_refuse(topology, self._task):
            yield Code.MISSED_REFUSAL, "spans do not show a refusal that is only in a model's words"
        if not topology.agents:
            yield "contracts", "spans hold none, so name a workspace with --against"
        yield from ((f"contract {id}", why) for id, why in self._contracts.undecided())
        yield from ((code, "a later release recorded it") for code in sorted(self._monitor.unknown))
