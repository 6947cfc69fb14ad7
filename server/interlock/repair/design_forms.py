"""What Claude is asked for in a design, and how its replies become files.

The forms are lax on purpose: the usual checks then say what is wrong, and Claude gets another round.
"""

import json
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal

from pydantic import BaseModel, Field

from interlock.core import FindingError, Source
from interlock.protocol import SPEC_FILE, TOPOLOGY_FILE, Workspace, scaffold
from interlock.protocol.bookkeeping import GIVING_UP
from interlock.protocol.scaffold import templates
from interlock.repair.prompts import LANGUAGE
from interlock.topology import Topology

_ROLE = f"You turn a description of a team of agents into a protocol that verifies.\n\n{LANGUAGE}"

TOPOLOGY = f"""{_ROLE}

First write the topology. Keep the description's own names; an id has only letters, digits and underscores. \
Give a Lock to each thing that one agent may use at a time, and a Counter to each pool of several. Add a \
channel wherever one agent must wait for another or tell it something, directly and not through a hub. One \
channel at most leads from any agent to any other. Give it a label for each outcome, failures included. Add \
a store for each shared value that an agent reads and later acts on, retractable if a write to it can be \
withdrawn. Add a tool for each outside service whose effect, retry, or change matters; plain work needs \
none. Declare nothing that the protocol will not use."""

PROCESSES = f"""{_ROLE}

The topology is fixed, and Protocol.tla has been laid out from it. Write each agent's whole process, with \
the first line that it has there. Be faithful to the description:
- Each piece of work has its own label and `\\* domain:` comment, between the acquire and the release of \
what it needs.
- Each decision is an `either` with all of its outcomes, and each failure has its recovery.
- A revision that may repeat is a `goto` loop, not one round.
- Collect every input before deciding, and accept messages from several senders in any order.
- Take locks in one order everywhere, and hold none while waiting for a message.
- Declare the variables that it needs. Read a store with read, and keep that read fresh up to the commit or \
effect, by a lock or by validate. Await final writes before an effect, and earlier effects before a later \
one. Pin a tool that may change. Retry an at-most-once call only if its key is not in tool.ran.
- Give up on a wait only where the description has a timeout. If the agents may then stand still until it \
fires, write `\\* interlock: ignore[masked-deadlock]` on that line.
- Use every channel, resource, store and tool, and tell each agent when it may finish."""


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


class Store(BaseModel):
    id: str
    initial: str | int | bool | list[str]
    retractable: bool = Field(False, description="True only if a write may be withdrawn later.")


class Tool(BaseModel):
    id: str
    effect: Literal["none", "repeatable", "at-most-once", "idempotent"] = Field(
        "repeatable",
        description="none only looks something up. A repeat with the same key is harmless if repeatable, an "
        "error if at-most-once, and ignored by the service if idempotent.",
    )
    may_time_out: bool = Field(False, description="True if a call may time out, with or without its effect.")


class TopologyDraft(BaseModel):
    agents: list[Agent]
    resources: list[Resource]
    channels: list[Channel]
    stores: list[Store] = []
    tools: list[Tool] = []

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
        for key, records in (("stores", self.stores), ("tools", self.tools)):
            parts |= {key: [each.model_dump(exclude_defaults=True) for each in records]} if records else {}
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
        drafted = replace(scaffolded, spec=Source(SPEC_FILE, text))
        # The macros that give up are written only once they are called. The check reports a syntax error.
        with suppress(FindingError):
            return scaffold(drafted) if any(act in text for act in GIVING_UP) else drafted
        return drafted


def _resource_json(resource: Resource) -> dict[str, Any]:
    config = resource.model_dump(include={"initial", "consumable"}, exclude_defaults=True)
    entry: dict[str, Any] = {"id": resource.id, "type": resource.type}
    return entry | {"config": config} if resource.type == "Counter" else entry


def _list_text(entries: list[dict[str, Any]]) -> str:
    lines = ",\n".join(f"    {json.dumps(entry, ensure_ascii=False)}" for entry in entries)
    return f"[\n{lines}\n  ]" if entries else "[]"
