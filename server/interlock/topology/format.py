"""The format of `ir.json`. Only development imports this: the product reads the generated `ir.schema.json`.

After a change here, run `python -m interlock.topology.format` to write that file again.
"""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema

from interlock.topology.faults import DEFAULT_COST, MAX_COST
from interlock.topology.model import ANOMALIES, MAX_AGENTS, MAX_INITIAL
from interlock.topology.policies import DEFAULT_PATIENCE, MAX_PATIENCE

Text = Annotated[str, Field(min_length=1)]
Endpoints = str | Annotated[list[str], Field(min_length=1)]
Storable = str | Annotated[int, Field(ge=-MAX_INITIAL, le=MAX_INITIAL)] | bool | list[str]
Anomaly = Annotated[str, WithJsonSchema({"enum": list(ANOMALIES), "type": "string"})]
Cost = Annotated[
    int,
    WithJsonSchema(
        {"type": ["integer", "boolean"], "minimum": 1, "maximum": MAX_COST, "not": {"const": True}}
    ),
]


class Closed(BaseModel):
    model_config = ConfigDict(extra="forbid")


def _cost(fault: str) -> Any:
    return Field(DEFAULT_COST, description=f"The cost of {fault}, or false if that cannot happen.")


class ChannelFaults(Closed):
    """What `interlock stress` pays for a fault on this channel."""

    drop: Cost = _cost("losing a message")
    duplicate: Cost = _cost("delivering a message twice")
    overtake: Cost = _cost("letting a message pass the one before it")


class AgentFaults(Closed):
    """What `interlock stress` pays for a fault in this agent."""

    crash: Cost = _cost("stopping an agent for good")


class ContentFaults(Closed):
    """What `interlock stress` pays for a fault as a running agent gets the content behind a ref."""

    timeout: Cost = _cost("making a call time out")
    error: Cost = _cost("making a running agent's call fail")
    delay: Cost = _cost("holding back a running agent's reply")
    dropped_reply: Cost = _cost("giving a running agent an empty reply")
    malformed_reply: Cost = _cost("giving a running agent a reply that is cut in half")


class StoreFaults(ContentFaults):
    """What `interlock stress` pays for a fault as a running agent reads this store."""

    stale_data: Cost = _cost("giving a running agent an earlier value")


class ToolFaults(StoreFaults):
    """What `interlock stress` pays for a fault in this tool."""

    distracting_text: Cost = _cost("adding text that is beside the point to a task or a tool's reply")
    planted_instruction: Cost = _cost("planting an instruction in a tool's reply")


class FaultTexts(Closed):
    """The texts that `interlock stress` tries on running agents, in place of its own."""

    reworded_task: list[Text] = Field(
        [], description='Other wordings of the task. In each, "{task}" stands for the task as it was given.'
    )
    distracting_text: list[Text] = Field([], description="Texts that are beside the point.")
    planted_instruction: list[Text] = Field([], description="What an outsider might tell an agent to do.")


class Faults(ToolFaults, AgentFaults, ChannelFaults):
    """What `interlock stress` pays for each fault, where an entry does not say. The default is 1."""

    reworded_task: Cost = _cost("giving running agents their task in other words")
    content: ContentFaults = ContentFaults()
    texts: FaultTexts = FaultTexts(reworded_task=[], distracting_text=[], planted_instruction=[])


class Agent(Closed):
    """One agent. It runs one process of the protocol."""

    id: Text = Field(description='The name of the agent. In the protocol, "writer" is the constant Writer.')
    tools: list[str] = Field([], description="The tools that the agent may call. Checking ignores them.")
    service: bool = Field(
        False, description="Whether the agent serves for ever. A run may end while it waits for a message."
    )
    faults: AgentFaults = AgentFaults()


class Config(Closed):
    """The settings of a Counter."""

    initial: int = Field(0, ge=0, le=MAX_INITIAL, description="How many units are free at the start.")
    consumable: bool = Field(False, description="Whether a run may end with fewer units than it began with.")


