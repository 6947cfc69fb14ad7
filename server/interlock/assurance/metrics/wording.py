"""The figures in words, which the terminal and the page have in common."""

import math
from typing import NamedTuple

from interlock.assurance.metrics.figures import Figure, Metrics
from interlock.core import Verdict, counted
from interlock.report.estimate import NO_DATA, amount, interval, percent
from interlock.report.plots import Row


class Line(NamedTuple):
    figure: str
    value: str
    interval: str
    basis: str


class Group(NamedTuple):
    title: str
    lead: str
    rows: list[Row]
    """Empty if the runs hold nothing of this kind."""
    absent: str


def metrics_table(metrics: Metrics) -> list[Line]:
    """With its headings first. A line with no value heads those below it, which are indented."""
    lines = [Line("Figure", "Value", "95% interval", "Counted")]
    for index, group in enumerate(groups(metrics)):
        lines.append(Line(group.title, "", "", "" if group.rows else group.absent))
        members = [*map(line_of, group.rows), *([] if index else [spacing(metrics)])]
        lines += (line._replace(figure=f"  {line.figure}") for line in members)
    return lines


def metrics_remarks(metrics: Metrics) -> list[str]:
    """What a reader must know before trusting the figures."""
    remarks = []
    if metrics.left_out:
        remarks.append(
            f"The figures leave out {counted(len(metrics.left_out), 'file')} that cannot be audited."
        )
    if unended := sum(run.ending is None for run in metrics.runs):
        remarks.append(f"The figures take {counted(unended, 'run')} with no recorded end as not terminated.")
    if unsure := sum(run.has_terminated and run.verdict is Verdict.INCONCLUSIVE for run in metrics.runs):
        remarks.append(f"The figures take {counted(unsure, 'run')} that could not be judged as no success.")
    return remarks


def groups(metrics: Metrics) -> list[Group]:
    claims = [
        _row("Unsupported", metrics.unsupported_claims, "claim"),
        _row("Propagated", metrics.claim_propagation, "unsupported claim"),
    ]
    faults = [
        _row("Detected", metrics.fault_detection, "fault"),
        _row("Mitigated", metrics.fault_mitigation, "fault"),
        _row("Contained", metrics.fault_containment, "fault"),
    ]
    decisions = [_row(action, figure, "decision") for action, figure in metrics.decisions.items()]
    return [
        Group(
            "Outcomes",
            "A run terminates if every agent finishes, and succeeds if it also violates nothing.",
            [
                _row("Success", metrics.success),
                _row("Termination", metrics.termination),
                _row("Refusal", metrics.refusal),
            ],
            "",
        ),
        Group(
            "Contracts violated",
            "The runs that broke each contract, of those that had it.",
            _worst_first([_contract_row(name, metrics) for name in metrics.contracts]),
            "No run had a contract.",
        ),
        Group(
            "Classes of failure",
            "The runs that have each. One run may have several.",
            _worst_first([_row(kind, figure) for kind, figure in metrics.failures.items()]),
            "None was found.",
        ),
        Group(
            "Claims",
            "A claim is unsupported if no source holds up, and propagated if it then reaches another agent.",
            claims if metrics.unsupported_claims.chances else [],
            "No agent made a claim.",
        ),
        Group(
            "Faults",
            "What became of the faults that the runs met.",
            faults if metrics.fault_containment.chances else [],
            "No run met a fault.",
        ),
        Group(
            "Policy decisions",
            "What the policies did with the tool calls that they judged.",
            decisions if any(row.estimate for row in decisions) else [],
            "No policy judged a call.",
        ),
    ]


def line_of(row: Row) -> Line:
    if row.estimate is None:
        return Line(row.label, NO_DATA, "", row.basis)
    return Line(row.label, percent(row.estimate.value), interval(row.estimate), row.basis)


def spacing(metrics: Metrics) -> Line:
    name, figure = "Mean steps between failures", metrics.steps_between_failures
    basis = f"{counted(figure.hits, 'failure')} in {counted(figure.chances, 'step')}"
    if not (known := figure.estimate):
        return Line(name, NO_DATA, "", basis)
    value = "no failure" if math.isinf(known.value) else amount(known.value)
    return Line(name, value, interval(known, amount), basis)


def _worst_first(rows: list[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: -row.estimate.value if row.estimate else 0)


def _contract_row(name: str, metrics: Metrics) -> Row:
    row = _row(name, metrics.contracts[name])
    runs = [run for run in metrics.runs if name in run.contracts and not run.contracts[name].violations]
    failed = sum(bool(run.contracts[name].errors) for run in runs)
    untried = sum(not run.contracts[name].errors and f"contract {name}" in run.blind_spots for run in runs)
    notes = (
        failed and f"in {failed:,} it failed to evaluate",
        untried and f"in {untried:,} it was not checked",
    )
    return Row(name, row.estimate, "; ".join([row.basis, *(note for note in notes if note)]))


def _row(label: str, figure: Figure, noun: str = "run") -> Row:
    if not figure.chances:
        return Row(label, None, f"no {noun}s")
    basis = f"{figure.hits:,} of {counted(figure.chances, noun)}"
    return Row(
        label, figure.estimate, basis if noun == "run" else f"{basis}, in {counted(figure.runs, 'run')}"
    )
