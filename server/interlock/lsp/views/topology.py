"""The request behind the topology view."""

import asyncio
from collections import defaultdict
from typing import Any

from interlock.core import Severity
from interlock.lsp.server import Server
from interlock.lsp.views.requests import RefusalError, workspace_of
from interlock.protocol import Protocol, Workspace, analyse, steps
from interlock.report import place_json
from interlock.topology import ResourceKind

TOPOLOGY = "interlock/topology"


async def topology(server: Server, params: Any) -> dict[str, Any]:
    return await asyncio.to_thread(_graph, workspace_of(server, params))


def _graph(workspace: Workspace) -> dict[str, Any]:
    analysis = analyse(workspace)
    if (declared := analysis.topology) is None:
        errors = (finding for finding in analysis.findings if finding.severity is Severity.ERROR)
        first = next(error for error in errors if error.span.source == workspace.topology)
        raise RefusalError(
            f"{workspace.topology.name} has an error at line {first.span.line}: {first.message}"
        )
    users = _users(analysis.protocol) if analysis.protocol else None
    return {
        "agents": [
            {"id": agent.id, "service": agent.service, "at": place_json(agent.span)}
            for agent in declared.agents
        ],
        "channels": [
            {
                "id": channel.id,
                "from": channel.senders,
                "to": channel.receivers,
                "labels": channel.labels,
                "at": place_json(channel.span),
            }
            for channel in declared.channels
        ],
        "resources": [
            {
                "id": resource.id,
                "units": resource.initial if resource.kind is ResourceKind.COUNTER else None,
                "users": None if users is None else users[resource.variable],
                "at": place_json(resource.span),
            }
            for resource in declared.resources
        ],
    }


def _users(protocol: Protocol) -> dict[str, list[str]]:
    """The agents that change each variable."""
    users: dict[str, list[str]] = defaultdict(list)
    for role in protocol.roles:
        nodes = (node for step in role.steps.values() for node in step.nodes)
        for variable in {name for node in nodes for name in steps.changed_by(node)}:
            users[variable] += role.agents
    return users
