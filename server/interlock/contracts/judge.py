"""Judges a stream of steps by a topology's contracts, in one pass."""

from collections.abc import Iterable, Sequence

from interlock.contracts.actions import Action, Impact
from interlock.contracts.clauses import ClauseError
from interlock.contracts.kinds import WATCHES, Watch
from interlock.contracts.verdicts import Close, Judgement, Standing, Tally
from interlock.topology import Contract


class Judge:
    """For contracts in which `expression_findings` finds no error."""

    def __init__(self, contracts: Iterable[Contract]) -> None:
        self._reached: list[Judgement] = []
        self._watches = [WATCHES[each.kind](each, self._reached.append) for each in contracts]
        self._clock = 0
        # Most kinds have no use for most calls, and a long run would spend its time in those.
        judges = [(each, each.judge) for each in self._watches]
        credits = [(each, each.credit) for each in self._watches if type(each).credit is not Watch.credit]
        self._questions = {Impact.NONE: [], Impact.UNSURE: judges, Impact.DONE: judges + credits}
        self._timed = [each for each in self._watches if type(each).tick is not Watch.tick]
        self.tallies = {watch.contract.id: Tally() for watch in self._watches}
        """By id. A standing is final only after `end`."""

    def see(self, action: Action) -> list[Judgement]:
        """The verdicts that are reached at this step. One contract may have several."""
        self._clock += 1
        for watch, method in self._questions[action.impact]:
            try:
                method(action)
            except ClauseError as error:
                self._note(watch.contract, action, error)
        for watch in self._timed:
            watch.tick(action, self._clock)
        return self._take(is_final=False)

    def end(self, close: Close, step: int) -> list[Judgement]:
        """What only the end decides. `step` is the number to give it."""
        for watch in self._watches:
            watch.end(close, step)
        return self._take(is_final=True)

    def would_break(self, action: Action, under_way: Sequence[Action] = ()) -> dict[str, str]:
        """By id, the contracts that this step would break, each with its error if it fails. Nothing changes.

        The steps that are `under_way` count against a limit, and do not yet precede anything.
        """
        broken = {}
        for watch in self._watches:
            try:
                if watch.foresee(action, under_way):
                    broken[watch.contract.id] = ""
            except ClauseError as error:
                broken[watch.contract.id] = str(error)
        return broken

    def _note(self, contract: Contract, action: Action, error: ClauseError) -> None:
        """A key that fails does so twice, if its step is both ends of a contract."""
        failure = Judgement(contract, Standing.ERROR, action.step, action.agent, str(error), error.span)
        if failure not in self._reached:
            self._reached.append(failure)

    def _take(self, *, is_final: bool) -> list[Judgement]:
        reached = self._reached.copy()
        self._reached.clear()
        for each in reached:
            tally = self.tallies[each.contract.id]
            is_open = each.standing is Standing.PENDING and not is_final
            tally.standing = tally.standing.or_worse(Standing.HELD if is_open else each.standing)
            tally.violations += each.standing is Standing.VIOLATED
            tally.errors += each.standing is Standing.ERROR
        return reached
