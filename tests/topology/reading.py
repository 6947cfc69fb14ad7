"""Small topologies for tests, as text."""

import json

from interlock.core import Source, apply_edits
from interlock.topology import read_topology


def ir(agents=("writer", "editor"), resources=(), channels=(), **more):
    agents = [{"id": each} if isinstance(each, str) else each for each in agents]
    return json.dumps({"agents": agents, "resources": list(resources), "channels": list(channels), **more})


def lock(name):
    return {"id": name, "type": "Lock"}


def counter(**more):
    return {"id": "slots", "type": "Counter", **more}


def channel(name="drafts", sender="writer", receiver="editor", labels=("draft",), **more):
    return {"id": name, "from": sender, "to": receiver, "labels": labels, **more}


def read(text):
    return read_topology(Source("ir.json", text))


def only_error(text):
    topology, (finding,) = read(text)
    assert topology is None
    return finding


def fixed(finding):
    (fix,) = finding.fixes
    return apply_edits(finding.span.source, fix.edits).text
