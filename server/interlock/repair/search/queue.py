"""Tries the candidates, cheapest first. One that mends only some of the faults is built upon."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from heapq import heappop, heappush
from itertools import chain, count

from interlock.core import Code, Finding, Fix, Progress
from interlock.explorer import Survey
from interlock.protocol import Workspace
from interlock.repair.changes import edits_between
from interlock.repair.gate import Gate
from interlock.repair.grounds import HAZARDS
from interlock.repair.search import (
    cascade,
    costs,
    effects,
    holding,
    missing,
    ordering,
    phantom,
    sections,
    stale,
)
from interlock.repair.search.candidate import Candidate, applied
from interlock.repair.search.scene import Scene
from interlock.repair.version import Version

_STRATEGIES = (
    missing.missing_operations,
    ordering.lock_orders,
    ordering.reorderings,
    holding.early_releases,
    holding.pauses,
    holding.surplus_releases,
    sections.critical_sections,
    sections.units_under_lock,
)
_PREVENTIONS = (
    stale.fresh_reads,
    cascade.held_effects,
    cascade.missing_confirmations,
    effects.sequenced_effects,
    effects.single_effects,
    phantom.known_tools,
)
_MOST_PARTS = 8
_MOST_BUILT_UPON = 16


@dataclass(frozen=True, slots=True)
class _Draft:
    version: Version
    titles: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, order=True)
class _Entry:
    cost: float
    number: int
    draft: _Draft = field(compare=False)
    candidate: Candidate | None = field(compare=False)
    """None to look at the draft's remaining fault, and queue the candidates for that."""


def search(gate: Gate, *, most: int = 1, seconds: float = 30) -> list[Fix]:
    """Fixes that the gate has accepted, best first. Raises `CancelledError`."""
    if not gate.faults or not gate.original.protocol.algorithm.braced:
        return []
    return _Search(gate, time.monotonic() + seconds).run(most)


class _Search:
    def __init__(self, gate: Gate, deadline: float) -> None:
        self.gate, self.deadline = gate, deadline
        self.queue: list[_Entry] = []
        self.numbers = count()
        self.seen: set[Workspace] = set()
        self.built_upon = 0

    def run(self, most: int) -> list[Fix]:
        fixes: dict[str, Fix] = {}
        with_imbalance: list[Fix] = []
        limit = float("inf")
        self._push(0, _Draft(self.gate.original), None)
        while (
            self.queue
            and self.queue[0].cost <= limit
            and len(fixes) < most
            and time.monotonic() < self.deadline
        ):
            self.gate.control.raise_if_cancelled()
            entry = heappop(self.queue)
            if entry.candidate is None:
                self._expand(entry)
            elif draft := self._try(entry, entry.candidate):
                title = "; ".join(
                    [draft.titles[0], *(each[0].lower() + each[1:] for each in draft.titles[1:])]
                )
                fix = Fix(title, edits_between(self.gate.workspace, draft.version.workspace))
                if draft.version.survey and draft.version.survey.imbalanced:
                    with_imbalance.append(fix)
                else:
                    fixes.setdefault(title, fix)
                limit = min(limit, entry.cost + (costs.RUNNER_UP if fixes else costs.TO_BALANCE_COUNTERS))
        return [*fixes.values()] or with_imbalance[:most]

    def _push(self, cost: float, draft: _Draft, candidate: Candidate | None) -> None:
        heappush(self.queue, _Entry(cost, next(self.numbers), draft, candidate))

    def _expand(self, entry: _Entry) -> None:
        draft, gate = entry.draft, self.gate
        self.built_upon += 1
        if self.built_upon <= _MOST_BUILT_UPON:
            faults = gate.check(draft.version.workspace).faults if draft.titles else gate.faults
            for fault in faults[:1]:
                for candidate in _candidates(draft.version, fault):
                    self._push(entry.cost + candidate.cost, draft, candidate)

    def _try(self, entry: _Entry, candidate: Candidate) -> _Draft | None:
        """The finished draft, if the gate accepts it."""
        gate, base = self.gate, entry.draft
        new = applied(base.version, candidate)
        if new is None or new.workspace in self.seen:
            return None
        self.seen.add(new.workspace)
        gate.control.report(Progress("search", "trying fixes", len(self.seen)))
        if gate.screen(new):
            return None
        draft, survey = _Draft(new, (*base.titles, candidate.title)), new.survey
        if (survey is None or not survey.faults) and gate.judge_version(new).accepted:
            return draft
        cost = _cost_of_going_on(base.version, new) if len(draft.titles) < _MOST_PARTS else None
        if cost is not None and not next(gate.lost_behaviour(new), None):
            self._push(entry.cost + cost, draft, None)
        return None


def _candidates(version: Version, fault: Finding) -> Iterator[Candidate]:
    if fault.trace is None:
        # A misspelt label has a correction of its own. Declaring the misspelling would only excuse it.
        spelling = (fix for fix in fault.fixes if all(edit.span == fault.span for edit in fix.edits))
        return (Candidate(0, f"{fix.title} at line {fault.span.line}", fix.edits) for fix in spelling)
    scene = Scene(version, fault)
    survey = version.survey
    only_hazards = fault.code in HAZARDS and survey and all(each[0] in HAZARDS for each in _faults(survey))
    surcharge = costs.NO_PREVENTION if only_hazards else 0
    general = (replace(c, cost=c.cost + surcharge) for strategy in _STRATEGIES for c in strategy(scene))
    return chain(general, (candidate for strategy in _PREVENTIONS for candidate in strategy(scene)))


def _cost_of_going_on(old: Version, new: Version) -> float | None:
    """None if the change brought no progress."""
    before, after = old.survey, new.survey
    if before is None or after is None or (after.is_cut and not before.is_cut):
        return None
    faults = _faults(before), _faults(after)
    if faults[1] < faults[0] or (faults[1] == faults[0] and after.bad_ends < before.bad_ends):
        return costs.AFTER_FEWER_FAULTS
    if faults[0] <= faults[1]:
        return None
    if len(after.labels & _all_labels(old)) > len(before.labels):
        return costs.AFTER_GETTING_FURTHER
    return costs.AFTER_ANOTHER_FAULT if len(faults[1]) <= len(faults[0]) else None


def _faults(survey: Survey) -> set[tuple[object, ...]]:
    """An agent's hazards are counted and not named, since a fix may give their steps new labels."""
    counts = Counter(fault[:2] for fault in survey.faults if fault[0] in HAZARDS)
    # A survey stops an agent at its hazard, which then looks like a deadlock too.
    stops = {fault[1:] for fault in survey.faults if fault[0] in HAZARDS}
    return {
        *(fault for fault in survey.faults if fault[1:] not in stops),
        *((*kind, number) for kind, total in counts.items() for number in range(total)),
        *((Code.COUNTER_IMBALANCE, *each) for each in survey.imbalanced),
    }


def _all_labels(version: Version) -> set[tuple[str, str]]:
    return {(agent, label) for agent, role in version.protocol.role_of.items() for label in role.steps}
