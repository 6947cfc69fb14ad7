"""Judges each record by the contracts as it is written."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from interlock.contracts import Action, Judge, Judgement, Standing
from interlock.core import Finding
from interlock.runtime.recording import END, Record
from interlock.runtime.recording.actions import Actions
from interlock.topology import Contract


class ContractWatch:
    """`report` gets each contract's first violation and first error. The verdicts show the later ones."""

    def __init__(self, contracts: Iterable[Contract], report: Callable[[Finding], None]) -> None:
        self._judge, self._actions, self._report = Judge(contracts), Actions(), report
        self._reported: set[tuple[str, Standing]] = set()
        self._next_step = 1

    @property
    def standings(self) -> dict[str, str]:
        return {id: tally.standing.value for id, tally in self._judge.tallies.items()}

    def verdicts_on(self, record: Record) -> dict[str, str]:
        self._next_step = record.step + 1
        if (record.agent, record.operation) == ("", END):
            return self.standings
        action = self._actions.see(record)
        return self._verdicts(self._judge.see(action)) if action else {}

    def close(self, *, is_finished: bool) -> None:
        """Just before the last record, whose status depends on what is found here."""
        for action in self._actions.unanswered(self._next_step):
            self._verdicts(self._judge.see(action))
        self._verdicts(self._judge.end(self._actions.close_if(is_finished=is_finished), self._next_step))

    def would_break(self, call: Mapping[str, Any]) -> dict[str, str]:
        """As `Judge.would_break`, for a tool that starts now. `call` has the fields of `CALL`."""
        action = Action(**call, began=self._next_step)
        return self._judge.would_break(action, list(self._actions.running.values()))

    def _verdicts(self, judgements: list[Judgement]) -> dict[str, str]:
        worst: dict[str, Standing] = {}
        for each in judgements:
            id = each.contract.id
            worst[id] = each.standing.or_worse(worst.get(id, each.standing))
            if each.is_failure and (id, each.standing) not in self._reported:
                self._reported.add((id, each.standing))
                self._report(each.finding())
        return {id: standing.value for id, standing in worst.items()}
