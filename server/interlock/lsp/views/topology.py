"""The request behind the topology view."""

import asyncio
from collections import defaultdict
from typing import Any

from interlock.core import Severity
from interlock.lsp.server import Server
from interlock.lsp.views.requests import RefusalError, workspace_of
from interlock.protocol import Protocol, Workspace, analyse, steps
from interlock.protocol.acts import Act
from interlock.report import place_json
from interlock.topology import ResourceKind, Store, Tool

TOPOLOGY = "interlock/topology"

_WRITES = (Act.COMMIT, Act.CONFIRM, Act.RETRACT, Act.CHANGE_TOOL, Act.REMOVE_TOOL)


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
        "stores": [
            _record(store, analysis.protocol) | {"retractable": store.retractable}
            for store in declared.stores
        ],
        "tools": [
            _record(tool, analysis.protocol)
            | {"effect": tool.effect.value, "may_time_out": tool.may_time_out}
            for tool in declared.tools
        ],
    }


def _record(record: Store | Tool, protocol: Protocol | None) -> dict[str, Any]:
    """Its users read a store, or choose or call a tool. Its changers write to it, or change or remove it."""

    def agents(*, changing: bool) -> list[str] | None:
        if protocol is None:
            return None
        return [
            agent
            for agent in protocol.agents
            if any(
                action.target == record and (action.act in _WRITES) == changing
                for step in protocol.role_of[agent].steps.values()
                for action in step.actions
            )
        ]

    users, changers = agents(changing=False), agents(changing=True)
    return {"id": record.id, "users": users, "changers": changers, "at": place_json(record.span)}


def _users(protocol: Protocol) -> dict[str, list[str]]:
    """The agents that change each variable."""
    users: dict[str, list[str]] = defaultdict(list)
    for role in protocol.roles:
        nodes = (node for step in role.steps.values() for node in step.nodes)
        for variable in {name for node in nodes for name in steps.changed_by(node)}:
            users[variable] += role.agents
    return users
