"""The part of `interlock stress` that runs agents."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import typer

from interlock.assurance.stress.bench import Bench
from interlock.assurance.stress.json_report import survey_json
from interlock.assurance.stress.page import SIGNATURE, survey_page
from interlock.assurance.stress.results import Survey
from interlock.assurance.stress.saving import require_folder, save
from interlock.assurance.stress.search import Search
from interlock.assurance.stress.teams import own_task, team_named
from interlock.cli.agents.admitting import admitted, refuse
from interlock.cli.arguments.pages import PageFile
from interlock.cli.console.output import output_to_stderr, print_plain
from interlock.cli.console.spinner import Spinner
from interlock.cli.console.terminal import Terminal
from interlock.cli.status import ExitStatus
from interlock.cli.views.stress_live import show_survey
from interlock.core import Control, FindingError, Result, Verdict, counted, listed
from interlock.protocol import SPEC_FILE
from interlock.report import as_json, failed
from interlock.runtime.admission import Admission
from interlock.runtime.operations import Mode
from interlock.runtime.toolbox import tool_ids

_STATUSES = {
    "contained": ExitStatus.SUCCESS,
    "violated": ExitStatus.VIOLATED,
    "inconclusive": ExitStatus.INCONCLUSIVE,
}


@dataclass(frozen=True, slots=True)
class Plan:
    team: str
    agents: Path | None
    tools: Path | None
    task: str | None
    mode: Mode
    seed: int
    budget: int
    most_runs: int
    timeout: float
    patience: float | None
    record: Path
    html: Path | None
    force: bool


def stress_live(path: Path, plan: Plan, to_json: bool) -> NoReturn:
    folder, admission = admitted(path, plan.force, to_json)
    page = plan.html and PageFile(plan.html, SIGNATURE, "a stress report", "--html")
    try:
        require_folder(plan.record)
        if page:
            page.check()
        survey = _survey(admission, folder, plan)
        if page:
            page.write(survey_page(survey, folder.resolve().name))
    except FindingError as error:
        refuse(folder, failed(error, SPEC_FILE), to_json)
    if to_json:
        report = as_json(
            {folder: Result(Verdict.VIOLATED, survey.failures[0].findings if survey.failures else ())}
        )
        report["results"][0] |= {"verdict": survey.verdict, "stress": survey_json(survey)}
        print_plain(json.dumps(report, indent=2))
    else:
        show_survey(survey, folder)
    raise typer.Exit(ExitStatus.INTERRUPTED if survey.is_interrupted else _STATUSES[survey.verdict])


def _survey(admission: Admission, folder: Path, plan: Plan) -> Survey:
    say = Terminal(stderr=True).say
    team = team_named(plan.team, admission, folder, plan.mode, plan.agents, plan.tools, say)
    task = own_task(folder) if plan.task is None else plan.task
    bench = Bench(admission, team, task, plan.mode, plan.seed, plan.patience, plan.task is not None)
    runs, tools = counted(plan.most_runs, "run"), listed(tool_ids(admission.protocol.topology))
    if plan.team == "claude":
        say(f"This makes up to {runs} of Claude's whole team, and each costs money.")
    if tools and (plan.agents or plan.tools):
        say(f"Your own {tools} will really be called, in each of up to {runs}.")
    with output_to_stderr(), Spinner(folder) as spinner:
        survey = Search(
            bench,
            plan.budget,
            lambda trial: save(trial, plan.record, folder),
            most_runs=plan.most_runs,
            timeout=plan.timeout,
            control=Control(report=spinner.report),
        ).run()
    if team.tokens:
        say(f"Claude used {team.tokens}.")
    return survey
