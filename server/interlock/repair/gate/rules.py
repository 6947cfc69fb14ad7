"""A patch may not change the rules by which the protocol is judged."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from interlock.core import Span
from interlock.pluscal import tree
from interlock.pluscal.expressions import Definition, Expr, shape
from interlock.protocol import Protocol, bookkeeping
from interlock.protocol.scaffold.conjuncts import generated_parts
from interlock.protocol.standard import DEFAULT_BOUND
from interlock.repair.version import Version
from interlock.topology import Topology

_HARMLESS = ("INVARIANT", "PROPERTY", "CONSTRAINT")
"""What the cfg may gain. Constraints are compared by what they say."""


def objections(old: Version, new: Version) -> Iterator[str]:
    """Each completes the sentence "the patch ..."."""
    yield from _topology(old.protocol.topology, new.protocol.topology)
    yield from _config(old, new)
    yield from _properties(old, new)
    yield from _declarations(old.protocol, new.protocol)
    if _silencers(new) > _silencers(old):
        yield "silences a warning"


def _topology(old: Topology, new: Topology) -> Iterator[str]:
    agents = {agent.id: agent for agent in new.agents}
    for agent in old.agents:
        kept = agents.pop(agent.id, None)
        if kept is None:
            yield f"removes the agent {agent.id}"
        elif kept.service != agent.service:
            yield f"changes whether {agent.id} is a service, which only excuses the fault"
        elif kept.tools != agent.tools:
            yield f"changes the tools of {agent.id}"
    for added in agents:
        yield f"adds the agent {added}; the team is the user's to choose"
    resources = {
        resource.id: (resource.kind, resource.initial, resource.consumable) for resource in new.resources
    }
    for resource in old.resources:
        if resources.pop(resource.id, None) != (resource.kind, resource.initial, resource.consumable):
            yield f"removes or changes {resource.id} in ir.json, which only excuses the fault"
    for added in (name for name, (_, _, consumable) in resources.items() if consumable):
        yield f"marks {added} as consumable"
    channels = {channel.id: channel for channel in new.channels}
    for channel in old.channels:
        now = channels.get(channel.id)
        if now is None or not (
            set(channel.labels) <= set(now.labels) and channel.content_labels == now.content_labels
        ):
            yield f"removes the channel {channel.id} or one of its labels"
        elif (set(channel.senders), set(channel.receivers)) != (set(now.senders), set(now.receivers)):
            yield f"changes who may use the channel {channel.id}"
    yield from _hazards(old, new)
    if not old.state_tasks.items() <= new.state_tasks.items():
        yield "removes or changes an entry of state_tasks"


def _hazards(old: Topology, new: Topology) -> Iterator[str]:
    was, now = _records(old), _records(new)
    for name in (name for name in was if now.get(name) != was[name]):
        yield f"removes or changes {name} in ir.json, which only excuses the fault"
    for name in (name for name in now if name not in was):
        yield f"adds {name} to ir.json; the stores and tools are the user's to choose"
    for code in (code for code in old.must_exclude if code not in new.must_exclude):
        yield f"takes {code} out of must_exclude, which only excuses the fault"
    for fault in (fault for fault in old.faults if fault not in new.faults):
        yield f"rules out the {fault.kind} fault of {fault.target}, or changes its cost"


def _records(topology: Topology) -> dict[str, object]:
    stores: dict[str, object] = {each.id: (each.initial, each.retractable) for each in topology.stores}
    return stores | {each.id: (each.effect, each.may_time_out) for each in topology.tools}


def _properties(old: Version, new: Version) -> Iterator[str]:
    before, after = old.protocol.properties, new.protocol.properties
    kept = {shape(invariant.formula) for invariant in after.invariants}
    for invariant in before.invariants:
        if shape(invariant.formula) not in kept:
            yield f"weakens or changes the invariant {invariant.name}"
    if _forms(before.constraints) != _forms(after.constraints):
        yield "changes a constraint, and so which runs are checked"
    usual = min((bound.most for bound in before.bounds.values()), default=DEFAULT_BOUND)
    for variable, bound in after.bounds.items():
        earlier = before.bounds.get(variable)
        if (earlier is None and variable in old.protocol.shared) or bound.most < (
            earlier.most if earlier else usual
        ):
            yield f"tightens the bound on {variable}"


def _config(old: Version, new: Version) -> Iterator[str]:
    before, after = _settings(old), _settings(new)
    for keyword, name in sorted(before - after):
        yield f"takes {keyword} {name} out of the cfg"
    for keyword, name in sorted(after - before):
        if keyword not in _HARMLESS and (keyword, name) != ("SPECIFICATION", "Spec"):
            yield f"adds {keyword} {name} to the cfg, which changes what is checked"
    module = old.protocol.module
    used = set(re.findall(r"\w+", module.plain.text)) - {each.name for each in module.constant_names}
    was, now = (
        {c.name.name: shape(c.value) for c in v.config.constants} if v.config else {} for v in (old, new)
    )
    for name in sorted(name for name in used if was.get(name) != now.get(name)):
        yield f"redefines {name} in the cfg"


def _settings(version: Version) -> set[tuple[str, str]]:
    """But for the constants, which are compared as definitions."""
    sections = version.config.sections if version.config else ()
    return {
        (section.keyword, name)
        for section in sections
        if section.keyword != "CONSTANT"
        for name in [each.name for each in section.names] or section.span.text.split()[1:2]
    }


def _declarations(old: Protocol, new: Protocol) -> Iterator[str]:
    generated = generated_parts(old.module)
    parts_now = {
        each.name.name: {part.code for part in parts} for each, parts in generated_parts(new.module).items()
    }
    for name, definition in old.definitions.items():
        now = new.definitions.get(name)
        if definition in generated:
            # These grow with the topology. The bound's parts are compared by value, with the properties.
            if name != "ChannelBound" and not {part.code for part in generated[definition]} <= parts_now.get(
                name, set()
            ):
                yield f"weakens or changes {name}"
        elif now is None or _definition(definition) != _definition(now):
            yield f"changes the value or definition of {name}"
    macros = {macro.name.name: _code(new, macro.span) for macro in new.algorithm.macros}
    # These grow with the topology, and the files are invalid unless they fit it.
    fitted = bookkeeping.macros(old.topology)
    for macro in old.algorithm.macros:
        if macro.name.name not in fitted and macros.get(macro.name.name) != _code(old, macro.span):
            yield f"changes the macro {macro.name.name}"
    if _forms(old.module.assumptions) != _forms(new.module.assumptions):
        yield "changes an assumption"
    initial = dict(_initial_values(new))
    for name, value in _initial_values(old):
        if initial.get(name) != value:
            yield f"removes the variable {name}, or changes its initial value"


def _initial_values(protocol: Protocol) -> Iterator[tuple[str, object]]:
    def entry(prefix: str, variable: tree.Variable) -> tuple[str, object]:
        return prefix + variable.name.name, _code(protocol, variable.span)

    yield from (entry("", variable) for variable in protocol.algorithm.variables)
    for agent, role in protocol.role_of.items():
        yield from (entry(f"{agent}.", variable) for variable in role.process.variables)


def _definition(definition: Definition) -> object:
    return [parameter.name for parameter in definition.parameters], shape(definition.body)


def _forms(exprs: Iterable[Expr]) -> Counter[object]:
    return Counter(shape(expr) for expr in exprs)


def _code(protocol: Protocol, span: Span) -> list[str]:
    return re.findall(r'"[^"]*"|\w+|\S', protocol.module.plain.text[span.start : span.end])


def _silencers(version: Version) -> int:
    workspace = version.workspace
    sources = (workspace.topology, workspace.spec, workspace.config)
    return sum(len(re.findall(r"interlock:\s*ignore", source.text)) for source in sources if source)
