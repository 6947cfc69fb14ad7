"""One search with faults, from the protocol to words."""

from collections.abc import Sequence

from interlock.check.endings import channel_bound
from interlock.check.story import Story, first_line
from interlock.core import Code, Finding, Injection
from interlock.explorer.budget import Budget, BudgetError
from interlock.explorer.packing import with_wide_enough_fields
from interlock.protocol import Protocol
from interlock.semantics import UnsupportedError
from interlock.stress.machine import FaultyMachine
from interlock.stress.results import Outcome, Trial, cost_of
from interlock.stress.search import CheapestFirst
from interlock.stress.space import FaultySpace
from interlock.stress.story import explain_faulty
from interlock.stress.wording import described


def trial(protocol: Protocol, faults: Sequence[Injection], allowance: int, budget: Budget) -> Trial:
    """Each of the faults may happen any number of times. The protocol must be verified without them."""
    # Until a fault has been paid for, every run is one of the verified protocol.
    safe = min(fault.cost for fault in faults) - 1
    try:
        budget.check(0)  # To set up the search takes a while, and many more may be waiting.
    except BudgetError as error:
        return Trial(Outcome.UNKNOWN, _stopped(protocol, error), safe, (), 0)
    machine = FaultyMachine(protocol, faults)

    def run(bits: int) -> Trial:
        search = CheapestFirst(FaultySpace(machine, bits, budget, allowance))
        outcome, finding = _outcome(search)
        safe_up_to = max(safe, search.cost - 1) if finding else allowance
        return Trial(outcome, finding, safe_up_to, _bounds(search, outcome), len(search.states))

    return with_wide_enough_fields(run)


def _outcome(search: CheapestFirst) -> tuple[Outcome, Finding | None]:
    faults, protocol = search.space.machine.faults, search.space.machine.protocol
    try:
        if search.finds_an_error():
            return Outcome.BREAKS, _explained(search)
    except BudgetError as error:
        return Outcome.UNKNOWN, _stopped(protocol, error)
    except UnsupportedError as error:
        message = f"a fault leads to {error.text}, which the explorer does not support"
        span = error.span or protocol.algorithm.header
        return Outcome.UNKNOWN, Finding(Code.INCOMPLETE, message, span, "only the explorer injects faults")
    if search.has_injected():
        return Outcome.CONTAINED, None
    if bound := search.turned_back_by:
        message = f"every run with {'a fault' if faults[1:] else described(faults[0])} goes past the bound"
        return Outcome.UNKNOWN, Finding(
            Code.INCOMPLETE, message, first_line(bound), "raise this bound to try it"
        )
    return Outcome.IMPOSSIBLE, None


def _stopped(protocol: Protocol, limit: BudgetError) -> Finding:
    detail = "rule out some faults, or try fewer agents or rounds"
    return Finding(Code.INCOMPLETE, f"the search stopped at {limit}", protocol.algorithm.header, detail)


def _bounds(search: CheapestFirst, outcome: Outcome) -> tuple[Finding, ...]:
    """To a break, only a cheaper run could matter."""
    warnings = search.cheaper_warnings if outcome is Outcome.BREAKS else search.warnings.values()
    story = Story(search.space.machine, (), [])
    return tuple(channel_bound(story, each.what) for each in warnings if each.what.code is Code.CHANNEL_BOUND)


def _explained(search: CheapestFirst) -> Finding:
    with search.space.budget.lifted():
        told = (explain_faulty(search.space.machine, each, search.cost) for each in search.counterexamples())
        return next(finding for finding in told if cost_of(finding) == search.cost)
