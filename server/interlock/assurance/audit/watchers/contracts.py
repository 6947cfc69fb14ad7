"""The contracts, judged afresh: they need not be those that the run had."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from interlock.assurance.audit.breaches import Breach, Report, Watcher
from interlock.assurance.audit.deeds import Deed
from interlock.assurance.audit.results import ContractTally
from interlock.assurance.audit.runs import Run
from interlock.contracts import UNKNOWN, Judge, Judgement, Standing
from interlock.core import Code
from interlock.runtime.recording.actions import Actions
from interlock.topology import ContractKind

_OF_TWO_STEPS = ContractKind.PRECEDED_BY, ContractKind.FOLLOWED_BY
_OF_PROGRESS = ContractKind.FOLLOWED_BY, ContractKind.FINISHES_WITHIN
_UNDECIDED = {
    Standing.PENDING: "the run was cut off before it was decided",
    Standing.UNUSED: "no step matches it",
}


class Contracts(Watcher):
    def __init__(self, report: Report, run: Run) -> None:
        super().__init__(report)
        self._judge, self._unrecorded = Judge(run.topology.contracts), run.unrecorded
        self._failures = Counter[tuple[str, Standing]]()
        self._cut_off: set[str] = set()
        self.doubts: dict[str, int] = {}
        """By contract: the first step at which it needed content that is not recorded."""
        self.calls = 0
        """Those that took place."""

    def see(self, deed: Deed) -> None:
        if not (action := deed.action):
            return
        self.calls += not deed.is_rejected
        if unknown := self._unrecorded(action.step):
            action = replace(action, **dict.fromkeys(unknown, UNKNOWN))
        for each in self._judge.see(action):
            if each.standing is Standing.ERROR and any(name in each.finding().span.text for name in unknown):
                self.doubts.setdefault(each.contract.id, each.step)
            else:
                self._pass_on(each, action.began)

    def end(self, actions: Actions, step: int, *, has_ended: bool) -> None:
        for action in actions.unanswered(step):
            self.calls += 1
            if has_ended:
                for each in self._judge.see(action):
                    self._pass_on(each, action.began)
                continue
            # The tool may yet reply, so it breaks only what its start does.
            for each in self._judge.see(replace(action, status=UNKNOWN, result=UNKNOWN)):
                if each.standing is Standing.ERROR or each.contract.kind in _OF_PROGRESS:
                    self._cut_off.add(each.contract.id)
                else:
                    self._pass_on(replace(each, step=action.began), 0)
        for each in self._judge.end(actions.close, step):
            self._pass_on(each, 0)

    def tallies(self) -> dict[str, ContractTally]:
        return {
            id: ContractTally(self._failures[id, Standing.VIOLATED], self._failures[id, Standing.ERROR])
            for id in self._judge.tallies
        }

    def undecided(self) -> Iterator[tuple[str, str]]:
        """Each contract's id, and why."""
        for id, tally in self._judge.tallies.items():
            standing = Standing.PENDING if id in self._cut_off else tally.standing
            if id in self.doubts:
                yield id, "it needs content that a span does not record"
            elif standing in _UNDECIDED:
                yield id, _UNDECIDED[standing]

    def _pass_on(self, judgement: Judgement, began: int) -> None:
        contract = judgement.contract
        # The step that could not be read may be the very one that seems to be missing.
        if not judgement.is_failure or (contract.id in self.doubts and contract.kind in _OF_TWO_STEPS):
            return
        self._failures[contract.id, judgement.standing] += 1
        finding = judgement.finding()
        is_stuck = contract.kind is ContractKind.FINISHES_WITHIN and judgement.standing is Standing.VIOLATED
        breach = Breach(
            finding.code,
            judgement.step,
            judgement.agent,
            finding.message,
            causes=filter(None, [judgement.cause or began]),
            detail=finding.detail,
            rule=finding.span,
            contract=contract.id,
            failure=Code.COORDINATION_COLLAPSE if is_stuck else None,
        )
        self.report(breach)
