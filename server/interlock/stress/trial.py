"""One search with faults, from the protocol to words."""

from collections.abc import Sequence

from interlock.check.endings import channel_bound
from interlock.check.story import Story, first_line
from interlock.core import Code, Finding, Injection, Span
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
    machine = FaultyMachine(protocol, faults)
    return with_wide_enough_fields(
        lambda bits: _trial(CheapestFirst(FaultySpace(machine, bits, budget, allowance)))
    )


def _trial(search: CheapestFirst) -> Trial:
    machine, header = search.space.machine, search.space.machine.protocol.algorithm.header

    def ended(outcome: Outcome, finding: Finding | None = None) -> Trial:
        cheapest = min(fault.cost for fault in machine.faults)
        safe = max(search.cost, cheapest) - 1 if finding else search.space.allowance
        story = Story(machine, (), [])
        # Only a cheaper run could matter to a break.
        cuts = search.cheaper_warnings if outcome is Outcome.BREAKS else search.warnings.values()
        bounds = tuple(channel_bound(story, cut.what) for cut in cuts if cut.what.code is Code.CHANNEL_BOUND)
        return Trial(outcome, finding, safe, bounds, len(search.states))

    def unknown(message: str, detail: str, span: Span | None = None) -> Trial:
        return ended(Outcome.UNKNOWN, Finding(Code.INCOMPLETE, message, span or header, detail))

    try:
        if search.finds_an_error():
            return ended(Outcome.BREAKS, _explained(search))
    except BudgetError as error:
        return unknown(
            f"the search stopped at {error}", "rule out some faults, or try fewer agents or rounds"
        )
    except UnsupportedError as error:
        message = f"a fault leads to {error.text}, which the explorer does not support"
        return unknown(message, "only the explorer injects faults", error.span)
    if search.has_injected:
        return ended(Outcome.CONTAINED)
    if bound := search.turned_back_by:
        fault = described(machine.faults[0]) if len(machine.faults) == 1 else "a fault"
        return unknown(
            f"every run with {fault} goes past the bound", "raise this bound to try it", first_line(bound)
        )
    return ended(Outcome.IMPOSSIBLE)


def _explained(search: CheapestFirst) -> Finding:
    with search.space.budget.lifted():
        told = (explain_faulty(search.space.machine, each, search.cost) for each in search.counterexamples())
        return next(finding for finding in told if cost_of(finding) == search.cost)
