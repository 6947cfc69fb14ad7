"""The sentences that the terminal and the editor have in common."""

from collections import Counter

from interlock.core import Code, FaultKind, Injection, Verdict, listed
from interlock.stress.results import Stressed

_PHRASES = {
    FaultKind.DROP: "a message dropped on {}",
    FaultKind.DUPLICATE: "a message duplicated on {}",
    FaultKind.OVERTAKE: "a message overtaken on {}",
    FaultKind.CRASH: "a crash of {}",
    FaultKind.TIMEOUT: "a timeout of {}",
}


def described(fault: Injection) -> str:
    return _PHRASES[fault.kind].format(fault.target)


def conclusion(stressed: Stressed) -> str:
    """What it all comes to, in a sentence or two."""
    result, budget, cost, safe = stressed.result, stressed.budget, stressed.cost, stressed.safe_up_to
    if safe is None:
        return {
            Verdict.VIOLATED: "It goes wrong with no fault at all. Mend that first.",
            Verdict.INVALID: "It cannot be checked, so no fault was tried.",
            Verdict.INCONCLUSIVE: "The explorer cannot verify it even with no fault, so none was tried.",
        }[result.verdict]
    is_cut = any(finding.code is Code.CHANNEL_BOUND for finding in result.findings)
    bounded = " Runs past the bound were not checked." if is_cut else ""
    if cost is not None:
        faults = listed(described(each) + _times(n) for each, n in Counter(stressed.faults).items())
        if safe == cost - 1:
            return f"The cheapest way to break it costs {cost}: {faults}.{bounded}"
        return f"It breaks at a cost of {cost}: {faults}. There may be a cheaper way{_known(safe)}.{bounded}"
    if result.verdict is Verdict.INCONCLUSIVE:
        return f"It is not known whether faults within a budget of {budget} break it{_known(safe)}.{bounded}"
    if not any(fault.cost <= budget for fault, _ in stressed.singles):
        return f"Every fault is ruled out or costs more than the budget of {budget}.{bounded}"
    return f"No faults within a budget of {budget} break it.{bounded}"


def _times(number: int) -> str:
    return "" if number == 1 else " (twice)" if number == 2 else f" ({number} times)"


def _known(safe: int) -> str:
    return f"; nothing that costs {safe} or less breaks it" if safe else ""
