"""What each kind of contract keeps of a run, and how it judges a step. Each takes constant time a step."""

import json
from collections import Counter, deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from interlock.contracts.actions import Action
from interlock.contracts.clauses import ClauseError, Clauses
from interlock.contracts.keys import Key
from interlock.contracts.sources import Sources
from interlock.contracts.verdicts import Close, Judgement, Standing
from interlock.core import counted
from interlock.topology import Contract, ContractKind

Report = Callable[[Judgement], None]


class Watch:
    """One contract over one run."""

    def __init__(self, contract: Contract, report: Report) -> None:
        self.contract, self.report, self.clauses = contract, report, Clauses(contract)
        self.limit = contract.limit or 0

    def judge(self, action: Action) -> None:
        """For a step that happened. Raises `ClauseError`."""
        if self.clauses.applies(action):
            self.rule(action, self.objection(action))

    def credit(self, action: Action) -> None:
        """For a step that succeeded, after `judge`: what it does for other steps. Raises `ClauseError`."""

    def tick(self, action: Action, clock: int) -> None:
        """Last, for every step. The `clock` counts them."""

    def end(self, close: Close, step: int) -> None:
        pass

    def objection(self, action: Action) -> str:
        """Why a step that the contract is about breaks it, if it does. Changes nothing."""
        return ""

    def foresee(self, action: Action, under_way: Sequence[Action]) -> bool:
        """Whether this step would break the contract. Changes nothing, and raises `ClauseError`."""
        return self.clauses.applies(action) and bool(self.objection(action))

    def rule(self, action: Action, objection: str) -> None:
        standing, condition = Standing.VIOLATED if objection else Standing.HELD, self.contract.condition
        span = condition.span if condition else None
        self.report(Judgement(self.contract, standing, action.step, action.agent, objection, span))


class Require(Watch):
    def objection(self, action: Action) -> str:
        return "" if self.clauses.matches(action) else f"{action.words} does not meet its requirement"


class Never(Watch):
    def judge(self, action: Action) -> None:
        # With no `when` it is about every step, and a verdict on each would bury the others.
        if self.clauses.applies(action) and ((objection := self.objection(action)) or self.contract.when):
            self.rule(action, objection)

    def objection(self, action: Action) -> str:
        return f"{action.words} must never happen" if self.clauses.matches(action) else ""

    def end(self, close: Close, step: int) -> None:
        if not self.contract.when:
            self.report(Judgement(self.contract, Standing.HELD, step))


class PrecededBy(Watch):
    def __init__(self, contract: Contract, report: Report) -> None:
        super().__init__(contract, report)
        self._first: dict[str, int] = {}

    def objection(self, action: Action) -> str:
        key, began = self.clauses.key(action), action.began or action.step
        if self._first.get(key.identity, began) < began:
            return ""
        return f"{action.words}{key.words} comes before the step that must precede it"

    def credit(self, action: Action) -> None:
        if self.clauses.matches(action):
            self._first.setdefault(self.clauses.key(action).identity, action.step)


@dataclass(frozen=True, slots=True)
class _Debt:
    step: int
    agent: str
    words: str
    key: str


