"""The team that the manual's fragments are parts of. `docs/findings.md` describes it."""

import json
import re
from dataclasses import replace

from interlock.core import Source
from interlock.protocol.scaffold import scaffold
from interlock.topology import read_topology
from interlock.topology.jsonsyntax import strict_json
from tests.workspaces import workspace

CHANNELS = {"drafts": ("writer", "editor", ["draft"]), "reviews": ("editor", "writer", ["accept", "revise"])}
_STORES = [{"id": "budget", "initial": 100}, {"id": "plan", "initial": "none", "retractable": True}]
_TOOLS = [
    {"id": "search", "effect": "none"},
    {"id": "email"},
    {"id": "pay", "effect": "at-most-once", "may_time_out": True},
]


def team(blocks):
    """With the blocks' steps, keys and settings, and only those of its parts that they name."""

    def text(language):
        return "".join(each.text for each in blocks if each.language == language and not each.file)

    _, *parts = re.split(
        r"^\\\* (writer|editor|below the algorithm)\n", f"\\* writer\n{text('tla')}", flags=re.M
    )
    steps = {"writer": "idle: skip;", "editor": "rest: skip;"}
    steps |= {part: body for part, body in zip(parts[::2], parts[1::2], strict=True) if body}
    named = set(re.findall(r"\w+", " ".join(each.text for each in blocks if each.language != "jsonc")))
    space = workspace(
        {agent: steps[agent] for agent in ("writer", "editor")},
        channels={name: ends for name, ends in CHANNELS.items() if name in named},
        locks=sorted({"page", "index"} & named),
        counters=dict.fromkeys({"gpu"} & named, 1),
        variables="paid = 0;",
        locals='msg = "", result = "", n = 0, x = 0, ok = FALSE',
        definitions=steps.get("below the algorithm", ""),
        config=text("cfg"),
        stores=[each for each in _STORES if each["id"] in named],
        tools=[each for each in _TOOLS if each["id"] in named],
        agents=[{"id": "writer", "tools": ["refund", "read_ticket"]}, {"id": "editor"}],
    )
    return with_keys(space, text("jsonc")) if text("jsonc") else space


def with_keys(space, members):
    """The members go in as they are written, since their slips are the point."""
    given = json.loads(strict_json(Source("ir.json", f"{{{members}}}")))
    kept = {key: value for key, value in json.loads(space.topology.text).items() if key not in given}
    topology = Source("ir.json", f"{json.dumps(kept)[:-1]},\n{members}}}")
    changed = replace(space, topology=topology)
    return scaffold(changed) if read_topology(topology)[0] else changed
