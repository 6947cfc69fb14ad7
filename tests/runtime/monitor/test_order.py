import pytest

from interlock.core import FindingError
from tests.runtime.monitor.table import table

TO_BOB = {"ab": ("ann", "bob", "xy")}
TO_CAT = {"ac": ("ann", "cat", "xy"), "bc": ("bob", "cat", "xy")}


def test_a_call_out_of_order_is_told_the_legal_ones():
    t = table(
        {"ann": 'a: acquire_lock(l); b: send(ab, "x");', "bob": "c: receive(ab, msg);"},
        locks="l",
        channels=TO_BOB,
    )
    before = t.snapshot()
    replies = [t.ann.send_message("ab", "x"), t.ann.signal_done(), t.ann.release_lock("l")]
    assert [(each["error"], each["correction_attempt"]) for each in replies] == [
        ("out_of_order", 1),
        ("cannot_terminate", 2),
        ("correction_limit", 3),
    ]
    assert replies[0]["legal_actions"] == [{"op": "acquire", "resource": "l"}]
    assert replies[0]["message"].endswith("ann may call acquire_lock(l)")
    assert t.snapshot() == before
    assert t.ann.acquire_lock("l") == {"status": "acquired", "lock": "l"}
    assert t.ann.send_message("ab", "y")["correction_attempt"] == 1


def test_the_first_call_of_a_step_shows_before_its_last():
    processes = {
        "ann": 'a: send(ab, "x"); release_counter(pool);',
        "bob": "b: receive(ab, msg); c: acquire_counter(pool);",
    }
    t = table(processes, channels=TO_BOB, counters={"pool": 0})
    t.ann.send_message("ab", "x")
    assert t.bob.receive_message("ab")["label"] == "x"
    assert t.bob.acquire_lock("pool") is None
    assert t.ann.release_lock("pool") == {"status": "released", "lock": "pool", "remaining": 1}
    assert t.bob.last == {"status": "acquired", "lock": "pool", "remaining": 0}


def test_workers_report_in_the_order_in_which_they_finish():
    work = 'a: acquire_lock({}); send(up, "{}");'
    processes = {"ann": work.format("k", "x"), "bob": work.format("l", "y"), "cat": "c: receive(up, msg);"}
    t = table(processes, locks="kl", channels={"up": (["ann", "bob"], "cat", "xy")})
    assert t.ann.acquire_lock("k")
    assert t.bob.acquire_lock("l")
    t.bob.send_message("up", "y")
    assert t.cat.receive_message("up")["label"] == "y"


def test_a_step_under_way_keeps_what_it_has_tested():
    ann = 'a: await x = 0; acquire_lock(l); either { send(ab, "x") } or { send(ab, "y") };'
    t = table({"ann": ann, "bob": "b: x := 1;"}, locks="l", channels=TO_BOB, variables="x = 0;")
    t.ann.acquire_lock("l")
    assert t.bob.take_step("b") is None
    assert t.ann.send_message("ab", "y")["status"] == "sent"
    assert t.bob.last["status"] == "ok"


@pytest.mark.parametrize("wait", ["await x = 1", "while (x = 0) { skip }"])
def test_a_wait_on_a_variable_blocks_and_wakes(wait):
    processes = {"ann": f'a: {wait}; b: send(ab, "x");', "bob": "c: x := 1; d: receive(ab, msg);"}
    t = table(processes, channels=TO_BOB, variables="x = 0;")
    assert t.ann.send_message("ab", "y")["error"] == "out_of_order"
    assert t.ann.send_message("ab", "x") is None
    assert t.bob.receive_message("ab")["label"] == "x"
    assert t.ann.last["status"] == "sent"


def test_another_agents_place_can_be_awaited():
    t = table({"ann": 'a: await pc[Bob] = "c";', "bob": "b: acquire_lock(l); c: release_lock(l);"}, locks="l")
    assert t.ann.signal_done() is None
    t.bob.acquire_lock("l")
    assert t.ann.last["status"] == "done"


def test_a_call_on_one_branch_never_blocks_while_another_is_enabled():
    cat = "c: either { receive(ac, msg) } or { receive(bc, msg) };"
    t = table({"ann": "a: skip;", "bob": 'b: send(bc, "y");', "cat": cat}, channels=TO_CAT)
    assert t.cat.receive_message("ac") is None
    t.bob.send_message("bc", "y")
    for reply in (t.cat.last, t.cat.receive_message("ac")):
        assert (reply["error"], reply["legal_actions"]) == ("not_ready", [{"op": "receive", "channel": "bc"}])
    assert t.cat.receive_any(["ac", "bc"]) == {"status": "received", "channel": "bc", "label": "y"}


def test_acquire_any_takes_whichever_is_free():
    body = "a: either { acquire_lock(k) } or { acquire_lock(l) };"
    body += "b: if (k = self) { release_lock(k) } else { release_lock(l) };"
    t = table(dict.fromkeys(["ann", "bob", "cat"], body), locks="kl")
    assert [agent.acquire_any(["l", "k"])["lock"] for agent in (t.ann, t.bob)] == ["l", "k"]
    assert t.cat.acquire_any(["l", "k"]) is None
    t.bob.release_lock("k")
    assert t.cat.last["lock"] == "k"


def test_an_agent_that_waits_behind_a_label_has_committed_to_that_branch():
    cat = "c: either { d: receive(ac, msg) } or { e: receive(bc, msg) };"
    t = table(
        {"ann": 'a: either { send(ac, "x") } or { skip };', "bob": 'b: send(bc, "y");', "cat": cat},
        channels=TO_CAT,
    )
    t.bob.send_message("bc", "y")
    assert t.cat.poll_channels(["ac"]) == {"status": "none", "channels": ["ac"]}
    assert t.cat.legal_actions()["ready"] == [{"op": "receive", "channel": "bc"}]
    assert t.cat.receive_message("ac") is None
    t.ann.signal_done()
    assert t.cat.last["error"] == "deadlock"
    assert "its only sender, ann, has finished" in t.cat.last["message"]


