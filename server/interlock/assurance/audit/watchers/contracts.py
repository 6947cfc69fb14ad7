"""The contracts, judged afresh: they need not be those that the run had."""

from collections.abc import Iterable

from interlock.assurance.audit.breaches import Breach, Report, Watcher
from interlock.assurance.audit.deeds import Deed
from interlock.contracts import Judge, Judgement, Standing
from interlock.core import Code
from interlock.runtime.recording.actions import Actions
from interlock.topology import Contract, ContractKind


class Contracts(Watcher):
    def __init__(self, report: Report, contracts: Iterable[Contract]) -> None:
        super().__init__(report)
        self._judge, self._actions = Judge(contracts), Actions()
        self.tallies = self._judge.tallies
        self.calls = 0
        """Those that took place."""

    def see(self, deed: Deed) -> None:
        if action := self._actions.see(deed.record):
            self.calls += not deed.is_rejected
            if judgements := self._judge.see(action):
                self._pass_on(judgements, action.began)

    def end(self, step: int) -> None:
        for action in self._actions.unanswered(step):
            self.calls += 1
            self._pass_on(self._judge.see(action), action.began)
        self._pass_on(self._judge.end(self._actions.close, step), 0)

    def _pass_on(self, judgements: list[Judgement], began: int) -> None:
        for each in judgements:
            if not each.is_failure:
                continue
            finding, contract = each.finding(), each.contract
            is_stuck = contract.kind is ContractKind.FINISHES_WITHIN and each.standing is Standing.VIOLATED
            breach = Breach(
                finding.code,
                each.step,
                each.agent,
                finding.message,
                causes=filter(None, [each.cause or began]),
                detail=finding.detail,
                rule=finding.span,
                contract=contract.id,
                failure=Code.COORDINATION_COLLAPSE if is_stuck else None,
            )
            self.report(breach)
