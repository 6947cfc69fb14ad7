"""Whether ids can become names in a protocol, and labels strings in it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from interlock.core import Code, Finding, Note, Span
from interlock.topology.jsonsyntax import quoted
from interlock.topology.model import Topology, tla_name
from interlock.topology.reserved import why_reserved

_NOT_IN_ID = re.compile(r"[^A-Za-z0-9_ -]")
_LETTER = re.compile(r"[A-Za-z]")


@dataclass(frozen=True, slots=True)
class _Declared:
    kind: str
    id: str
    span: Span
    roles: dict[str, str]
    """Each name that the id yields in the protocol, and what that name is."""

    def __str__(self) -> str:
        return f"the {self.kind} {quoted(self.id)}"


def name_findings(topology: Topology) -> Iterator[Finding]:
    owners: dict[str, _Declared] = {}
    for declared in sorted(_declarations(topology), key=lambda each: each.span.start):
        if fault := _id_fault(declared):
            message = f"{declared} needs another id: {fault}"
            yield Finding(Code.BAD_NAME, message, declared.span, "rename it wherever it is used")
        elif taken := [name for name in declared.roles if name in owners]:
            yield _clash(taken[0], owners[taken[0]], declared)
        else:
            owners |= dict.fromkeys(declared.roles, declared)


def _declarations(topology: Topology) -> Iterator[_Declared]:
    for agent in topology.agents:
        stem = tla_name(agent.id)
        labels = dict.fromkeys((f"{stem}_start", f"{stem}_done"), "step label")
        roles = {agent.constant: "constant", agent.process: "process"} | labels
        yield _Declared("agent", agent.id, agent.span, roles)
    for resource in topology.resources:
        yield _Declared(resource.kind.lower(), resource.id, resource.span, {resource.variable: "variable"})
    for channel in topology.channels:
        yield _Declared("channel", channel.id, channel.span, {channel.variable: "variable"})
    for store in topology.stores:
        yield _Declared("store", store.id, store.span, {store.variable: "variable"})
    for tool in topology.tools:
        yield _Declared("tool", tool.id, tool.span, {tool.variable: "variable"})


def _id_fault(declared: _Declared) -> str | None:
    if found := _NOT_IN_ID.search(declared.id):
        return f"it holds {quoted(found[0])}, and an id may hold only A-Z, a-z, 0-9, _, - and spaces"
    if not _LETTER.search(declared.id):
        return "an id must hold a letter"
    if declared.kind == "agent" and declared.id == "FREE":
        return 'a lock holds "FREE" when nobody has it'
    for name, role in declared.roles.items():
        if why := why_reserved(name, constant=role == "constant"):
            return f"its {role} would be {quoted(name)}, which {why}"
    return None


def _clash(name: str, first: _Declared, second: _Declared) -> Finding:
    if (first.kind, first.id) == (second.kind, second.id):
        message, detail = f"there are two {first.kind}s called {quoted(first.id)}", "rename or remove one"
    else:
        message = f"{first} and {second} would both take the name {quoted(name)} in the protocol"
        detail = f"it is this {second.kind}'s {second.roles[name]}; rename one of the two"
    note = Note(first.span, f"the other one, whose {first.roles[name]} has that name")
    return Finding(Code.DUPLICATE_NAME, message, second.span, detail, (note,))
