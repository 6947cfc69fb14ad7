"""The text of each generated part, in the form that stock TLC and TraceFix also take."""

import re
from collections.abc import Iterable, Mapping

from interlock.core import listed
from interlock.protocol import bookkeeping
from interlock.protocol.model import shared_variables
from interlock.protocol.standard import DEFAULT_BOUND, DONE, FREE, initial_text, quoted
from interlock.protocol.vocabulary import macro_texts
from interlock.topology import Agent, Topology, tla_name

ALL_DONE, TYPES, BOUND = "AllDone", "TypeInvariant", "ChannelBound"
AT_END = ("NoOrphanLocks", "ChannelsDrained")

Conjuncts = Mapping[str, str]
"""The parts of a definition, each under the variable that it is about."""


def definitions(topology: Topology, bound: int = DEFAULT_BOUND) -> dict[str, Conjuncts]:
    agents = ", ".join(agent.constant for agent in topology.agents)
    channels = [channel.variable for channel in topology.channels]
    locks = [lock.variable for lock in topology.locks]
    return {
        ALL_DONE: {"pc": f'\\A p \\in {{{agents}}}: pc[p] = "{DONE}"'},
        TYPES: {
            "pc": f"\\A p \\in {{{agents}}}: pc[p] \\in STRING",
            **{lock: f'{lock} \\in {{{agents}, "{FREE}"}}' for lock in locks},
            **{counter.variable: f"{counter.variable} \\in Nat" for counter in topology.counters},
            **{
                channel: f"{channel} \\in Seq(STRING)" for channel in channels if not topology.has_retractions
            },
        },
        AT_END[0]: {lock: f'{lock} = "{FREE}"' for lock in locks},
        AT_END[1]: {channel: f"Len({channel}) = 0" for channel in channels},
        BOUND: {channel: f"Len({channel}) <= {bound}" for channel in channels},
    }


def definition(name: str, conjuncts: Iterable[str]) -> str:
    head = f"{name} == {ALL_DONE} =>" if name in AT_END else f"{name} =="
    parts = list(conjuncts) or ["TRUE"]
    if name == ALL_DONE and len(parts) == 1:
        return f"{head} {parts[0]}"
    return "\n  /\\ ".join([head, *(part.replace("\n", "\n     ") for part in parts)])


def setting(name: str) -> str:
    """The cfg's line for a definition."""
    return "" if name == ALL_DONE else f"{'CONSTRAINT' if name == BOUND else 'INVARIANT'} {name}\n"


def constant(agent: Agent) -> str:
    return f"{agent.constant} = {quoted(agent.id)}"


def declarations(topology: Topology) -> dict[str, str]:
    values = {name: initial_text(target) for name, target in shared_variables(topology).items()}
    return {
        name: f"{name} = {value}" for name, value in (values | bookkeeping.declarations(topology)).items()
    }


def process(agent: Agent, body: str) -> str:
    return f'fair process ({agent.process} \\in {{{agent.constant}}})\nvariables msg = "";\n{{\n{body}}}'


def stub(agent: Agent, topology: Topology) -> str:
    """A body that lists what the agent may do."""
    name = tla_name(agent.id)
    hints = []
    for channel in (each for each in topology.channels if agent.id in each.senders + each.receivers):
        # Stock tools read their markers, and the end of a comment, even in a comment's quotes.
        is_plain = all(re.fullmatch(r"\w+(?:-\w+)*", label, re.ASCII) for label in channel.labels)
        labels = listed(map(quoted, channel.labels), "or") if is_plain else "one of its labels"
        if agent.id in channel.senders:
            hints.append(f"send({channel.variable}, ...) with {labels}")
        if agent.id in channel.receivers:
            hints.append(f"receive({channel.variable}, msg), which gives {labels}")
    for resource in topology.resources:
        kind = resource.kind.lower()
        hints.append(f"acquire_{kind}({resource.variable}), then release_{kind}({resource.variable})")
    for store in topology.stores:
        settling = f", then confirm({store.variable}) or retract({store.variable})" * store.retractable
        hints.append(f"read({store.variable}, msg), and commit({store.variable}, ...){settling}")
    for tool in topology.tools:
        hints.append(f"choose_tool({tool.variable}), then call_tool({tool.variable}, key, msg)")
    lines = "".join(f"    \\*   {hint}\n" for hint in hints)
    todo = f"    \\* TODO: write the steps of {agent.id}.{' It may use:' if hints else ''}\n"
    return f"  {name}_start:\n{todo}{lines}    skip;\n  {name}_done:\n    skip;\n"


def module(topology: Topology, bodies: Mapping[str, str]) -> str:
    variables = "".join(f"\n  {line};" for line in declarations(topology).values())
    algorithm = [
        "(* --algorithm Protocol {" + (f"\nvariables{variables}" if variables else ""),
        *([bookkeeping.HEADING] if topology.stores or topology.tools else []),
        *macro_texts(topology).values(),
        *(process(agent, bodies.get(agent.id) or stub(agent, topology)) for agent in topology.agents),
        "} *)",
    ]
    parts = [
        "---- MODULE Protocol ----\nEXTENDS Integers, Sequences, TLC",
        f"CONSTANTS {', '.join(agent.constant for agent in topology.agents)}",
        *algorithm,
        *(definition(name, parts.values()) for name, parts in definitions(topology).items() if parts),
        "====\n",
    ]
    return "\n\n".join(parts)


def config(topology: Topology) -> str:
    constants = "".join(f"  {constant(agent)}\n" for agent in topology.agents)
    settings = "".join(setting(name) for name, parts in definitions(topology).items() if parts)
    return f"CONSTANTS\n{constants}\nSPECIFICATION Spec\n\n{settings}"
