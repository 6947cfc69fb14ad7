"""A served run from its start to its end, and what the user is told of it."""

import asyncio
import socket
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import typer

from interlock.cli.agents.person import Person
from interlock.cli.agents.running import exit_status, show_outcome, toolbox_for
from interlock.cli.console.terminal import Terminal
from interlock.cli.status import ExitStatus
from interlock.cli.views.findings import show_refusal
from interlock.core import FindingError, listed
from interlock.mcp.team import web
from interlock.mcp.team.hosting import Host
from interlock.mcp.team.invitations import default_folder, invite
from interlock.runtime.admission import Admission
from interlock.runtime.claude.verifier import Verifier
from interlock.runtime.monitor import Approvers, Happening, Session
from interlock.runtime.operations import Mode
from interlock.runtime.prompts import prompts_for
from interlock.runtime.recording import Record
from interlock.runtime.resume import resume
from interlock.runtime.toolbox import Toolbox, functions_of

_NO_TLS = (
    "warning: other machines can reach this server, and it has no TLS. Anyone on the network can read the "
    "agents' tokens and messages. Prefer 127.0.0.1 behind an SSH tunnel or a TLS proxy."
)


@dataclass(frozen=True, slots=True)
class Plan:
    folder: Path
    admission: Admission
    mode: Mode
    record: Path | None
    tools: Path | None
    tool_timeout: float | None
    host: str
    port: int
    tokens: Path | None
    patience: float
    stdio_agent: str | None


async def hold(plan: Plan) -> ExitStatus:
    """Raises `FindingError`."""
    protocol, terminal = plan.admission.protocol, Terminal(stderr=plan.stdio_agent is not None)
    toolbox = toolbox_for(plan.tools, plan.tool_timeout, protocol.topology)
    prompts = prompts_for(plan.admission, plan.folder, plan.mode, Terminal(stderr=True).say)
    async with AsyncExitStack() as stack:
        guests = [agent for agent in protocol.agents if agent != plan.stdio_agent]
        listener = stack.enter_context(_listen(plan)) if guests else None
        person = Person(can_answer=plan.stdio_agent is None)
        session, steps = await _session(plan, toolbox, person.approvers(Verifier()))
        await stack.enter_async_context(session)
        session.listeners.append(_Commentary(partial(person.tell, terminal)).hear)
        host = Host(session, prompts, toolbox)
        if session.outcome:
            terminal.say(f"The run in {plan.record} has already ended. For a new one, name another file.")
        elif steps:
            terminal.say(f"Resuming the run in {plan.record} after step {steps:,}.")
        if listener:
            address, files = (
                web.Address.of(plan.host, listener.getsockname()),
                plan.tokens or default_folder(plan.folder),
            )
            await stack.enter_async_context(
                host.over_http(invite(files, guests, address.url), listener, address)
            )
            if not address.is_loopback:
                Terminal(stderr=True).say(_NO_TLS)
            terminal.say(f"Serving {plan.folder} in {plan.mode} mode at {address.url}")
            terminal.say("Give each agent's MCP client its own file, or `interlock serve --join FILE`:")
            terminal.show(terminal.styled(f"  {files / agent}.json") for agent in guests)
        return await _until_over(plan, session, host, terminal, is_resumed=steps > 0)


async def _until_over(
    plan: Plan, session: Session, host: Host, terminal: Terminal, *, is_resumed: bool
) -> ExitStatus:
    agent = plan.stdio_agent
    ended = asyncio.create_task(host.ended(plan.patience, is_resumed=is_resumed))
    stdio = [asyncio.create_task(host.over_stdio(agent))] if agent else []
    try:
        await asyncio.wait([ended, *stdio], return_when=asyncio.FIRST_COMPLETED)
        if agent and not ended.done() and session.referee.is_active(agent):
            await asyncio.gather(*stdio)
            reason = f"the client of {agent} closed the server"
            if not plan.record:
                session.leave(agent, reason)
            return _break_off(plan, session, terminal, reason)
        outcome = await ended
    except asyncio.CancelledError:
        _break_off(plan, session, terminal, "the server was interrupted")
        raise
    except FindingError as error:  # Here, since the SDK's task groups would wrap it.
        show_refusal(error.finding, plan.folder)
        return ExitStatus.INVALID
    finally:
        ended.cancel()
    show_outcome(outcome, plan.folder, terminal)
    await asyncio.gather(host.linger(), session.tools_returned(), *stdio)
    return exit_status(outcome)


def _break_off(plan: Plan, session: Session, terminal: Terminal, reason: str) -> ExitStatus:
    """A recorded run is left open, to be resumed."""
    if plan.record and not session.outcome:
        active = [agent for agent in session.protocol.agents if session.referee.is_active(agent)]
        terminal.say(f"paused: {reason} before {listed(active)} finished. The same command resumes the run.")
        return ExitStatus.INCONCLUSIVE
    session.stop(reason)
    assert session.outcome
    show_outcome(session.outcome, plan.folder, terminal)
    return exit_status(session.outcome)


def _listen(plan: Plan) -> socket.socket:
    try:
        return web.listen(plan.host, plan.port)
    except (OSError, UnicodeError) as error:
        reason = str(getattr(error, "strerror", None) or error).partition(" (")[0]
        message = f"cannot listen on {plan.host}, port {plan.port}: {reason}"
        raise typer.BadParameter(message, param_hint="--host or --port") from None


async def _session(plan: Plan, toolbox: Toolbox, approvers: Approvers) -> tuple[Session, int]:
    """With the number of steps that it took over from the recording."""
    tools = functions_of(toolbox)
    if plan.record:
        return await resume(
            plan.record, plan.admission, folder=plan.folder, mode=plan.mode, tools=tools, approvers=approvers
        )
    return Session.start(plan.admission, plan.folder, plan.mode, None, tools=tools, approvers=approvers), 0


class _Commentary:
    """Who comes and goes, and each block and fault. It shows nothing that agents tell each other."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self._joined: set[str] = set()

    def hear(self, record: Record) -> None:
        say, agent = self._say, record.agent
        if record.operation == Happening.LEAVE:
            say(f"{agent} has left: {record.arguments['reason']}")
        elif agent and agent not in self._joined:
            self._joined.add(agent)
            say(f"{agent} has joined")
        if record.status == "done" and record.operation in ("signal_done", "next_task"):
            say(f"{agent} has finished")
        if record.policy and record.policy.stops:
            say(f"{agent} is blocked: {record.reason}")
        for alarm in record.findings if agent else ():
            say(f"{alarm.code}: {alarm.message}")
