"""What Claude is asked for in a design, and how its replies become files.

The forms are lax on purpose: the usual checks then say what is wrong, and Claude gets another round.
"""

import json
from dataclasses import replace
from typing import Any, Literal

from pydantic import BaseModel, Field

from interlock.core import Source
from interlock.protocol import SPEC_FILE, TOPOLOGY_FILE, Workspace
from interlock.protocol.scaffold import templates
from interlock.repair.prompts import LANGUAGE
from interlock.topology import Topology

_ROLE = f"You turn a description of a team of agents into a protocol that verifies.\n\n{LANGUAGE}"

TOPOLOGY = f"""{_ROLE}

First write the topology. Keep the description's own names; an id has only letters, digits and underscores. \
Give a Lock to each thing that one agent may use at a time, and a Counter to each pool of several. Add a \
channel wherever one agent must wait for another or tell it something, directly and not through a hub. One \
channel at most leads from any agent to any other. Give it a label for each outcome, failures included. \
Declare nothing that the protocol will not use."""

PROCESSES = f"""{_ROLE}

The topology is fixed, and Protocol.tla has been laid out from it. Write each agent's whole process, with \
the first line that it has there. Be faithful to the description:
- Each piece of work has its own label and `\\* domain:` comment, between the acquire and the release of \
what it needs.
- Each decision is an `either` with all of its outcomes, and each failure has its recovery.
- A revision that may repeat is a `goto` loop, not one round.
- Collect every input before deciding, and accept messages from several senders in any order.
- Take locks in one order everywhere, and hold none while waiting for a message.
- Use every channel and resource, and tell each agent when it may finish."""


class Agent(BaseModel):
    id: str
    service: bool = Field(False, description="True only if it serves for ever, and need not finish.")


class Resource(BaseModel):
    id: str
    type: Literal["Lock", "Counter"]
    initial: int | None = Field(None, description="For a Counter: how many units there are.")
    consumable: bool = Field(False, description="True only for a Counter whose units are used up.")


class Channel(BaseModel):
    id: str
    sender: str
    receiver: str
    labels: list[str]


class TopologyDraft(BaseModel):
    agents: list[Agent]
    resources: list[Resource]
    channels: list[Channel]

    def source(self) -> Source:
        """One entry a line, as a person would write it."""
        parts = {
            "agents": [agent.model_dump(exclude_defaults=True) for agent in self.agents],
            "resources": [_resource_json(resource) for resource in self.resources],
            "channels": [
                {"id": each.id, "from": each.sender, "to": each.receiver, "labels": each.labels}
                for each in self.channels
            ],
        }
        lists = ",\n".join(f'  "{key}": {_list_text(entries)}' for key, entries in parts.items())
        return Source(TOPOLOGY_FILE, f"{{\n{lists}\n}}\n")


class Process(BaseModel):
    agent: str = Field(description="The agent's id in ir.json.")
    text: str = Field(description="From `fair process` to its closing brace.")


class ProcessesDraft(BaseModel):
    processes: list[Process]

    def within(self, scaffolded: Workspace, topology: Topology) -> Workspace:
        """An agent that was left out keeps its TODO, which the check reports."""
        assert scaffolded.spec
        text = scaffolded.spec.text
        written = {process.agent: process.text.strip() for process in self.processes}
        for agent in topology.agents:
            stub = templates.process(agent, templates.stub(agent, topology))
            text = text.replace(stub, written.get(agent.id, stub), 1)
        return replace(scaffolded, spec=Source(SPEC_FILE, text))


def _resource_json(resource: Resource) -> dict[str, Any]:
    config = resource.model_dump(include={"initial", "consumable"}, exclude_defaults=True)
    entry: dict[str, Any] = {"id": resource.id, "type": resource.type}
    return entry | {"config": config} if resource.type == "Counter" else entry


def _list_text(entries: list[dict[str, Any]]) -> str:
    lines = ",\n".join(f"    {json.dumps(entry, ensure_ascii=False)}" for entry in entries)
    return f"[\n{lines}\n  ]" if entries else "[]"
