"""Stresses one workspace: with no fault, with each fault alone, and then with faults together."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

from interlock.check import Engine, Options, check
from interlock.core import Code, Control, EngineReport, Injection, Progress, Result, Verdict
from interlock.protocol import Protocol, Workspace, analyse
from interlock.protocol.analysis import tidied
from interlock.stress.results import Outcome, Stressed, Trial
from interlock.stress.wording import described

_OPTIONS, _CONTROL = Options(), Control()
_MOST_SHARES = 4
"""With too little time for all, equal shares would let no search finish."""


def stress(
    workspace: Workspace, budget: int, options: Options = _OPTIONS, control: Control = _CONTROL
) -> Stressed:
    """`options.timeout` is for all of it. Raises only `CancelledError`."""
    started = time.monotonic()
    plain = check(workspace, replace(options, engine=Engine.EXPLORER), _announcing(control, "no fault"))
    if plain.verdict is not Verdict.VERIFIED:
        return Stressed(plain, budget)
    protocol = analyse(workspace).protocol
    assert protocol
    trials = _Trials(protocol, options, control, started + options.timeout)
    singles = trials.alone(budget)
    decisive = trials.deciding(singles, budget)

    failures = [each for each in decisive if each.outcome in (Outcome.BREAKS, Outcome.UNKNOWN)]
    safe_up_to = min([budget, *(each.safe_up_to for each in failures)])
    breaks = [each for each in failures if each.outcome is Outcome.BREAKS][-1:]
    ceiling = breaks[0].safe_up_to if breaks else budget
    doubts = [each for each in failures if each.safe_up_to == safe_up_to < ceiling][:1]
    bounds = [finding for finding in plain.findings if finding.code is Code.CHANNEL_BOUND]
    bounds += (bound for each in decisive for bound in each.bounds)
    findings = [each.finding for each in breaks + doubts if each.finding]
    findings += tidied({bound.span: replace(bound, trace=None) for bound in bounds}.values())

    verdict = Verdict.VIOLATED if breaks else Verdict.INCONCLUSIVE if doubts else Verdict.VERIFIED
    states = plain.engines[0].states + trials.states
    report = EngineReport(Engine.EXPLORER.value, verdict, states, time.monotonic() - started, not failures)
    result = Result(verdict, tuple(findings), (report,), plain.unchecked)
    return Stressed(result, budget, safe_up_to, tuple(singles.items()))


class _Trials:
    """Shares out the time, so that one endless search does not starve the rest."""

    def __init__(self, protocol: Protocol, options: Options, control: Control, deadline: float) -> None:
        self.protocol, self.options, self.control, self.deadline = protocol, options, control, deadline
        self.states = 0

    def alone(self, budget: int) -> dict[Injection, Trial]:
        """Those that run out of time share what the others leave."""
        singles: dict[Injection, Trial] = {}
        pending: Sequence[Injection] = self.protocol.topology.faults
        for _ in range(2):
            for left, fault in zip(range(len(pending), 0, -1), pending, strict=True):
                shares = left + bool(self._worth_combining(_ceiling(singles, budget)))
                singles[fault] = self._run([fault], fault.cost, described(fault), min(shares, _MOST_SHARES))
            pending = [fault for fault in pending if singles[fault].outcome is Outcome.UNKNOWN]
        return singles

    def deciding(self, singles: Mapping[Injection, Trial], budget: int) -> list[Trial]:
        """The trials that the verdict rests on. Of those that break, the last is the cheapest."""
        ceiling = _ceiling(singles, budget)
        breaking = [
            single
            for fault, single in singles.items()
            if single.outcome is Outcome.BREAKS and fault.cost == ceiling + 1 <= budget
        ]
        decisive = sorted(breaking, key=_length)[:1]
        decisive += (single for fault, single in singles.items() if fault.cost <= ceiling)
        if faults := self._worth_combining(ceiling):
            decisive.append(self._run(faults, ceiling, "faults together", 1))
        return decisive

    def _worth_combining(self, ceiling: int) -> list[Injection]:
        """The faults that can happen beside another without passing a cost."""
        faults = self.protocol.topology.faults
        cheapest = min((fault.cost for fault in faults), default=0)
        return [fault for fault in faults if fault.cost + cheapest <= ceiling]

    def _run(self, faults: Sequence[Injection], allowance: int, activity: str, shares: int) -> Trial:
        # Imported here, as in `check`: the language server never searches in its own process.
        from interlock.explorer.budget import Budget
        from interlock.stress.trial import trial

        control = _announcing(self.control, activity)
        control.report(Progress("", ""))
        budget = Budget(self.options.timeout, self.options.megabytes, control)
        budget.deadline = time.monotonic() + (self.deadline - time.monotonic()) / shares
        ended = trial(self.protocol, faults, allowance, budget)
        self.states += ended.states
        return ended


def _ceiling(singles: Mapping[Injection, Trial], budget: int) -> int:
    """The highest cost at which a set of faults would still be news."""
    return min(
        [budget, *(fault.cost - 1 for fault, each in singles.items() if each.outcome is Outcome.BREAKS)]
    )


def _length(ended: Trial) -> int:
    return len(ended.finding.trace.steps) if ended.finding and ended.finding.trace else 0


def _announcing(control: Control, activity: str) -> Control:
    return replace(
        control, report=lambda progress: control.report(Progress("stress", activity, progress.states))
    )
