"""The figures as one HTML page with plots."""

from collections.abc import Iterator, Sequence

from interlock.assurance.audit.results import RunAudit
from interlock.assurance.metrics.figures import Metrics
from interlock.assurance.metrics.wording import Group, Line, groups, line_of, metrics_remarks, spacing
from interlock.core import Verdict, counted
from interlock.report.markup import Content, Markup, joined, tag
from interlock.report.plots import interval_plot, length_bar
from interlock.report.sheet import section, sheet, table, tiles

SIGNATURE = "Written by interlock audit"
MOST_RUNS = 200

_LEAD = (
    "Each figure has a 95% confidence interval, drawn as a bar. "
    "The intervals assume that runs are independent, but not that the steps of one run are."
)


def metrics_page(metrics: Metrics) -> str:
    every = groups(metrics)
    success, termination, _ = map(line_of, every[0].rows)
    return sheet(
        SIGNATURE,
        f"Audit of {counted(len(metrics.runs), 'run')}",
        _LEAD,
        tag("p", " ".join(metrics_remarks(metrics)), class_="notice"),
        tiles(*map(_tile, (success, termination, spacing(metrics)))),
        *map(_section, every),
        _runs([*metrics.left_out, *metrics.runs]),
    )


def _tile(line: Line) -> tuple[str, str, str]:
    return line.figure, line.value, " · ".join(filter(None, (line.interval, line.basis)))


def _section(group: Group) -> Markup:
    if not group.rows:
        return section(group.title, group.absent)
    return section(group.title, group.lead, interval_plot("", group.rows))


def _runs(runs: Sequence[RunAudit]) -> Markup:
    shown = sorted(runs, key=lambda run: run.gravity)[:MOST_RUNS]
    lead = "The gravest first. A call can take several numbered steps."
    if len(shown) < len(runs):
        lead += f" These are {len(shown):,} of {len(runs):,}."
    longest = max((run.steps for run in shown), default=0) or 1
    rows = (_run(run, longest) for run in shown)
    return section("Runs", lead, table(("Run", "Verdict", "Calls", "", "First violation"), rows, kind="runs"))


def _run(run: RunAudit, longest: int) -> list[Content]:
    verdict = tag("span", run.verdict, class_=run.verdict)
    length = (
        ("", "") if run.verdict is Verdict.INVALID else (f"{run.steps:,}", length_bar(run.steps / longest))
    )
    return [run.name, verdict, *length, joined(*_trouble(run))]


def _trouble(run: RunAudit) -> Iterator[Content]:
    if first := run.first:
        yield tag("b", f"Step {first.step:,}, {first.finding.code}")
        yield f": {first.finding.message}"
    elif run.verdict is not Verdict.CLEAN and run.result.findings:
        yield run.result.findings[-1].message
