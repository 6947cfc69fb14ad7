"""The part of `interlock run` that puts Claude in each agent's place."""

import asyncio
from pathlib import Path

from interlock.cli.agents.person import Person
from interlock.cli.console.output import output_to_stderr
from interlock.cli.console.terminal import Terminal
from interlock.core import Code, Finding, FindingError, Source
from interlock.llm import Limits, ModelError, ModelSettings
from interlock.protocol.files import read_text
from interlock.runtime.admission import Admission
from interlock.runtime.claude.team import Team
from interlock.runtime.monitor import RunResult, Session
from interlock.runtime.operations import Mode
from interlock.runtime.prompts import prompts_for, task_file
from interlock.runtime.recording import END, RUNNING, Record
from interlock.runtime.recording.words import target_of, words_of
from interlock.runtime.toolbox import Toolbox


def team_for(
    admission: Admission, folder: Path, mode: Mode, task: str | None, toolbox: Toolbox, limits: Limits
) -> Team:
    """Says on standard error which of the user's files it takes up. Raises FindingError."""
    terminal = Terminal(stderr=True)
    prompts = prompts_for(admission, folder, mode, terminal.say)
    described = task_file(folder)
    if task is None and (task := read_text(described)):
        terminal.say(f"The task is {described}")
    try:
        return Team(prompts, task or "", toolbox, limits, ModelSettings())
    except ModelError as error:
        finding = Finding(Code.CANNOT_RUN, str(error), Source("", "").span(), "--simulate needs no model")
        raise FindingError(finding) from None


def run_team(team: Team, admission: Admission, folder: Path, mode: Mode, record: Path | None) -> RunResult:
    """Each step, and whatever the user's tools print, goes to standard error. Raises FindingError."""
    terminal = Terminal(stderr=True)
    width = max(map(len, admission.protocol.agents))
    started: dict[int, str] = {}
    person = Person()

    def show(step: Record) -> None:
        if step.status == RUNNING:
            started[step.step] = target_of(step)
        tool = next((started[link] for link in step.links if link in started), "")
        if step.operation != END:
            person.tell(terminal, f"{step.step:>4}. {step.agent:<{width}}  {words_of(step, tool)}")

    async def run() -> RunResult:
        tools, approvers = team.functions, person.approvers(team.verifier)
        async with Session.start(
            admission, folder, mode, record, tools=tools, approvers=approvers, task=team.task
        ) as session:
            session.listeners.append(show)
            outcome = await team.run(session)
            await session.tools_returned()
            return outcome

    with output_to_stderr():
        return asyncio.run(run())