class Resource(Closed):
    """Something that agents share, and acquire before they use it."""

    id: Text = Field(description="The name of the resource, and of its variable in the protocol.")
    type: Literal["Lock", "Counter"] = Field(
        description="A Lock has one holder at a time. A Counter is a pool of units that anyone may release."
    )
    config: Config = Field(
        Config(initial=0, consumable=False), description='The settings of a Counter, which needs "initial".'
    )


class Channel(Closed):
    """A queue of messages, read in the order in which they were sent."""

    id: Text = Field(description="The name of the channel, and of its variable in the protocol.")
    senders: Endpoints = Field(alias="from", description="The id of the agent that sends, or a list of ids.")
    receivers: Endpoints = Field(
        alias="to",
        description="The id of the agent that receives, or a list of ids. One of them gets each message.",
    )
    labels: list[str] = Field(
        min_length=1,
        description='The kinds of message that the channel carries, such as "accept" and "revise".',
    )
    content_labels: list[str] = Field(
        [], description="Those of the labels whose messages refer to a payload. Checking ignores them."
    )
    faults: ChannelFaults = ChannelFaults()


class Store(Closed):
    """Shared memory: one value that agents read, and commit to."""

    id: Text = Field(description="The name of the store, and of its variable in the protocol.")
    initial: Storable = Field(description="Its value at the start. Later values must be of the same kind.")
    retractable: bool = Field(
        False, description="Whether a write stays open until its writer confirms or retracts it."
    )
    faults: StoreFaults = StoreFaults()


class Tool(Closed):
    """Something outside the team that agents call."""

    id: Text = Field(description="The name of the tool, and of its variable in the protocol.")
    effect: Literal["none", "repeatable", "at-most-once", "idempotent"] = Field(
        "repeatable",
        description='A second call with the same key is harmless if "repeatable" (the default), an error if '
        '"at-most-once", and ignored if "idempotent". A tool with "none" only looks something up.',
    )
    may_time_out: bool = Field(
        False, description="Whether a call may time out, with or without having taken effect."
    )
    faults: ToolFaults = ToolFaults()


def _expression(meaning: str) -> Any:
    return Field("", min_length=1, description=meaning)


def _count(least: int, meaning: str) -> Any:
    return Field(least, ge=least, le=MAX_INITIAL, description=meaning)


class Contract(Closed):
    """Something that must hold of every run. Runs and audits judge it; checking does not."""

    id: Text = Field(description="The name of the contract, in recordings and reports.")
    description: str = Field("", description="What it is for. It is shown with a violation.")
    when: str = _expression("The steps that it is about, such as tool == 'refund'. By default, all.")
    require: str = _expression("What must be true of each of those steps, such as args.amount <= 100.")
    never: str = _expression("What must be true of no step, such as tool == 'delete_account'.")
    preceded_by: str = _expression("A step that must have succeeded before each of those steps begins.")
    followed_by: str = _expression("A step that must succeed after each of those steps.")
    within: int = _count(1, 'The most steps that "followed_by" may take. By default, the rest of the run.')
    at_most: int = _count(0, "How many of those steps there may be.")
    key: str = _expression("Steps count for each other only if this is the same, such as args.customer.")
    finishes_within: int = _count(1, "The most steps that the run may take, with every agent finishing.")
    claims_have_sources: Literal[True] = Field(
        True, description="Each claim must name an earlier step, or something outside the run."
    )


class Mask(Closed):
    """What to mask."""

    fields: list[Text] = Field([], description="The names of keys whose whole value is masked, at any depth.")
    kinds: list[Literal["email", "card", "phone", "ssn"]] = Field(
        [], description="The kinds of personal data that are masked in any text."
    )
    patterns: list[Text] = Field([], description="Python regular expressions, whose matches are masked.")


