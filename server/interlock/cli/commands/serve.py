"""`interlock serve`."""

import asyncio
from pathlib import Path
from typing import Annotated

import typer

from interlock.cli.agents.admitting import ForceOption, admitted
from interlock.cli.agents.running import ModeOption, PatienceOption, ToolsOption, ToolTimeoutOption
from interlock.cli.status import ExitStatus
from interlock.cli.views.findings import show_refusal
from interlock.core import FindingError, listed
from interlock.runtime.operations import Mode


def serve(
    context: typer.Context,
    path: Annotated[Path, typer.Argument(metavar="PATH", readable=False, help="The workspace.")] = Path(),
    mode: ModeOption = Mode.ORDER,
    record: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", readable=False, help="Write every step to this file, or resume its run."
        ),
    ] = None,
    force: ForceOption = False,
    tools: ToolsOption = None,
    tool_timeout: ToolTimeoutOption = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where to listen. There is no TLS.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 is any free port.")] = 8747,
    tokens: Annotated[
        Path | None,
        typer.Option(metavar="DIR", readable=False, help="Where to keep each agent's file, with its token."),
    ] = None,
    patience: PatienceOption = 1800,
    agent: Annotated[
        str | None, typer.Option(metavar="ID", help="Serve this agent on standard input and output.")
    ] = None,
    join: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", readable=False, help="Start no run: relay stdio to the one in this agent's file."
        ),
    ] = None,
) -> None:
    """Offer the monitor to agents of any framework, over MCP.

    The protocol must be verified. Each agent gets a file with the server's address and a token of its own.

    Exits 0 if every agent finishes, 1 on a violation, 2 if the run cannot start, and 3 if it is unfinished.
    """
    if not host.strip():
        raise typer.BadParameter("give a name or address of this machine", param_hint="--host")
    if join:
        sources = [context.get_parameter_source(name) for name in context.params if name != "join"]
        if any(source and source.name == "COMMANDLINE" for source in sources):
            raise typer.BadParameter(
                "it takes no other argument, since it starts no run", param_hint="--join"
            )
        return _relay(join)
    folder, admission = admitted(path, force)
    if agent is not None and agent not in admission.protocol.agents:
        raise typer.BadParameter(f"give {listed(admission.protocol.agents, 'or')}", param_hint="--agent")

    # The SDK is too slow to import for the sake of --help.
    from interlock.cli.agents.serving import Plan, hold

    plan = Plan(folder, admission, mode, record, tools, tool_timeout, host, port, tokens, patience, agent)
    try:
        raise typer.Exit(asyncio.run(hold(plan)))
    except FindingError as error:
        show_refusal(error.finding, folder)
        raise typer.Exit(ExitStatus.INVALID) from None


def _relay(file: Path) -> None:
    from interlock.mcp.team.invitations import read_invitation
    from interlock.mcp.team.relay import relay

    try:
        invitation = read_invitation(file)
    except FindingError as error:
        show_refusal(error.finding, file.parent)
        raise typer.Exit(ExitStatus.INVALID) from None
    asyncio.run(relay(invitation))
