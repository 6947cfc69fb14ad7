"""Builds small workspaces for tests: the scaffold's files, with the given parts filled in."""

import json
import re

from interlock.core import Source
from interlock.protocol import CONFIG_FILE, SPEC_FILE, TOPOLOGY_FILE, Workspace
from interlock.protocol.scaffold import templates
from interlock.protocol.standard import Op
from interlock.protocol.vocabulary import macro_texts
from interlock.topology import read_topology


def workspace(
    processes,
    *,
    channels=None,
    locks=(),
    counters=None,
    variables="",
    locals='msg = ""',
    define="",
    macros="",
    definitions="",
    config="",
    **keys,
):
    """`processes` maps an agent's id to its body, and `channels` a name to (from, to, labels).

    `variables` are the user's globals, such as `x = 0;`, and `locals` those of every process.
    `definitions` go below the algorithm, and `config` at the end of the cfg.
    `keys` are further keys of the topology, such as `stores`.
    """
    source = Source(TOPOLOGY_FILE, _topology(processes, channels or {}, locks, counters or {}, keys))
    topology, findings = read_topology(source)
    assert topology, findings
    declarations = [*(f"{line};" for line in templates.declarations(topology).values()), variables]
    called = [name for name in re.findall(r"\w+", "".join(processes.values())) if name not in macros]
    own = f"variables {locals.rstrip(';')};\n" if locals else ""
    parts = [
        "---- MODULE Protocol ----\nEXTENDS Integers, Sequences, FiniteSets, TLC",
        f"CONSTANTS {', '.join(agent.constant for agent in topology.agents)}",
        "(* --algorithm Protocol {",
        "\n  ".join(["variables", *filter(None, declarations)]) if any(declarations) else "",
        f"define {{\n{define}\n}}" if define else "",
        *({op: op.definition for op in Op} | macro_texts(topology, called)).values(),
        macros,
        *(
            f"fair process ({agent.process} \\in {{{agent.constant}}})\n{own}{{\n{processes[agent.id]}\n}}"
            for agent in topology.agents
        ),
        "} *)",
        *(
            templates.definition(name, conjuncts.values())
            for name, conjuncts in templates.definitions(topology).items()
            if conjuncts
        ),
        definitions,
        "====\n",
    ]
    spec = Source(SPEC_FILE, "\n\n".join(filter(None, parts)))
    return Workspace(source, spec, Source(CONFIG_FILE, f"{templates.config(topology)}{config}\n"))


def _topology(agents, channels, locks, counters, keys):
    resources = [{"id": lock, "type": "Lock"} for lock in locks]
    resources += [{"id": name, "type": "Counter", "config": {"initial": n}} for name, n in counters.items()]
    routes = [
        {"id": name, "from": sender, "to": receiver, "labels": list(labels)}
        for name, (sender, receiver, labels) in channels.items()
    ]
    document = {"agents": [{"id": agent} for agent in agents], "resources": resources, "channels": routes}
    return json.dumps(document | keys, indent=2)
