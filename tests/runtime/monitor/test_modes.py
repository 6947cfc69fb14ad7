import json
from dataclasses import replace

import pytest

from interlock.core import Source
from interlock.runtime.recording import Claim
from tests.runtime.monitor.table import Table, protocol_of, table
from tests.workspaces import workspace

PROCESSES = {
    "ann": 'a: acquire_lock(l); \\* domain: write a draft\nb: release_lock(l); send(ab, "draft");',
    "bob": 'c: receive(ab, msg);\nd: either { send(bc, "yes") } or { send(bc, "no") }; \\* domain: judge\n',
    "cat": "e: receive(bc, msg);",
}


def review(mode):
    made = workspace(
        PROCESSES, locks="l", channels={"ab": ("ann", "bob", ["draft"]), "bc": ("bob", "cat", ["yes", "no"])}
    )
    topology = json.loads(made.topology.text)
    topology["channels"][0]["content_labels"] = ["draft"]
    return Table(protocol_of(replace(made, topology=Source("ir.json", json.dumps(topology)))), mode)


VIOLATIONS = [
    ("ann", "acquire_lock", {"lock_id": "m"}, "there is no lock or counter m, only l"),
    ("ann", "send_message", {"channel_id": "zz", "label": "x"}, "there is no channel zz, only ab and bc"),
    ("ann", "send_message", {"channel_id": "bc", "label": "no"}, "ann is not a sender of bc"),
    ("bob", "send_message", {"channel_id": "bc", "label": "eh"}, "eh is not a label of bc"),
    ("cat", "poll_channels", {"channel_ids": ["bc", "ab"]}, "cat is not a receiver of ab"),
    ("ann", "take_step", {"step": "c"}, "ann has no step c"),
]
MISUSES = [
    ("ann", "release_lock", {"lock_id": "l"}, "ann releases l, which nobody holds"),
    ("ann", "send_message", {"channel_id": "ab", "label": "draft"}, "carries content"),
    ("ann", "send_message", {"channel_id": "ab", "label": "draft", "ref": "cs_9"}, "ann has no ref cs_9"),
    ("bob", "send_message", {"channel_id": "bc", "label": "no", "ref": "cs_1"}, "takes no ref"),
]


@pytest.mark.parametrize(
    ("mode", "case"),
    [*(("order", each) for each in VIOLATIONS), *(("topology", each) for each in VIOLATIONS + MISUSES)],
)
def test_leaving_the_topology_is_rejected(mode, case):
    t, (*call, words) = review(mode), case
    before, reply = t.snapshot(), t.call(*call)
    assert reply["message"].startswith("Protocol violation: ")
    assert words in reply["message"]
    assert (t.records[0].decision, t.snapshot()) == ("rejected", before)


@pytest.mark.parametrize("case", VIOLATIONS + MISUSES)
def test_observe_records_what_order_would_reject(case):
    observing, strict = review("observe"), review("order")
    assert observing.call(*case[:3])["status"] != "error"
    assert (observing.records[0].decision, observing.records[0].reason) == (
        "observed",
        strict.call(*case[:3])["message"],
    )


def test_observe_carries_messages_on_a_channel_that_is_not_declared():
    t = review("observe")
    t.cat.send_message("aside", "psst")
    assert t.ann.receive_message("aside") == {"status": "received", "channel": "aside", "label": "psst"}


def test_topology_lets_calls_come_in_any_order():
    t = review("topology")
    assert t.bob.send_message("bc", "no")["status"] == "sent"
    assert [t.cat.acquire_lock("l")["status"] for _ in range(2)] == ["acquired", "already_held"]
    assert {record.decision for record in t.records} == {"accepted"}


@pytest.mark.parametrize("mode", ["topology", "order", "observe"])
def test_content_reaches_only_those_who_are_sent_its_ref(mode):
    t = review(mode)
    t.ann.acquire_lock("l")
    ref = t.ann.post_content("Dear reader")["ref"]
    t.ann.release_lock("l")
    t.call(
        "ann",
        "send_message",
        {"channel_id": "ab", "label": "draft", "ref": ref},
        claims=(Claim("it rhymes", (1, 99)),),
    )
    assert t.bob.get_content(ref) == {"status": "not_found", "ref": ref}
    assert t.bob.receive_message("ab")["ref"] == ref
    assert t.bob.get_content(ref) == {
        "status": "ok",
        "ref": ref,
        "sender": "ann",
        "content_type": "text",
        "content": "Dear reader",
    }
    assert t.cat.get_content(ref)["status"] == "not_found"
    send, receive = t.records[3], t.records[5]
    assert (send.links, receive.links, send.changes) == ((1, 2), (4,), {"ab": '<<"draft">>'})
    assert send.span.within(t.referee.protocol.algorithm.header.source).text == 'send(ab, "draft")'
    assert {record.decision for record in t.records} == {"accepted"}


