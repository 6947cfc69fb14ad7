"""The agents that a stress test runs. Each run gets a cast of its own, which remembers nothing."""

import inspect
import sys
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from random import Random
from types import ModuleType
from typing import Any, Protocol

from interlock import protocol as protocols
from interlock.assurance.stress.stage import Stage
from interlock.core import Code, Severity, listed
from interlock.llm import Tokens
from interlock.protocol.files import read_text
from interlock.runtime.admission import Admission
from interlock.runtime.api.agent import agent_of
from interlock.runtime.monitor import RunResult, Tools
from interlock.runtime.monitor.live.approvals import Approvers, check_approvers
from interlock.runtime.operations import Mode
from interlock.runtime.prompts import prompts_for, task_file
from interlock.runtime.recording.errors import refusal
from interlock.runtime.simulation import Walker
from interlock.runtime.simulation.schedule import OVERFLOW, first_values, overflows
from interlock.runtime.toolbox import MODULE, functions_in, imported
from interlock.topology.model import tla_name

PATIENCE = 30.0


class UnavailableError(Exception):
    """A run says nothing about the team, as when the model's service is down."""


@dataclass(frozen=True, slots=True)
class Cast:
    tools: Tools
    play: Callable[[Stage], Awaitable[RunResult]]
    reads_task: bool
    approvers: Approvers = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)


class Team(Protocol):
    name: str
    """`simulated`, `python` or `claude`."""
    patience: float
    """The seconds that one of its agents or tools may take."""
    tokens: Tokens | None
    """What its runs have cost so far."""

    def cast(self, task: str, seed: int) -> AbstractContextManager[Cast]:
        """Raises FindingError."""


def team_named(
    name: str,
    admission: Admission,
    folder: Path,
    mode: Mode,
    agents: Path | None,
    tools: Path | None,
    say: Callable[[str], None] = lambda _: None,
) -> Team:
    """`say` is told which of the user's prompts are taken up. Raises FindingError."""
    if agents:
        return PythonTeam(admission.protocol, agents, tools)
    if name == SimulatedTeam.name:
        return SimulatedTeam(admission.protocol)
    from interlock.assurance.stress.claude_team import ClaudeTeam

    return ClaudeTeam(admission.protocol.topology, prompts_for(admission, folder, mode, say), tools)


def own_task(folder: Path) -> str:
    return read_text(task_file(folder)) or ""


class SimulatedTeam:
    name, patience = "simulated", PATIENCE
    tokens: Tokens | None = None

    def __init__(self, protocol: protocols.Protocol) -> None:
        self._protocol = protocol

    @contextmanager
    def cast(self, task: str, seed: int) -> Iterator[Cast]:
        async def play(stage: Stage) -> RunResult:
            return await stage.run(
                {id: partial(_walk, stage, seed, random, id) for id in stage.protocol.agents}
            )

        random = Random(seed)
        tools = {tool.id: partial(_simulated_tool, tool.id) for tool in self._protocol.topology.tools}
        yield Cast(tools, play, reads_task=False, settings={"initial": first_values(self._protocol, random)})


async def _simulated_tool(name: str, /, **_: Any) -> str:
    return f"a simulated reply from {name}"


async def _walk(stage: Stage, seed: int, random: Random, agent: str) -> None:
    referee, walker = stage.referee, Walker(stage.referee, agent, seed)
    while referee.is_active(agent):
        await stage.turn(agent)
        if any(finding.severity is Severity.ERROR for finding in referee.findings):
            stage.stop("the run broke the protocol's rules")
        elif (intent := walker.intent()) is None:
            stage.leave(agent, "the monitor cannot follow its process")
        elif not overflows(referee, intent) or random.random() < OVERFLOW:
            walker.hear(await stage.call_in_turn(agent, *intent))


class PythonTeam:
    """A file with a function for each agent, and for each tool unless those are in another."""

    name, patience = "python", PATIENCE
    tokens: Tokens | None = None

    def __init__(self, protocol: protocols.Protocol, agents: Path, tools: Path | None) -> None:
        self._protocol, self._agents, self._tools = protocol, agents, tools or agents

    @contextmanager
    def cast(self, task: str, seed: int) -> Iterator[Cast]:
        with afresh(self._agents, self._tools):
            module = imported(self._agents)
            # If the agents import the tools' file, they must share its state with the monitor.
            with_tools = module if self._tools.resolve() == self._agents.resolve() else _loaded(self._tools)
            tools = functions_in(with_tools, self._tools, self._protocol.topology)
            functions = self._functions(module)
            readers = [id for id, each in functions.items() if "task" in inspect.signature(each).parameters]
            functions |= {id: partial(functions[id], task=task) for id in readers}
            yield Cast(
                tools, partial(run_functions, functions), bool(readers), approvers_in(module, self._agents)
            )

    def _functions(self, module: ModuleType) -> dict[str, Any]:
        functions = {agent: getattr(module, tla_name(agent), None) for agent in self._protocol.agents}
        if missing := [
            tla_name(id) for id, each in functions.items() if not inspect.iscoroutinefunction(each)
        ]:
            problem = f"has no async function {listed(missing, 'or')}"
            advice = f"it needs one for each agent of ir.json, as in `async def {missing[0]}(agent, task)`"
            raise refusal(self._agents, problem, advice, Code.CANNOT_RUN)
        return functions


async def run_functions(functions: Mapping[str, Any], stage: Stage) -> RunResult:
    """The user's, by agent. Each is given what it would be by `Monitor.run`."""
    return await stage.run({id: partial(function, agent_of(stage, id)) for id, function in functions.items()})


def approvers_in(module: ModuleType, path: Path) -> Approvers:
    approvers: Approvers = getattr(module, "approvers", {})
    try:
        check_approvers(approvers)
    except TypeError as error:
        raise refusal(path, "has wrong approvers", str(error), Code.CANNOT_RUN) from None
    return approvers


def _loaded(path: Path) -> ModuleType:
    module = sys.modules.get(path.stem)
    return module if module and _file_of(module) == path.resolve() else imported(path)


@contextmanager
def afresh(*files: Path) -> Iterator[None]:
    """Within it, the modules and packages beside these files are imported anew. Then all is as it was."""
    folders = {file.resolve().parent for file in files}
    entries = [entry for folder in folders if folder.is_dir() for entry in folder.iterdir()]
    # Another team's `tools` may have been imported already, as in one pytest run over both.
    own = {each.stem for each in entries if each.suffix == ".py" or (each / "__init__.py").is_file()}

    def take_out() -> dict[str, ModuleType]:
        loaded = {each.stem for each in entries if _is_in(sys.modules.get(each.stem), each.stem, folders)}
        tops = ((own - sys.stdlib_module_names) | loaded | {MODULE}) - {"interlock"}
        return {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] in tops}

    earlier, path = take_out(), sys.path[:]
    sys.path[:0] = dict.fromkeys(str(file.resolve().parent) for file in files)
    try:
        yield
    finally:
        take_out()
        sys.modules.update(earlier)
        sys.path[:] = path


def _is_in(module: ModuleType | None, name: str, folders: set[Path]) -> bool:
    homes = [_file_of(module), *(Path(each).resolve() for each in getattr(module, "__path__", ()))]
    return any(home and home.stem == name and home.parent in folders for home in homes)


def _file_of(module: ModuleType | None) -> Path | None:
    file = getattr(module, "__file__", None)
    return Path(file).resolve() if file else None
