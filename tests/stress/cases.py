"""Small workspaces in which only the named faults can happen."""

import json
from dataclasses import replace

from interlock.core import FaultKind, Source
from tests.workspaces import workspace

MAIL = {"mail": ("ann", "bob", ["a", "b"])}


def team(processes, faults, *, services=(), bound=3, channels=MAIL, **parts):
    """`faults` maps words such as `drop mail` to a cost."""
    made = workspace(processes, channels=channels, **parts)
    topology = json.loads(made.topology.text) | {"faults": dict.fromkeys(set(FaultKind) - {"timeout"}, False)}
    entries = {entry["id"]: entry for entry in topology["agents"] + topology["channels"]}
    for words, cost in faults.items():
        kind, target = words.split()
        entries[target].setdefault("faults", {})[kind] = cost
    for service in services:
        entries[service]["service"] = True
    return replace(
        made,
        topology=Source("ir.json", json.dumps(topology)),
        spec=Source("Protocol.tla", made.spec.text.replace(") <= 3", f") <= {bound}")),
    )


def body(agent, *statements):
    """Each statement is a step."""
    return "\n".join(f"{agent}{number}: {statement};" for number, statement in enumerate(statements, 1))


def sending(*labels):
    return body("ann", *(f'send(mail, "{label}")' for label in labels))


def told(finding):
    return [f"{step.agent} {step.text}" for step in finding.trace.steps]
