"""What belongs to one agent does not reach another."""

import json
from dataclasses import replace

import pytest

from interlock.core import Source
from tests.runtime.monitor.table import Table, protocol_of, table
from tests.workspaces import workspace

PARTS = {"channels": {"ab": ("ann", "bob", ["secret"])}, "locks": "l"}
TALK = {"ann": 'a: send(ab, "secret");', "bob": "b: receive(ab, msg);"}


@pytest.mark.parametrize(
    ("cat", "parts", "error"),
    [
        (
            "c: acquire_lock(l);",
            {"definitions": 'Calm == l = "FREE" \\/ ab = <<>>', "config": "INVARIANT Calm"},
            "invariant",
        ),
        ("c: assert ab = <<>>; acquire_lock(l);", {}, "assertion"),
        ("c: await Len(ab) = 2; acquire_lock(l);", {}, "deadlock"),
    ],
)
def test_a_finding_shows_the_messages_of_others_and_a_reply_does_not(cat, parts, error):
    t = table({**TALK, "cat": cat}, **PARTS, **parts)
    t.ann.send_message("ab", "secret")
    t.ann.signal_done()
    t.cat.acquire_lock("l")
    if error == "deadlock":
        t.befall("bob", "leave", {"reason": "gone"})
    assert t.cat.last["error"] == error
    assert "secret" in t.referee.findings[0].detail
    assert "secret" not in json.dumps(t.cat.last)


@pytest.mark.parametrize("mode", ["topology", "order", "mediated", "observe"])
def test_an_agent_cannot_call_the_own_tool_of_another(mode):
    made = workspace(TALK, **PARTS)
    topology = json.loads(made.topology.text)
    topology["agents"][0]["tools"] = ["inbox"]
    protocol = protocol_of(replace(made, topology=Source("ir.json", json.dumps(topology))))
    t = Table(protocol, mode, {"tools": ["inbox", "clock"]})
    t.ann.call_tool("inbox")
    t.bob.call_tool("inbox")
    assert [each.decision for each in t.records] == ["accepted", "rejected"]
    t.bob.call_tool("clock")
    assert [each.arguments["tool_id"] for each in t.running] == ["inbox", "clock"]
