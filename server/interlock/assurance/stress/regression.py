"""A saved failure as a test of the code as it is now."""

import os
import warnings
from collections.abc import Iterable
from pathlib import Path

from interlock.assurance.stress.bench import Bench
from interlock.assurance.stress.teams import UnavailableError, own_task, team_named
from interlock.assurance.stress.trial import Breach, Schedule, Trial, breaches_in
from interlock.assurance.stress.wording import fault_words, faults_words
from interlock.core import Code, FindingError
from interlock.protocol import read_workspace, workspace_folder
from interlock.runtime.admission import admit
from interlock.runtime.api.errors import public_errors
from interlock.runtime.operations import Mode
from interlock.runtime.recording import Reader
from interlock.runtime.recording.errors import refusal
from interlock.runtime.toolbox import tool_ids
from interlock.topology import Topology

_Path = str | os.PathLike[str]
_AGAIN = "remove it, and stress the team again"


def assert_contained(
    recording: _Path,
    workspace: _Path,
    *,
    agents: _Path | None = None,
    tools: _Path | None = None,
    task: str | None = None,
) -> None:
    """Runs the team again with the seed and faults of a failure that `interlock stress` saved.

    The workspace and the files are used as they are now, and the keywords are that command's flags. Raises
    `AssertionError` if the run goes wrong, and `InterlockError` if it cannot be made.
    """
    __tracebackhide__ = True
    path, folder = Path(recording), workspace_folder(Path(workspace)) or Path(workspace)
    with public_errors():
        trial = _run_again(path, folder, _file(agents), _file(tools), task)
    if trial.breaches:
        lines = (f"  step {each.step}: {each.code}: {each.message}" for each in trial.breaches)
        raise AssertionError("\n".join([f"with {faults_words(trial.faults)}:", *lines]))
    for fault in trial.missed:
        warnings.warn(f"the run no longer has a place for {fault_words(fault)}", stacklevel=2)


def _run_again(path: Path, folder: Path, agents: Path | None, tools: Path | None, task: str | None) -> Trial:
    reader = Reader(path)
    header = reader.header
    match header.settings.get("stress"):
        case {"agents": "simulated" | "python" | "claude" as name, "seed": int(seed), "task_given": given}:
            pass
        case _:
            raise _refusal(path, "is not a failure that a stress test saved", "`interlock stress` makes one")
    if name == "python" and not agents:
        raise _refusal(path, "is a run of Python agents", "pass their file as agents=")
    if given and task is None:
        raise _refusal(path, "is a run with a --task, which it does not hold", "pass its text as task=")
    if name == "claude" and header.settings.get("tools") and not (agents or tools):
        raise _refusal(path, "is a run with --tools", "pass their file as tools=")
    if header.mode not in list(Mode):
        raise _refusal(path, f"has the unknown mode {header.mode}", "upgrade Interlock to run it")
    is_forced, mode = header.settings["stress"].get("forced") is True, Mode(header.mode)
    admission = admit(read_workspace(folder), force=is_forced)
    _check_names(path, header.faults, breaches_in(list(reader)), admission.protocol.topology)
    team = team_named(name, admission, folder, mode, agents, tools)
    bench = Bench(admission, team, own_task(folder) if task is None else task, mode, seed)
    try:
        trial = bench.run(header.faults)
    except UnavailableError as error:
        raise _refusal(path, "could not be run again", str(error)) from None
    # A fix may rightly spare the team a later fault, as by giving up after the first.
    if not trial.breaches and header.faults and header.faults[0] in trial.missed:
        problem = f"tests nothing now: the run has no place for {fault_words(header.faults[0])}"
        raise _refusal(path, problem, _AGAIN)
    return trial


def _file(given: _Path | None) -> Path | None:
    return Path(given) if given else None


def _check_names(path: Path, faults: Schedule, breaches: Iterable[Breach], topology: Topology) -> None:
    """After a rename no fault would strike, or nothing would judge, and the test would pass for nothing."""
    known = {"", *tool_ids(topology), *(each.id for each in topology.agents)}
    known |= {each.id for each in topology.stores}
    for name in (name for fault in faults for name in (fault.agent, fault.target) if name not in known):
        raise _refusal(path, f"has a fault of {name}, which ir.json no longer has", _AGAIN)
    contracts = {"", *(each.id for each in topology.contracts)}
    for id in (each.contract for each in breaches if each.contract not in contracts):
        raise _refusal(path, f"broke the contract {id}, which ir.json no longer has", _AGAIN)


def _refusal(path: Path, problem: str, advice: str) -> FindingError:
    return refusal(path, problem, advice, Code.CANNOT_RUN)
