"""A stress test of running agents as an HTML page."""

from collections.abc import Iterator

from interlock.assurance.faults import Fate
from interlock.assurance.stress.results import Failure, Survey
from interlock.assurance.stress.wording import conclusion, fate_words, fault_words
from interlock.core import counted
from interlock.report.estimate import Estimate
from interlock.report.markup import Markup
from interlock.report.plots import curve_plot
from interlock.report.sheet import section, sheet, table, tiles

SIGNATURE = "Written by interlock stress"


def survey_page(survey: Survey, name: str) -> str:
    shrunk = f"shrunk from {counted(len(survey.failures) + survey.shrunk, 'set')} of faults"
    figures = tiles(
        ("Verdict", survey.verdict, f"at a budget of {survey.budget}"),
        ("Runs", f"{survey.runs:,}", f"{survey.agents} agents, seed {survey.seed}"),
        ("Failures", f"{len(survey.failures):,}", shrunk),
    )
    return sheet(SIGNATURE, f"Stress test of {name}", conclusion(survey), figures, *_sections(survey))


def _sections(survey: Survey) -> Iterator[Markup]:
    shares = {row.budget: row.contained / row.tried for row in survey.robustness if not row.left}
    curve = {budget: Estimate(share, share, share) for budget, share in shares.items()}
    counts = ([f"{number:,}" for number in row] for row in survey.robustness)
    yield section(
        "Robustness against budget",
        "The share of all sets of faults within a budget that was contained. "
        "A budget with untried sets is not drawn.",
        curve_plot("Budget", "Sets of faults", {"contained": curve}),
        table(["Budget", "Tried", "Contained", "Untried"], counts),
    )
    if survey.failures:
        rows = (
            [_fates(each), str(each.cost), each.breaches[0].message, each.recording.name]
            for each in survey.failures
        )
        lead = "Each breaks something that no part of it breaks."
        yield section("Failures", lead, table(["Faults", "Cost", "What broke first", "Recording"], rows))
    if survey.singles:
        singles = map(
            _single, sorted(survey.singles, key=lambda fate: (fate.contained, fate.step, fate.kind))
        )
        columns = ["Fault", "Cost", "Detected", "Mitigated", "Contained"]
        yield section(
            "Each fault alone", "Those that were not contained come first.", table(columns, singles)
        )


def _fates(failure: Failure) -> str:
    told = (f"{fault_words(each.injected)} ({fate_words(each)})" for each in failure.fates if each.injected)
    return "; ".join(told) or "no fault"


def _single(fate: Fate) -> list[str]:
    fault = fate.injected
    assert fault
    answers = ("yes" if answer else "no" for answer in (fate.detected, fate.mitigated, fate.contained))
    return [fault_words(fault) + f": \u201c{fault.text}\u201d" * bool(fault.text), str(fault.cost), *answers]