@pytest.mark.parametrize(
    ("operation", "arguments", "words"),
    [
        ("fly", {}, "there is no operation fly"),
        ("next_task", {}, "there is no operation next_task in the mode observe"),
        ("acquire_lock", {}, "lock_id is missing"),
        ("acquire_lock", {"lock_id": 7}, "lock_id must be a JSON string"),
        ("acquire_lock", {"lock_id": "l", "agent": "bob"}, "takes lock_id, not agent"),
        ("receive_any", {"channel_ids": []}, "a list of one id or more"),
        ("read", {"store_id": "s"}, "there is no store s"),
        ("validate", {}, "validate needs a store"),
    ],
)
def test_a_call_that_cannot_be_carried_out_says_why(operation, arguments, words):
    assert words in review("observe").call("ann", operation, arguments)["message"]


def test_a_repeated_call_id_takes_effect_once():
    t = table(
        {"ann": "a: acquire_counter(pool); b: acquire_counter(pool);", "bob": "c: release_counter(pool);"},
        counters={"pool": 1},
    )
    first = t.ann.acquire_lock("pool", call_id="1")
    assert t.ann.acquire_lock("pool", call_id="1") == first
    assert t.records[-1].repeats == 1
    assert "belongs to another call" in t.ann.signal_done(call_id="1")["message"]
    t.ann.acquire_lock("pool", call_id="2")
    assert t.befall("ann", "expire") == {"status": "timeout", "lock": "pool"}
    t.bob.release_lock("pool", call_id="1")
    assert t.ann.acquire_lock("pool", call_id="2")["status"] == "acquired"


def test_a_mediated_agent_is_asked_only_for_work_and_choices():
    t = review("mediated")
    assert "calls next_task" in t.ann.acquire_lock("l")["message"]
    assert (t.cat.next_task(), t.bob.next_task()) == (None, None)
    assert t.ann.next_task()["task"] == "write a draft"
    assert t.referee.world.floor.held_by("ann")
    assert t.ann.next_task(content="Dear reader")["status"] == "done"
    assert (t.bob.last["task"], t.bob.last["inbox"][0]["content"]) == ("judge", "Dear reader")
    options = t.bob.next_task(content="dull")["options"]
    assert options[1] == {"option": "2", "then": "send_message(bc, no), then finish"}
    assert t.bob.next_task(option="7")["options"] == options
    t.bob.next_task(option="2")
    assert t.cat.last["inbox"] == [{"status": "received", "channel": "bc", "label": "no"}]
    assert t.referee.outcome.ending == "finished"


def test_mediated_work_comes_before_the_assignment_that_announces_it():
    processes = {
        "ann": "a: x := 1; \\* domain: bake\n",
        "bob": "b: while (x = 0) { skip }; c: skip; \\* domain: eat\n",
    }
    t = table(processes, "mediated", variables="x = 0;")
    assert t.bob.next_task() is None
    assert (t.ann.next_task()["task"], t.bob.last) == ("bake", None)
    t.ann.next_task()
    assert t.bob.last["task"] == "eat"


def test_a_mediated_sender_waits_for_room_until_a_timeout():
    t = table(
        {"ann": 'a: while (TRUE) { send(ab, "x") };', "bob": "b: skip;"},
        "mediated",
        channels={"ab": ("ann", "bob", "x")},
    )
    assert (t.ann.next_task(), t.codes) == (None, [])
    assert t.befall("ann", "expire") == {"status": "timeout"}
    assert (t.ann.next_task(), t.codes) == (None, ["channel-bound"])


def test_a_mediated_agent_can_tell_options_apart_that_only_assign():
    t = table({"ann": "a: x := 0; either { y := 1 } or { y := 2; };"}, "mediated", variables="x = 0; y = 0;")
    options = t.ann.next_task()["options"]
    assert [each["then"] for each in options] == ["y := 1, then finish", "y := 2, then finish"]


def test_a_mediated_loop_that_only_tests_a_variable_wakes_or_deadlocks():
    for value, error in ((1, None), (0, "deadlock")):
        processes = {"ann": "a: while (x = 0) { skip };", "bob": f"b: x := {value};"}
        t = table(processes, "mediated", variables="x = 0;")
        assert t.ann.next_task() is None
        t.bob.next_task()
        assert t.ann.last.get("error") == error


def test_a_mediated_sender_is_not_held_back_when_nobody_can_make_room():
    processes = {
        "ann": 'a: while (n < 4) { send(ab, "x"); n := n + 1 };',
        "bob": "b: await Len(ab) = 4; ab := <<>>;",
    }
    t = table(processes, "mediated", channels={"ab": ("ann", "bob", "x")}, locals="n = 0")
    assert t.ann.next_task() is None
    t.bob.next_task()
    assert t.ann.last == {"status": "timeout"}
    t.ann.next_task()
    assert t.referee.outcome.ending == "finished"
