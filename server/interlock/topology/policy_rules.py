"""Finds what in the `policies` could never do what it says. It reads a tree that fits the schema."""

import re
import warnings
from collections.abc import Iterator

from interlock.core import Code, Finding, Note, listed
from interlock.topology.jsonsyntax import quoted
from interlock.topology.jsontree import Node
from interlock.topology.policies import Action
from interlock.topology.rules import unknown_entry

_MASKS = "mask", "mask_reply"
_OWN_KEYS = {Action.REWRITE: ("set", *_MASKS), Action.ESCALATE: ("to", "timeout")}


def policy_findings(root: Node) -> Iterator[Finding]:
    """A rule that is not enabled is checked too, so that it is sound when it is switched on."""
    rules = root.entries("policies")
    tools = {tool["id"].value for tool in root.entries("tools")}
    tools.update(name.value for agent in root.entries("agents") for name in agent.entries("tools"))
    contracts = {contract["id"].value for contract in root.entries("contracts")}
    for name in (*root.entries("guarded_tools"), *root.entries("untrusted_tools")):
        yield from _unknown_tool(name, tools)
    for pattern in root.entries("must_refuse"):
        yield from _bad_pattern(pattern)
    yield from _repeated_ids(rules)
    for rule in rules:
        yield from _idle_keys(rule)
        for name in rule.entries("tools"):
            yield from _unknown_tool(name, tools)
        for name in rule.entries("breaks"):
            yield from _unknown(Code.SCHEMA, "contract", name, contracts, 'name an id from "contracts"')
        for mask in filter(None, map(rule.get, _MASKS)):
            yield from _bad_mask(mask)
        yield from _not_finite(rule.get("set"))


def shadowed_policies(root: Node) -> Iterator[Finding]:
    """A guard that is never read looks like one that holds."""
    everything = ""
    settled: dict[str, Node] = {}
    for rule in (each for each in root.entries("policies") if each.value.get("enabled", True)):
        tools = rule.value.get("tools", [everything])
        above = [settled.get(tool) or settled.get(everything) for tool in tools]
        if all(above) and (first := above[0]):
            name, earlier = rule["id"], first["id"]
            yield Finding(
                Code.UNREACHABLE_RULE,
                f"the rule {quoted(name.value)} is never read",
                name.inner,
                "the first allow or block that applies ends the reading, so move this rule up",
                (Note(earlier.inner, f"{quoted(earlier.value)} always applies"),),
            )
        elif rule["action"].value in (Action.ALLOW, Action.BLOCK) and not {"when", "breaks"} & {*rule.value}:
            settled = dict.fromkeys(tools, rule) | settled


def _repeated_ids(rules: tuple[Node, ...]) -> Iterator[Finding]:
    seen: dict[str, Node] = {}
    for name in (rule["id"] for rule in rules):
        if (first := seen.setdefault(name.value, name)) is not name:
            message = f"two rules have the id {quoted(name.value)}"
            yield Finding(Code.DUPLICATE_NAME, message, name.inner, notes=(Note(first.inner, "the other"),))


def _idle_keys(rule: Node) -> Iterator[Finding]:
    action = rule["action"]
    for owner, keys in _OWN_KEYS.items():
        given = [child.key for child in rule.children if child.key and child.key.value in keys]
        for key in given if action.value != owner else ():
            message = f"{quoted(key.value)} goes with the action {quoted(owner)}, not {quoted(action.value)}"
            yield Finding(Code.SCHEMA, message, key.inner, "give each action a rule of its own")
    rewrites = _OWN_KEYS[Action.REWRITE]
    if action.value == Action.REWRITE and not (rule.value.get("set") or any(map(rule.get, _MASKS))):
        message = f"a rule that rewrites needs {listed(map(quoted, rewrites), 'or')}"
        yield Finding(Code.SCHEMA, message, action.inner)


def _bad_mask(mask: Node) -> Iterator[Finding]:
    if not any(mask.value.values()):
        yield Finding(Code.SCHEMA, "this masks nothing", mask.span, 'give "fields", "kinds" or "patterns"')
    for pattern in mask.entries("patterns"):
        yield from _bad_pattern(pattern)


def _bad_pattern(pattern: Node) -> Iterator[Finding]:
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern.value)
    except (re.error, OverflowError, RecursionError) as error:
        reason = error.msg if isinstance(error, re.error) else "it is too large"
        yield Finding(Code.SYNTAX, f"this is not a regular expression: {reason}", pattern.inner)
    else:
        if "\b" in pattern.value:
            detail = "in JSON, the edge of a word is written \\\\b"
            yield Finding(Code.SYNTAX, "this pattern has a backspace in it", pattern.inner, detail)


def _not_finite(node: Node | None) -> Iterator[Finding]:
    if node and node.value in (float("inf"), float("-inf")):
        yield Finding(Code.SCHEMA, "this number is too large", node.span)
    for child in node.children if node else ():
        yield from _not_finite(child)


def _unknown_tool(name: Node, tools: set[str]) -> Iterator[Finding]:
    detail = 'name an id from "tools", or one of an agent\'s "tools"'
    return _unknown(Code.UNKNOWN_TOOL, "tool", name, tools, detail)


def _unknown(code: Code, noun: str, name: Node, known: set[str], detail: str) -> Iterator[Finding]:
    if name.value not in known:
        yield unknown_entry(code, f"there is no {noun} {quoted(name.value)}", name, known, detail)
