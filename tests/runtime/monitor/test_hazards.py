import pytest

from tests.runtime.monitor.table import table

PARTS = {
    "stores": [{"id": "doc", "initial": 0}, {"id": "plan", "initial": "none", "retractable": True}],
    "tools": [{"id": "pay", "effect": "at-most-once", "may_time_out": True}, {"id": "mail"}],
    "locals": 'n = 0, seen = "", r = "", ok = FALSE',
    "functions": ["pay", "mail"],
}


def stale_generation(t):
    t.ann.read("doc")
    t.bob.commit("doc")
    return lambda: t.ann.commit("doc")


def causal_cascade(t):
    t.bob.commit("plan")
    t.ann.read("plan")
    t.bob.retract("plan")
    return lambda: t.ann.call_tool("mail")


def effect_reordering(t):
    t.ann.issue("pay")
    return lambda: t.ann.issue("mail")


def phantom_tool(t):
    t.ann.choose_tool("mail")
    t.bob.change_tool("mail")
    return lambda: t.ann.call_tool("mail")


def duplicate_effect(t):
    t.ann.call_tool("pay")
    assert t.reply(outcome="timeout")["status"] == "timeout"
    return lambda: t.ann.call_tool("pay")


HAZARDS = {
    stale_generation: ("a: read(doc, n); b: commit(doc, n + 1);", "c: commit(doc, 5);"),
    causal_cascade: (
        "a: read(plan, seen); b: call_tool(mail, 1, r);",
        'c: commit(plan, "buy"); d: retract(plan);',
    ),
    effect_reordering: ("a: issue(pay, 1); b: issue(mail, 1);", "c: skip;"),
    phantom_tool: ("a: choose_tool(mail); b: call_tool(mail, 1, r);", "c: change_tool(mail);"),
    duplicate_effect: ('a: call_tool(pay, 1, r); b: if (r = "timeout") { goto a };', "c: skip;"),
}


@pytest.mark.parametrize("lead_up", HAZARDS)
@pytest.mark.parametrize("mode", ["topology", "order", "observe"])
def test_each_hazard_is_refused_or_recorded(lead_up, mode):
    t = table(dict(zip(("ann", "bob"), HAZARDS[lead_up], strict=True)), mode, **PARTS)
    act, code = lead_up(t), lead_up.__name__.replace("_", "-")
    before, steps, running = t.snapshot(), len(t.records), t.running
    reply, record = act(), t.records[steps]
    assert [alarm.code for alarm in record.findings] == t.codes == [code]
    assert t.referee.findings[0].notes, "it names the other end"
    if mode == "observe":
        assert record.decision == "observed"
        assert (t.snapshot(), t.running) != (before, running)
    else:
        assert (reply["error"], t.snapshot(), t.running) == (code, before, running)


@pytest.mark.parametrize("mode", ["topology", "order"])
def test_a_call_that_had_no_effect_may_be_tried_again(mode):
    t = table({"ann": HAZARDS[duplicate_effect][0]}, mode, **PARTS)
    t.ann.call_tool("pay")
    assert t.reply(outcome="no_effect")["status"] == "timeout"
    t.ann.call_tool("pay", 1, {"cents": 5})
    assert t.reply(value="paid") == {"status": "ok", "tool": "pay", "key": 1, "value": "paid"}
    assert t.ann.signal_done()["status"] == "done"


@pytest.mark.parametrize("mode", ["topology", "order"])
def test_two_agents_cannot_both_be_in_one_at_most_once_effect(mode):
    t = table(dict.fromkeys(["ann", "bob"], "a: call_tool(pay, 1, r);"), mode, **PARTS)
    t.ann.call_tool("pay")
    t.bob.call_tool("pay")
    assert len(t.running) == 1
    t.reply()
    assert (t.bob.last["error"], t.running) == ("duplicate-effect", [])


def test_await_effects_waits_for_the_tools_and_gives_their_replies():
    t = table({"ann": "a: issue(pay, 1); b: await_effects(); c: issue(mail, 2);"}, **PARTS)
    assert t.ann.issue("pay")["status"] == "issued"
    assert t.ann.await_effects() is None
    assert t.reply(value=7)["effects"] == [{"status": "ok", "tool": "pay", "key": 1, "value": 7}]
    t.ann.issue("mail")
    t.ann.signal_done()
    assert t.referee.outcome is None
    t.reply()
    assert t.referee.outcome.ending == "finished"


@pytest.mark.parametrize("mode", ["topology", "order"])
def test_a_retraction_takes_its_content_with_it(mode):
    ann = 'a: commit(plan, "buy"); b: retract(plan);'
    t = table(
        {"ann": ann, "bob": "c: read(plan, seen); d: await_final(ok); e: read(plan, seen);"}, mode, **PARTS
    )
    t.ann.commit("plan", ref=t.ann.post_content("the long form")["ref"])
    assert t.bob.get_content(t.bob.read("plan")["ref"])["content"] == "the long form"
    assert t.bob.await_final() is None
    t.ann.retract("plan")
    assert t.bob.last == {"status": "ok", "ok": False}
    assert t.bob.read("plan") == {"status": "ok", "store": "plan", "value": "none"}


def test_a_value_must_be_the_protocols_and_of_the_stores_kind():
    t = table({"ann": "a: commit(doc, 5);"}, **PARTS)
    assert t.ann.commit("doc", 6)["legal_actions"] == [{"op": "commit", "store_id": "doc", "value": 5}]
    assert t.ann.commit("doc", True)["message"] == "doc holds a number, and the value is a truth value"
    assert t.ann.commit("doc", 0.5)["error"] == "bad_call"
    assert t.ann.commit("doc", 5)["value"] == 5


def test_a_repeat_that_completes_leaves_the_first_effect_pending():
    parts = PARTS | {"tools": [{"id": "pay", "effect": "idempotent"}, {"id": "mail"}]}
    t = table({"ann": "a: issue(pay, 1); b: issue(pay, 1); c: issue(mail, 1);"}, **parts)
    t.ann.issue("pay")
    t.ann.issue("pay")
    t.reply(t.running[1])
    assert t.ann.issue("mail")["error"] == "effect-reordering"


@pytest.mark.parametrize("mode", ["topology", "observe"])
def test_a_call_with_no_key_that_the_protocol_does_not_foresee_is_no_new_effect(mode):
    t = table({"ann": "a: call_tool(pay, 1, r);", "bob": "b: skip;"}, mode, **PARTS)
    t.ann.call_tool("pay")
    t.reply()
    if mode == "topology":
        assert "needs a key" in t.bob.call_tool("pay")["message"]
    t.ann.call_tool("pay")
    assert (t.codes, len(t.running)) == (["duplicate-effect"], mode == "observe")