class FollowedBy(Watch):
    def __init__(self, contract: Contract, report: Report) -> None:
        super().__init__(contract, report)
        self._owed: dict[str, deque[_Debt]] = {}
        self._due = deque[tuple[int, _Debt]]()
        self._clock = 0

    def judge(self, action: Action) -> None:
        if not self.clauses.applies(action):
            return
        key = self.clauses.key(action)
        debt = _Debt(action.step, action.agent, action.words + key.words, key.identity)
        debts = self._owed.setdefault(key.identity, deque())
        if self.limit:
            self._due.append((self._clock + 1 + self.limit, debt))
        elif len(debts) > 1:
            debts.pop()  # With no deadline, what answers the latest answers those between.
        debts.append(debt)
        self.report(Judgement(self.contract, Standing.PENDING, action.step, action.agent))

    def credit(self, action: Action) -> None:
        if self.clauses.matches(action) and self._settle(self.clauses.key(action), action):
            self.rule(action, "")

    def tick(self, action: Action, clock: int) -> None:
        self._clock = clock
        if self._due and self._due[0][0] == clock:
            debt = self._due.popleft()[1]
            if (debts := self._owed.get(debt.key)) and debts[0] is debt:
                self._drop_first(debt.key)
                self._default(debt, Standing.VIOLATED, action.step, f"within {counted(self.limit, 'step')}")

    def end(self, close: Close, step: int) -> None:
        standing = Standing.PENDING if close is Close.CUT_OFF else Standing.VIOLATED
        for debt in sorted((debts[0] for debts in self._owed.values()), key=lambda debt: debt.step):
            self._default(debt, standing, step, "before the run ended")

    def _settle(self, key: Key, action: Action) -> bool:
        is_answer = False
        while (debts := self._owed.get(key.identity)) and debts[0].step < (action.began or action.step):
            self._drop_first(key.identity)
            is_answer = True
        return is_answer

    def _drop_first(self, key: str) -> None:
        self._owed[key].popleft()
        if not self._owed[key]:
            del self._owed[key]

    def _default(self, debt: _Debt, standing: Standing, step: int, time: str) -> None:
        assert self.contract.condition
        reason = f"what must follow {debt.words}, at step {debt.step}, did not come {time}"
        span = self.contract.condition.span
        self.report(Judgement(self.contract, standing, step, debt.agent, reason, span, debt.step))


class AtMost(Watch):
    def __init__(self, contract: Contract, report: Report) -> None:
        super().__init__(contract, report)
        self._counts = Counter[str]()

    def judge(self, action: Action) -> None:
        if self.clauses.applies(action):
            key = self.clauses.key(action)
            self._counts[key.identity] = count = self._counts[key.identity] + 1
            excess = f"{action.words}{key.words} is number {count:,}, and the limit is {self.limit:,}"
            self.rule(action, excess if count > self.limit else "")

    def foresee(self, action: Action, under_way: Sequence[Action]) -> bool:
        if not self.clauses.applies(action):
            return False
        key = self.clauses.key(action)
        count = self._counts[key.identity] + 1
        for other in under_way:
            with suppress(ClauseError):  # It will be reported at its own step, and not counted.
                count += self.clauses.applies(other) and self.clauses.key(other) == key
        return count > self.limit


class FinishesWithin(Watch):
    _clock = 0

    def judge(self, action: Action) -> None:
        pass

    def tick(self, action: Action, clock: int) -> None:
        self._clock = clock
        if clock == self.limit + 1:
            self.rule(action, f"the run has taken more than {counted(self.limit, 'step')}")

    def end(self, close: Close, step: int) -> None:
        if self._clock <= self.limit:
            standing, reason = {
                Close.FINISHED: (Standing.HELD, ""),
                Close.FAILED: (Standing.VIOLATED, "the run ended with an agent unfinished"),
                Close.CUT_OFF: (Standing.PENDING, "the run was cut off before it finished"),
            }[close]
            self.report(Judgement(self.contract, standing, step, reason=reason))


class ClaimsHaveSources(Watch):
    def __init__(self, contract: Contract, report: Report) -> None:
        super().__init__(contract, report)
        self._sources = Sources()

    def judge(self, action: Action) -> None:
        if action.claims:
            super().judge(action)

    def foresee(self, action: Action, under_way: Sequence[Action]) -> bool:
        return bool(action.claims) and super().foresee(action, under_way)

    def objection(self, action: Action) -> str:
        for claim in self._sources.unsourced(action):
            text = str(claim.get("text", ""))
            said = json.dumps(text if len(text) <= 80 else f"{text[:77]}...", ensure_ascii=False)
            return f"{action.agent} claims {said} with no source"
        return ""

    def tick(self, action: Action, clock: int) -> None:
        self._sources.see(action)


WATCHES: dict[ContractKind, type[Watch]] = {
    ContractKind.REQUIRE: Require,
    ContractKind.NEVER: Never,
    ContractKind.PRECEDED_BY: PrecededBy,
    ContractKind.FOLLOWED_BY: FollowedBy,
    ContractKind.AT_MOST: AtMost,
    ContractKind.FINISHES_WITHIN: FinishesWithin,
    ContractKind.CLAIMS_HAVE_SOURCES: ClaimsHaveSources,
}
