"""Reads `ir.json`: syntax, then shape, then meaning. Each stage runs only if the one before found nothing."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

from interlock.core import MAX_BYTES, Code, Finding, FindingError, Severity, Source
from interlock.topology.contracts import contract_findings, read_contracts
from interlock.topology.faults import read_faults
from interlock.topology.jsontree import Node, ambiguities, parse_json
from interlock.topology.live_faults import read_live_faults
from interlock.topology.model import (
    ANOMALIES,
    MAX_AGENTS,
    Agent,
    Channel,
    Effect,
    Resource,
    ResourceKind,
    Store,
    Tool,
    Topology,
)
from interlock.topology.names import name_findings
from interlock.topology.policies import read_policies
from interlock.topology.policy_rules import policy_findings, shadowed_policies
from interlock.topology.rules import repeated_entries, rule_findings
from interlock.topology.shape import shape_findings

MAX_FINDINGS = 50

_OUR_KEY = re.compile(r'"(agents|resources|channels)"\s*:')
# The first agent's id, or a file that ends while its list of agents is being begun.
_FIRST_AGENT = re.compile(r'"agents"(?:\s*:\s*\[\s*\{\s*"id"|[\s:,"\[\]{}]*\Z)')


def read_topology(source: Source) -> tuple[Topology | None, tuple[Finding, ...]]:
    """The topology, or None if any of the findings is an error."""
    if len(source.text) > MAX_BYTES:
        message = f"{source.name} is larger than {MAX_BYTES // 1_000_000} MB"
        return None, (Finding(Code.TOO_LARGE, message, source.span()),)
    try:
        root = parse_json(source)
    except FindingError as error:
        return None, (error.finding,)
    for stage in (_too_many_agents, ambiguities, shape_findings):
        if findings := _first(stage(root)):
            return None, findings
    topology = _topology(root)
    # Warnings come last, so that the cap on findings never hides an error behind them.
    findings = _first(
        chain(
            name_findings(topology),
            rule_findings(root),
            contract_findings(root),
            policy_findings(root),
            repeated_entries(root),
            shadowed_policies(root),
        )
    )
    return None if any(each.severity is Severity.ERROR for each in findings) else topology, findings


def looks_like_topology(text: str) -> bool:
    """Whether this is our kind of `ir.json`, even a half-typed one, and not another tool's."""
    return len(set(_OUR_KEY.findall(text))) > 1 or _FIRST_AGENT.search(text) is not None


def _first(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    found = list(islice(findings, MAX_FINDINGS + 1))
    shown = sorted(found[:MAX_FINDINGS], key=lambda finding: finding.span.start)
    if len(found) > MAX_FINDINGS:
        detail = f"{shown[-1].detail}\nthere are more findings than the {MAX_FINDINGS} shown"
        shown[-1] = replace(shown[-1], detail=detail.lstrip())
    return tuple(shown)


def _too_many_agents(root: Node) -> Iterator[Finding]:
    agents = root.entries("agents")
    if len(agents) > MAX_AGENTS:
        message = f"there are {len(agents):,} agents, and {MAX_AGENTS} is the most that can be checked"
        detail = "a few agents of each role usually show the same faults"
        yield Finding(Code.TOO_LARGE, message, agents[MAX_AGENTS].span, detail)


def _topology(root: Node) -> Topology:
    return Topology(
        root.span.source,
        tuple(
            Agent(
                each["id"].value, each["id"].inner, _strings(each, "tools"), each.value.get("service", False)
            )
            for each in root.entries("agents")
        ),
        tuple(map(_resource, root.entries("resources"))),
        tuple(map(_channel, root.entries("channels"))),
        root.value.get("state_tasks", {}),
        faults=tuple(read_faults(root)),
        live_faults=read_live_faults(root),
        stores=tuple(map(_store, root.entries("stores"))),
        tools=tuple(map(_tool, root.entries("tools"))),
        contracts=tuple(read_contracts(root)),
        policies=tuple(read_policies(root)),
        untrusted_tools=_strings(root, "untrusted_tools"),
        guarded_tools=_strings(root, "guarded_tools"),
        must_refuse=_strings(root, "must_refuse"),
        must_exclude=tuple(code for code in ANOMALIES if code in root.value.get("must_exclude", ANOMALIES)),
    )


def _resource(node: Node) -> Resource:
    kind = ResourceKind(node["type"].value)
    config = node.value.get("config", {}) if kind is ResourceKind.COUNTER else {}
    initial, consumable = int(config.get("initial", 0)), config.get("consumable", False)
    return Resource(node["id"].value, node["id"].inner, kind, initial, consumable)


def _channel(node: Node) -> Channel:
    return Channel(
        node["id"].value,
        node["id"].inner,
        senders=_strings(node, "from"),
        receivers=_strings(node, "to"),
        labels=_strings(node, "labels"),
        content_labels=_strings(node, "content_labels"),
    )


def _store(node: Node) -> Store:
    value = node["initial"].value
    # To the schema, 2.0 is a whole number.
    initial = tuple(value) if isinstance(value, list) else int(value) if isinstance(value, float) else value
    return Store(node["id"].value, node["id"].inner, initial, node.value.get("retractable", False))


def _tool(node: Node) -> Tool:
    effect = Effect(node.value.get("effect", Effect.REPEATABLE))
    return Tool(node["id"].value, node["id"].inner, effect, node.value.get("may_time_out", False))


def _strings(node: Node, key: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(entry.value for entry in node.entries(key)))
