"""Tries the sets of faults in the order of their cost.

A run is the same with a fault as without it, until the fault strikes. So each set is reached exactly once,
from the run of all its faults but the last, which also shows the calls that only those faults bring about.
"""

import heapq
import math
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from random import Random

from interlock.assurance.stress.bench import Bench, OutOfTimeError
from interlock.assurance.stress.results import Failure, Level, Survey
from interlock.assurance.stress.teams import UnavailableError
from interlock.assurance.stress.trial import Schedule, Trial, cost_of
from interlock.contracts import Standing
from interlock.core import Control, Progress, counted
from interlock.runtime.recording import Fault

_CONTROL = Control()


class Search:
    """`save` is given each failure as it is found, and says where it put it."""

    def __init__(
        self,
        bench: Bench,
        budget: int,
        save: Callable[[Trial], Path],
        *,
        most_runs: int,
        timeout: float = math.inf,
        control: Control = _CONTROL,
    ) -> None:
        self._bench, self._save, self._control = bench, save, control
        self._most_runs, self._timeout, self._deadline = most_runs, timeout, time.monotonic() + timeout
        self._survey = Survey(bench.team.name, bench.mode.value, bench.seed, budget)
        self._random, self._is_stuck = Random(bench.seed), False
        self._queue: list[tuple[int, int, float, Schedule, int]] = [(0, 0, 0, (), 0)]
        """Ties are broken at random, so that a search which is cut short has looked all over the run."""

    def run(self) -> Survey:
        """Raises FindingError."""
        survey = self._survey
        try:
            while self._queue:
                *_, faults, history = self._queue[0]
                trial = self._try(faults)
                heapq.heappop(self._queue)
                self._weigh(trial, history)
        except OutOfTimeError:
            survey.halt = f"it reached the time limit of {self._timeout:g} s"
        except UnavailableError as error:
            survey.halt = str(error)
        for cost, *_ in self._queue:
            self._level(cost).left += 1
        survey.failures.sort(key=lambda each: (each.cost, len(each.faults), each.breaches[0].step))
        return survey

    def _try(self, faults: Schedule) -> Trial:
        if self._is_stuck:
            raise UnavailableError("the code that blocked a run may still be running")
        if self._survey.runs >= self._most_runs:
            raise UnavailableError(f"it reached the limit of {counted(self._most_runs, 'run')}")
        if time.monotonic() >= self._deadline:
            raise OutOfTimeError
        self._survey.runs += 1
        self._control.report(Progress("stress", f"run {self._survey.runs:,}, at cost {cost_of(faults)}"))
        try:
            trial = self._bench.run(faults, self._deadline)
        except KeyboardInterrupt:
            self._survey.is_interrupted = True
            raise UnavailableError("it was interrupted") from None
        self._is_stuck = trial.is_stuck
        return trial

    def _weigh(self, trial: Trial, history: int) -> None:
        survey, level = self._survey, self._level(trial.cost)
        survey.is_repeatable &= trial.history == history and not trial.missed
        if trial.missed and not trial.breaches:
            level.left += 1
            return
        level.tried += 1
        level.contained += not trial.breaches
        survey.cut_off += trial.is_cut_off
        survey.kinds.update(fault.kind for fault in trial.faults)
        for id, standing in trial.records[-1].verdicts.items() if trial.records else ():
            survey.contracts[id] = survey.contracts.get(id) or standing != Standing.UNUSED
        if len(trial.faults) == 1:
            survey.singles += trial.fates
        if trial.faults or not trial.breaches:
            self._enqueue(trial)
        failure = self._failure_of(trial) if trial.breaches else None
        if failure or not trial.faults:
            self._repeat(trial, failure)

    def _enqueue(self, trial: Trial) -> None:
        for sequel in trial.sequels:
            faults = (*trial.faults, sequel.fault)
            if (cost := cost_of(faults)) <= self._survey.budget:
                heapq.heappush(
                    self._queue, (cost, len(faults), self._random.random(), faults, sequel.history)
                )
            elif not trial.faults:
                self._survey.too_dear += 1

    def _failure_of(self, trial: Trial) -> Failure | None:
        """None if it shrinks to failures that are known. Each of its parts is cheaper, and has been tried."""
        whole = _unplaced(trial.faults)
        parts = [each for each in self._survey.failures if _unplaced(each.faults) < whole]
        known = {breach.rule for part in parts for breach in part.breaches}
        if all(breach.rule in known for breach in trial.breaches):
            self._survey.shrunk += 1
            return None
        failure = Failure(trial.faults, trial.breaches, trial.findings, trial.fates, self._save(trial))
        self._survey.failures.append(failure)
        return failure

    def _repeat(self, trial: Trial, failure: Failure | None) -> None:
        if not self._queue and self._survey.runs >= self._most_runs:
            return
        again = self._try(trial.faults)
        is_alike = [each.rule for each in again.breaches] == [each.rule for each in trial.breaches]
        self._survey.is_repeatable &= is_alike and again.course == trial.course
        if failure:
            failure.recurs = is_alike
        elif again.breaches:
            self._level(0).contained = 0
            self._queue.clear()
            if flake := self._failure_of(again):
                flake.recurs = False

    def _level(self, cost: int) -> Level:
        return self._survey.levels.setdefault(cost, Level())


def _unplaced(faults: Schedule) -> Counter[Fault]:
    """Without one fault, as without a retry, another may strike at an earlier call."""
    return Counter(replace(fault, call=0) for fault in faults)