def test_a_choice_that_others_could_see_must_be_made():
    processes = {
        "ann": 'a: with (v \\in {1, 2}) { x := v }; b: send(ab, "x");',
        "bob": "c: receive(ab, msg); d: await x = 2;",
    }
    t = table(processes, channels=TO_BOB, variables="x = 0;")
    options = [{"op": "choose", "step": "a", "option": each} for each in "12"]
    assert t.ann.send_message("ab", "x")["legal_actions"] == options
    t.ann.choose("a", "2")
    t.ann.send_message("ab", "x")
    t.bob.receive_message("ab")
    assert t.bob.legal_actions()["variables"] == {"x": 2, "msg": "x"}
    assert t.bob.signal_done()["status"] == "done"


def test_the_fields_of_a_message_come_from_the_protocol():
    ann = 'a: with (v \\in {3, 4}) { send(ab, [label |-> "x", bid |-> v]) };'
    t = table({"ann": ann, "bob": "b: receive(ab, msg);"}, channels=TO_BOB)
    assert t.ann.send_message("ab", "x")["error"] == "out_of_order"
    t.ann.choose("a", "4")
    t.ann.send_message("ab", "x")
    assert t.bob.receive_message("ab")["fields"] == {"bid": 4}


@pytest.mark.parametrize("label", "xy")
def test_a_private_first_value_is_left_open(label):
    t = table(
        {"ann": "a: send(ab, pick);", "bob": "b: skip;"}, channels=TO_BOB, locals='pick \\in {"x", "y"}'
    )
    assert t.ann.send_message("ab", label)["status"] == "sent"


def test_the_doubts_of_seventy_agents_do_not_multiply():
    body = "a: with (v \\in 1..3) { n := v }; b: acquire_counter(pool); c: release_counter(pool);"
    t = table({f"w{each}": body for each in range(70)}, counters={"pool": 70}, locals="n = 0")
    for each in range(70):
        assert t.call(f"w{each}", "acquire_lock", {"lock_id": "pool"})["status"] == "acquired"
    assert sum(map(len, t.referee.world.order.positions.values())) == 3 * 70


def test_a_split_step_keeps_its_names_across_the_wait():
    ann = 'a: with (v \\in {"x", "y"}) { acquire_lock(k); acquire_lock(l); send(ab, v) };'
    t = table({"ann": ann, "bob": "b: acquire_lock(l); c: release_lock(l);"}, locks="kl", channels=TO_BOB)
    t.bob.acquire_lock("l")
    t.ann.choose("a", "y")
    t.ann.acquire_lock("k")
    assert t.ann.acquire_lock("l") is None
    t.bob.release_lock("l")
    assert t.ann.legal_actions()["legal_actions"] == [{"op": "send", "channel": "ab", "label": "y"}]


@pytest.mark.parametrize(
    ("statement", "code", "words"),
    [
        ("x := 5", "invariant", "the invariant Small fails after ann takes the step a"),
        ("assert x = 1", "assertion", "ann asserts x = 1, which is false"),
        ("x := Head(<<>>)", "evaluation", "cannot be evaluated"),
    ],
)
@pytest.mark.parametrize("mode", ["order", "observe"])
def test_the_users_own_checks_hold_at_run_time(statement, code, words, mode):
    parts = {"variables": "x = 0;", "definitions": "Small == x < 3", "config": "INVARIANT Small"}
    t = table({"ann": f"a: {statement}; b: acquire_lock(l);"}, mode, locks="l", **parts)
    before, reply = t.snapshot(), t.ann.acquire_lock("l")
    assert t.codes == [code]
    assert words in t.records[0].reason
    assert (reply.get("error"), t.snapshot() == before) == (
        (code, True) if mode == "order" else (None, False)
    )


def test_an_invariant_about_the_end_is_checked_there():
    t = table(
        {"ann": "a: x := 1;"},
        variables="x = 0;",
        definitions="End == AllDone => x = 0",
        config="INVARIANT End",
    )
    t.ann.signal_done()
    assert (t.referee.outcome.ending, t.codes) == ("violated", ["invariant"])


def test_a_queue_may_pass_its_bound_with_one_warning():
    t = table({"ann": 'a: while (TRUE) { send(ab, "x") };', "bob": "b: skip;"}, channels=TO_BOB)
    assert {t.ann.send_message("ab", "x")["status"] for _ in range(6)} == {"sent"}
    assert [record.step for record in t.records if record.findings] == [4]
    assert t.codes == ["channel-bound"]


def test_an_assignment_to_a_channel_is_the_monitors_to_make():
    processes = {
        "ann": 'a: send(ab, "x"); b: send(ab, "y");',
        "bob": "c: await Len(ab) = 2; ab := Tail(ab); d: receive(ab, msg);",
    }
    t = table(processes, channels=TO_BOB)
    assert t.bob.receive_message("ab") is None
    t.ann.send_message("ab", "x")
    t.ann.send_message("ab", "y")
    assert (t.bob.last["label"], t.records[-1].links) == ("y", (1, 3))


def test_a_procedure_needs_a_mode_that_does_not_follow_steps():
    parts = {"macros": "procedure grab() { e: acquire_lock(l); f: return; }", "locks": "l"}
    with pytest.raises(FindingError, match="cannot follow procedures"):
        table({"ann": "a: call grab();"}, **parts)
    assert (
        table({"ann": "a: call grab();"}, "topology", **parts).ann.acquire_lock("l")["status"] == "acquired"
    )
