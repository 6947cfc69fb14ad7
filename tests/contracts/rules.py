"""Contracts from the text of an `ir.json`, as a user would give them."""

import json

from interlock.core import Source
from interlock.protocol.analysis import read_whole_topology

TEAM = {
    "agents": [{"id": "clerk", "tools": ["verify", "refund"]}, {"id": "boss"}],
    "resources": [{"id": "till", "type": "Lock"}],
    "channels": [{"id": "asks", "from": "clerk", "to": "boss", "labels": ["question", "answer"]}],
}


def read(*contracts, **keys):
    named = [{"id": f"c{number}", **each} for number, each in enumerate(contracts, 1)]
    return read_whole_topology(Source("ir.json", json.dumps({**TEAM, "contracts": named, **keys}, indent=1)))


def contracts_of(*contracts):
    topology, findings = read(*contracts)
    assert not findings
    return topology.contracts
