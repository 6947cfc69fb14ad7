"""The rules that a schema cannot state. They read a tree that fits the schema."""

from collections.abc import Iterator
from itertools import product

from interlock.core import Code, Finding, Fix, Note, listed, unknown_name
from interlock.topology.jsonsyntax import quoted
from interlock.topology.jsontree import Node
from interlock.topology.model import MAX_AGENTS, ResourceKind


def rule_findings(root: Node) -> Iterator[Finding]:
    agents = {agent["id"].value for agent in root.entries("agents")}
    for resource in root.entries("resources"):
        yield from _missing_initial(resource)
    for channel in root.entries("channels"):
        yield from _unknown_agents(channel, agents)
        yield from _unknown_content_labels(channel)
    yield from _duplicate_routes(root.entries("channels"), agents)


def repeated_entries(root: Node) -> Iterator[Finding]:
    for channel, key in product(root.entries("channels"), ("from", "to", "labels", "content_labels")):
        seen: dict[str, Node] = {}
        for entry in channel.entries(key):
            if (first := seen.setdefault(entry.value, entry)) is not entry:
                yield Finding(
                    Code.REPEATED_ENTRY,
                    f"{quoted(key)} already lists {quoted(entry.value)}",
                    entry.inner,
                    notes=(Note(first.inner, "it is first listed here"),),
                    fixes=(Fix("Remove the repeat", channel[key].removal(entry)),),
                )


def _missing_initial(resource: Node) -> Iterator[Finding]:
    if resource["type"].value == ResourceKind.COUNTER and "initial" not in resource.value.get("config", {}):
        message = f"the Counter {quoted(resource['id'].value)} needs an initial value"
        detail = 'say how many units are free at the start, as in "config": {"initial": 2}'
        yield Finding(Code.SCHEMA, message, resource["type"].inner, detail)


def _unknown_agents(channel: Node, agents: set[str]) -> Iterator[Finding]:
    for end in channel.entries("from") + channel.entries("to"):
        if end.value not in agents:
            message = f"there is no agent {quoted(end.value)}"
            detail = 'each end of a channel is an id from "agents"'
            yield unknown_entry(Code.UNKNOWN_AGENT, message, end, agents, detail)


def _unknown_content_labels(channel: Node) -> Iterator[Finding]:
    labels = set(channel["labels"].value)
    for label in channel.entries("content_labels"):
        if label.value not in labels:
            message = f"{quoted(label.value)} is not among this channel's labels"
            yield unknown_entry(
                Code.SCHEMA, message, label, labels, 'a content label must also be in "labels"'
            )


def unknown_entry(code: Code, message: str, node: Node, known: set[str], detail: str) -> Finding:
    if len(known) > MAX_AGENTS:  # Comparing spellings is slow, and no real list is longer than this.
        return Finding(code, message, node.inner, detail)
    # A fix writes its text between the quotes as it is, so it cannot offer one that needs escapes.
    plain = sorted(each for each in known if quoted(each) == f'"{each}"')
    return unknown_name(code, message, node.inner, plain, name=node.value, detail=detail)


def _duplicate_routes(channels: tuple[Node, ...], agents: set[str]) -> Iterator[Finding]:
    owners: dict[tuple[str, str], Node] = {}
    for channel in channels:
        ends = (
            dict.fromkeys(end.value for end in channel.entries(key) if end.value in agents)
            for key in ("from", "to")
        )
        name = channel["id"]
        taken = [route for route in product(*ends) if owners.setdefault(route, name) is not name]
        if taken:
            first = owners[taken[0]]
            both = listed(quoted(each.value) for each in (first, name))
            sender, receiver = map(quoted, taken[0])
            yield Finding(
                Code.DUPLICATE_ROUTE,
                f"the channels {both} both lead from {sender} to {receiver}",
                name.inner,
                "use one channel, and tell its messages apart by their labels",
                (Note(first.inner, "the other channel"),),
            )
