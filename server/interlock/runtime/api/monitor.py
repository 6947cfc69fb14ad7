"""A run, as the program that starts it sees it."""

import os
import warnings
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Literal, Self

from interlock.core import listed
from interlock.protocol import read_workspace, workspace_folder
from interlock.runtime.admission import admit
from interlock.runtime.api.agent import Agent, agent_of
from interlock.runtime.api.errors import public_errors
from interlock.runtime.api.outcome import Outcome, outcome_of
from interlock.runtime.monitor import DEFAULT_TIMEOUT, Approvers, Session, Tools
from interlock.runtime.monitor.live.approvals import check_approvers
from interlock.runtime.monitor.live.tools import check_tools
from interlock.runtime.operations import Mode


class Monitor:
    """Holds one run. Use it from one event loop, and close it.

    Once it is closed, or its recording cannot be written, every call raises `InterlockError`.
    """

    _session: Session

    def __init__(self, *_: object, **__: object) -> None:
        raise TypeError("a run is started by Monitor.open(path)")

    @staticmethod
    def open(
        path: str | os.PathLike[str],
        *,
        mode: Literal["topology", "order", "mediated", "observe"] = "order",
        tools: Tools | None = None,
        record: str | os.PathLike[str] | None = None,
        force: bool = False,
        timeout: float | None = DEFAULT_TIMEOUT,
        approvers: Approvers | None = None,
        task: str = "",
    ) -> "Monitor":
        """Checks the workspace at a path, and starts a run. Raises `InterlockError` unless it is verified.

        `timeout` is how many seconds a call waits before it answers `timeout`; with None it waits on.
        """
        if mode not in list(Mode):
            raise ValueError(f"mode must be {listed(Mode, 'or')}, not {mode!r}")
        if not (timeout is None or (isinstance(timeout, int | float) and timeout >= 0)):
            raise ValueError(f"timeout must be a number of seconds or None, not {timeout!r}")
        check_tools(tools or {})
        check_approvers(approvers or {})
        with public_errors():
            folder = workspace_folder(Path(path)) or Path(path)
            admission = admit(read_workspace(folder), force=force)
            for finding in admission.warnings:
                warnings.warn(f"{finding.code} at line {finding.span.line}: {finding.message}", stacklevel=2)
            declared = (tool.id for tool in admission.protocol.topology.tools)
            if idle := [name for name in declared if name not in (tools or ())]:
                warnings.warn(f"tools has no function for {listed(idle)}, so nothing is done", stacklevel=2)
            session = Session.start(
                admission,
                folder,
                Mode(mode),
                None if record is None else Path(record),
                tools=tools,
                timeout=timeout,
                approvers=approvers,
                task=task,
            )
        return monitor_of(session)

    def agent(self, id: str) -> Agent:
        return agent_of(self._session, id)

    async def run(self, agents: Mapping[str, Callable[[Agent], Awaitable[object]]]) -> Outcome:
        """Runs a function for each agent until the run ends. One that raises or returns early has left."""
        if idle := [agent for agent in self._session.protocol.agents if agent not in agents]:
            raise ValueError(f"there is no function for {listed(idle)}")
        lives = {id: partial(function, self.agent(id)) for id, function in agents.items()}
        with public_errors():
            return outcome_of(await self._session.run(lives))

    async def ended(self) -> Outcome:
        with public_errors():
            return outcome_of(await self._session.ended())

    def stop(self, reason: str) -> None:
        """Ends the run, unless it has ended."""
        self._session.stop(reason)

    async def tools_returned(self) -> None:
        """Closing cuts off a tool that is still running, as one may be when a run ends badly."""
        await self._session.tools_returned()

    def close(self) -> None:
        self._session.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()


def monitor_of(session: Session) -> Monitor:
    monitor = object.__new__(Monitor)
    monitor._session = session
    return monitor
