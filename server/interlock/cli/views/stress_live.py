"""A stress test of running agents, laid out for a person."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.text import Text

from interlock.assurance.faults import Fate
from interlock.assurance.stress.results import Failure, Survey
from interlock.assurance.stress.trial import UNFINISHED
from interlock.assurance.stress.wording import conclusion, fate_words, fault_words, site_words
from interlock.cli.console.terminal import Terminal
from interlock.cli.views.findings import ResultView
from interlock.cli.views.stress import aligned
from interlock.core import Result, Severity, Verdict, counted
from interlock.report.estimate import percent
from interlock.topology.live_faults import LiveKind

_STYLES = {"contained": "bold green", "violated": "bold red", "inconclusive": "bold yellow"}
_MOST_FAILURES, _MOST_BREACHES, _MOST_SITES = 5, 3, 30


def show_survey(survey: Survey, folder: Path) -> None:
    """The last line begins with the verdict, for scripts."""
    terminal = Terminal()
    if survey.failures and survey.failures[0].breaches[0].code != UNFINISHED:
        errors = tuple(each for each in survey.failures[0].findings if each.severity is Severity.ERROR)
        ResultView(folder, terminal, None).show_findings(Result(Verdict.VIOLATED, errors[:1]))
    lines = [*_failures(survey, terminal), *_singles(survey.singles, terminal), *_robustness(survey)]
    lines += terminal.wrapped(terminal.styled(conclusion(survey), "bold"))
    remark = f"{counted(survey.runs, 'run')} of {survey.agents} agents, seed {survey.seed}"
    verdict = (
        Text() + terminal.styled(survey.verdict, _STYLES[survey.verdict]) + terminal.styled(f": {folder}")
    )
    terminal.show([*lines, *terminal.wrapped(verdict + terminal.styled(f" ({remark})", "dim"))])


def _failures(survey: Survey, terminal: Terminal) -> Iterator[Text]:
    for failure in survey.failures[:_MOST_FAILURES]:
        yield terminal.styled(f"Failure at cost {failure.cost}, saved as {failure.recording}", "bold")
        yield from (Text("  ") + terminal.styled(*line) for line in _story(failure))
        yield Text()
    if more := survey.failures[_MOST_FAILURES:]:
        words = f"{counted(len(more), 'more failure')}, saved beside these; --json and --html list them all"
        yield from (Text(words, "dim"), Text())


def _story(failure: Failure) -> Iterator[tuple[str, str]]:
    events = [
        (fate.step, f"{fault_words(fate.injected)}: {fate_words(fate)}", "magenta")
        for fate in failure.fates
        if fate.injected
    ]
    events += [(each.step, each.message, "red") for each in failure.breaches[:_MOST_BREACHES]]
    for step, words, style in sorted(events, key=lambda event: event[0]):
        yield f"{step or '':>3}{'.' if step else ' '} {words}", style
    if failure.recurs is False:
        yield "a second run with these faults went otherwise", "yellow"


def _singles(fates: Sequence[Fate], terminal: Terminal) -> Iterator[Text]:
    cells: dict[str, dict[str, list[Fate]]] = defaultdict(lambda: defaultdict(list))
    for fate in sorted(fates, key=lambda fate: fate.step):
        assert fate.injected
        cells[site_words(fate.injected.site)][fate.kind].append(fate)
    if not cells:
        return
    kinds = [kind for kind in LiveKind if any(kind in row for row in cells.values())]
    rows = [[Text(), *(Text(kind.partition("_")[0], "underline") for kind in kinds)]]
    for site, row in list(cells.items())[:_MOST_SITES]:
        rows.append([terminal.styled(site, "cyan"), *(_cell(row[kind]) for kind in kinds)])
    yield Text("Each fault alone (D detected, M mitigated, C contained):", "bold")
    yield from aligned(rows)
    if len(cells) > _MOST_SITES:
        yield Text(f"  ... and {len(cells) - _MOST_SITES:,} more; --json and --html list them all", "dim")
    yield Text()


def _cell(fates: Sequence[Fate]) -> Text:
    """Of a fault's variants, such as its texts: a letter stands only if it holds for all."""
    if not fates:
        return Text()
    answers = zip(*((fate.detected, fate.mitigated, fate.contained) for fate in fates), strict=True)
    letters = "".join(letter if all(each) else "-" for letter, each in zip("DMC", answers, strict=True))
    return Text(letters, "green" if letters.endswith("C") else "red")


def _robustness(survey: Survey) -> Iterator[Text]:
    if len(survey.levels) < 2:
        return
    rows = [[Text(word, "underline") for word in ("budget", "sets tried", "contained", "robustness")]]
    for budget, tried, contained, left in survey.robustness:
        share = f"unknown: {left:,} or more untried" if left else percent(contained / tried)
        rows.append([Text(cell) for cell in (str(budget), f"{tried:,}", f"{contained:,}", share)])
    yield from (*aligned(rows), Text())
