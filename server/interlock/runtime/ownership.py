"""Whose each tool is."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from interlock.protocol import Protocol
from interlock.protocol.acts import Act
from interlock.topology import Topology

USES = Act.CALL_TOOL, Act.ISSUE
"""The operations that run a tool."""


def owners_of(topology: Topology, protocol: Protocol | None) -> Mapping[str, set[str]]:
    """The agents that list a tool, and those whose process calls it. A tool that is absent is everybody's."""
    owners = defaultdict(set)
    for agent in topology.agents:
        # An audit may take its rules from an ir.json that has other agents than the run.
        called = tools_in_steps(protocol, agent.id) if protocol and agent.id in protocol.role_of else ()
        for tool in (*agent.tools, *called):
            owners[tool].add(agent.id)
    return dict(owners)


def tools_in_steps(protocol: Protocol, agent: str) -> Iterator[str]:
    actions = (action for step in protocol.role_of[agent].steps.values() for action in step.actions)
    return (each.target.id for each in actions if each.target and each.act in USES)
