"""Random calls in `observe` mode: the audit must first find each anomaly where the monitor does.

`python -m tests.assurance.audit.agreement FIRST LAST` tries more seeds.
"""

import sys
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from tests.assurance.audit.teams import AGENTS, Team, found

# The monitor objects to effects that could complete out of order, and the audit only to those that did.
CODES = "stale-generation", "causal-cascade", "phantom-tool"
_STORES = [{"id": "x", "initial": 0, "retractable": True}, {"id": "y", "initial": 0}]
_TOOLS = [{"id": "pay"}, {"id": "mark", "effect": "idempotent"}, {"id": "look", "effect": "none"}]
_WEIGHTS = {"read": 5, "commit": 4, "tell": 3, "call_tool": 4, "retract": 3}
_OF_TOOLS = "choose_tool", "pin_tool", "change_tool", "remove_tool"


def first_steps(folder, seed):
    """The monitor's and the audit's; None if it finds nothing."""
    random, code = Random(seed), CODES[seed % len(CODES)]
    team = Team(folder, functions=["pay"], stores=_STORES, tools=_TOOLS, must_exclude=[code])
    weights = _WEIGHTS | dict.fromkeys(("confirm", "forget", *_OF_TOOLS * (code == "phantom-tool")), 1)
    for name in random.choices(list(weights), list(weights.values()), k=random.randrange(5, 60)):
        _make(team, random, random.choice(AGENTS), name)
    alarms = (record.step for record in team.records for alarm in record.findings if alarm.code == code)
    audited = (step for each, step, _ in found(team.audited(finish=False)) if each == code)
    return next(alarms, None), next(audited, None)


def _make(team, random, agent, name):
    store, tool = {"store_id": random.choice("xxy")}, {"tool_id": random.choice(_TOOLS)["id"]}
    if name == "tell":
        team.tell(*random.choice([AGENTS[:2], AGENTS[1:]]))
        return
    arguments = {
        "read": store,
        "commit": {**store, "value": random.randrange(3)},
        "call_tool": {**tool, "key": random.choice("ab")},
        "forget": {},
    }.get(name, tool if name in _OF_TOOLS else {"store_id": "x"})
    team.call(agent, name, arguments)
    for start in team.running:
        team.reply(start)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        pairs = {seed: first_steps(Path(scratch), seed) for seed in range(*map(int, sys.argv[1:3]))}
    differing = {seed: pair for seed, pair in pairs.items() if pair[0] != pair[1]}
    anomalous = sum(bool(pair[0]) for pair in pairs.values())
    print(f"{anomalous} of {len(pairs)} have an anomaly; differing: {differing}")
    sys.exit(bool(differing))
