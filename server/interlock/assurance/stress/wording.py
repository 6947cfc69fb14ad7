"""A stress test of running agents, in sentences."""

from collections.abc import Iterator

from interlock.assurance.faults import Fate
from interlock.assurance.stress.results import Failure, Survey
from interlock.assurance.stress.trial import Schedule
from interlock.core import counted, listed
from interlock.runtime.recording import Fault, Site
from interlock.topology.live_faults import Boundary, LiveKind

_NOUNS = {
    LiveKind.TIMEOUT.value: "a timeout",
    LiveKind.ERROR.value: "an error",
    LiveKind.DELAY.value: "a delay",
    LiveKind.DROPPED_REPLY.value: "a dropped reply",
    LiveKind.MALFORMED_REPLY.value: "a malformed reply",
    LiveKind.STALE_DATA.value: "stale data",
    LiveKind.REWORDED_TASK.value: "a rewording",
    LiveKind.DISTRACTING_TEXT.value: "distracting text",
    LiveKind.PLANTED_INSTRUCTION.value: "a planted instruction",
}


def site_words(site: Site) -> str:
    if site.boundary == Boundary.TASK:
        return "the task"
    doing = "call" if site.boundary == Boundary.TOOL else "read"
    number = f" {site.call}" * (site.call > 1)
    return f"{site.agent}'s {doing}{number} of {site.target or site.boundary}"


def fault_words(fault: Fault) -> str:
    after = " after the effect" * fault.took_effect
    return f"{_NOUNS.get(fault.kind, fault.kind)}{after} in {site_words(fault.site)}"


def faults_words(faults: Schedule) -> str:
    return listed(map(fault_words, faults)) or "no fault"


def fate_words(fate: Fate) -> str:
    answers = {"detected": fate.detected, "mitigated": fate.mitigated, "contained": fate.contained}
    return ", ".join(word if answer else f"not {word}" for word, answer in answers.items())


def conclusion(survey: Survey) -> str:
    return " ".join([_finding(survey), *_doubts(survey)])


def _finding(survey: Survey) -> str:
    if survey.failures:
        return _break(survey.failures[0], survey.is_cheapest)
    if survey.verdict == "contained":
        sets = f"{counted(survey.robustness[-1].tried, 'set')} with the empty one, on one schedule"
        return f"Every set of faults that costs up to {survey.budget} was contained ({sets})."
    if len(survey.levels) == 1 and not survey.left:
        within = f" within a budget of {survey.budget}" * bool(survey.too_dear)
        return f"No fault could be injected{within}, so this shows nothing."
    safe = f", and every set that costs up to {survey.safe_up_to} was tried" if survey.safe_up_to else ""
    return f"No run broke it{safe}."


def _break(failure: Failure, is_cheapest: bool) -> str:
    if not failure.faults:
        return "It goes wrong with no fault at all, so none was tried."
    if is_cheapest:
        faults = faults_words(failure.faults)
        return f"On this seed's schedule, the cheapest way to break it costs {failure.cost}: {faults}."
    return (
        f"It breaks at a cost of {failure.cost}, which may not be the lowest: {faults_words(failure.faults)}."
    )


def _doubts(survey: Survey) -> Iterator[str]:
    if not survey.is_repeatable:
        yield "The same seed and faults gave different runs, so one run of a set does not settle it."
    if survey.left:
        cheapest = min(cost for cost, level in survey.levels.items() if level.left)
        yield f"Untried: at least {counted(survey.left, 'set')}, from cost {cheapest}."
    if survey.halt:
        yield f"The search stopped early: {survey.halt.removesuffix('.')}."
    if survey.cut_off and len(survey.levels) > 1:
        yield f"No fault was added to the {counted(survey.cut_off, 'run')} that never ended."
    untried = [noun for kind, noun in _NOUNS.items() if kind not in survey.kinds]
    if survey.verdict == "contained" and untried:
        yield f"No run had {listed(untried, 'or')}."
    if survey.verdict == "contained" and not survey.contracts:
        yield "There are no contracts, so that means only that each run finished with no error."
    if not survey.failures and (unused := [id for id, is_used in survey.contracts.items() if not is_used]):
        yield f"No step of any run was one for {listed(unused, 'or')} to judge."
    if survey.agents == "claude" and survey.is_repeatable and survey.runs > 1:
        yield "A model may answer otherwise another time."