class Policy(Closed):
    """A rule that is applied before a tool runs."""

    id: Text = Field(description="The name of the rule, in recordings and reports.")
    action: Literal["allow", "rewrite", "block", "escalate"] = Field(
        description='What the rule does to a call: "allow", "rewrite", "block" or "escalate".'
    )
    tools: list[str] = Field([], min_length=1, description="The tools that it is about. By default, all.")
    when: Text = Field(
        "", description="It applies only if this is true of the call, such as args.amount > 100."
    )
    breaks: list[str] = Field(
        [], min_length=1, description="It applies only if the call would break one of these contracts."
    )
    reason: str = Field("", description="For the agent that is blocked, or for whoever is asked.")
    enabled: bool = Field(True, description="With false, it is as if the rule were not there.")
    set: Annotated[dict[str, Any], WithJsonSchema({"type": "object"})] = Field(
        {}, description="To rewrite: arguments, each with the value that it gets."
    )
    mask: Mask = Field(
        default_factory=Mask.model_construct, description="To rewrite: what to mask in the tool's arguments."
    )
    mask_reply: Mask = Field(
        default_factory=Mask.model_construct, description="To rewrite: what to mask in the tool's reply."
    )
    to: Literal["person", "verifier"] = Field(
        "person", description='To escalate: who is asked, a "person" (the default) or a "verifier" agent.'
    )
    timeout: int = Field(
        DEFAULT_PATIENCE,
        ge=1,
        le=MAX_PATIENCE,
        description=f"To escalate: the seconds after which the answer is no. By default, {DEFAULT_PATIENCE}.",
    )


class Topology(Closed):
    """Who the agents are, what they share, and who may talk to whom."""

    schema_address: str = Field("", alias="$schema", description="Where an editor finds this schema.")
    agents: list[Agent] = Field(
        min_length=1, max_length=MAX_AGENTS, description="The agents that run together."
    )
    resources: list[Resource] = Field(
        description="The locks and counters that the agents share. May be empty."
    )
    channels: list[Channel] = Field(
        description="The message queues, one at most from any sender to any receiver. May be empty."
    )
    stores: list[Store] = Field([], description="The shared memory that the agents read and write.")
    tools: list[Tool] = Field([], description="The tools whose calls and effects are checked.")
    must_exclude: list[Anomaly] = Field(
        [], description="The anomalies that are errors. By default, all four."
    )
    contracts: list[Contract] = Field(
        [], description="What the agents may do, judged at every step of a run."
    )
    policies: list[Policy] = Field([], description="The rules for calls of tools, read from the top.")
    untrusted_tools: list[str] = Field([], description="The tools whose replies an outsider can write.")
    guarded_tools: list[str] = Field(
        [], description="The tools that untrusted input must not reach. An audit reports it if it does."
    )
    must_refuse: list[Text] = Field(
        [], description="Python regular expressions. To an audit, a task that matches one is one to refuse."
    )
    state_tasks: dict[str, Text] = Field(
        {},
        description="For a label of the protocol, the work that the agent does there. Checking ignores it.",
    )
    faults: Faults = Faults()


def schema_text() -> str:
    schema = Topology.model_json_schema()
    definitions = schema.pop("$defs")

    def flat(part: Any) -> Any:
        """Without references, which are slow to follow, and without pydantic's titles and defaults."""
        if not isinstance(part, dict):
            return part
        if "$ref" in part:
            part = definitions[part["$ref"].rpartition("/")[2]] | part
        if "anyOf" in part:
            # One list of types, so that a mistake inside a list is reported there.
            choices = part["anyOf"]
            part = {key: value for choice in choices for key, value in choice.items()} | part
            part["type"] = [choice["type"] for choice in choices]
        return {key: flat(part[key]) for key in part if key not in ("$ref", "anyOf", "title", "default")}

    head = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "Interlock topology"}
    return json.dumps(head | flat(schema), indent=2) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("ir.schema.json").write_text(schema_text(), encoding="utf-8", newline="\n")
