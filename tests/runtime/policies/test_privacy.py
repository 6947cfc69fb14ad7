"""What is masked reaches neither the recording nor the log, and others still get what they need."""

import json

import pytest

from interlock import Claim, Monitor
from interlock.repair.saving import save_new
from interlock.runtime.recording import Reader
from interlock.runtime.replay import Replay
from tests.runtime.policies.desk import MUST_REFUND, files, rule, use

EMAIL, STREET = "ada@example.org", "12 Elm Row"
MASK = {"kinds": ["email"], "fields": ["street"]}
PRIVATE = rule("rewrite", "note", mask=MASK)
DATA = {"to": EMAIL, "home": {"Street": STREET}, "text": f"{EMAIL} lives at {STREET}"}


def assert_clean(*texts):
    assert not [secret for secret in (EMAIL, STREET) for text in texts if secret in text]


async def test_only_the_rule_s_tool_gets_the_masks(desk):
    async with desk.open(PRIVATE):
        found = await use(desk.a, "look", **DATA)
        noted = await use(desk.a, "note", **DATA)
        ref = (await desk.a.post_content(DATA["text"]))["ref"]
        assert (await desk.a.get_content(ref))["content"] == DATA["text"]
    email, street = "[email 1.1]", "[street 1.2]"
    assert (found["value"], type(found["value"]["to"])) == (DATA, str)
    assert noted["value"] == {"to": email, "home": {"Street": street}, "text": f"{email} lives at {street}"}
    assert_clean(desk.path.read_text())


async def test_a_masked_reply_cannot_be_turned_back(desk):
    desk.tools["look"] = lambda: DATA
    async with desk.open(rule("rewrite", "look", mask_reply=MASK)):
        seen = (await use(desk.a, "look"))["value"]
        echo = await use(desk.a, "note", **seen)
        content = await desk.a.get_content((await desk.a.post_content(seen["to"]))["ref"])
    assert_clean(json.dumps([seen, echo, content, desk.ran]), desk.path.read_text())


async def test_rules_see_the_real_values(desk):
    async with desk.open(PRIVATE, rule("block", when="args.to.endsWith('.org')")):
        assert (await use(desk.a, "note", to=EMAIL))["error"] == "blocked"
        assert (await use(desk.a, "note", to="ada@example.com"))["status"] == "ok"


def guarded_by(desk, **contract):
    contracts = [{"id": "c", "when": "tool == 'note'", **contract}]
    return desk.open(PRIVATE, rule("block", breaks=["c"]), contracts=contracts)


async def test_an_order_tells_masked_values_apart(desk):
    async with guarded_by(desk, preceded_by="tool == 'look'", key="args.to"):
        await use(desk.a, "look", to=EMAIL)
        replies = [await use(desk.a, "note", to=to) for to in (EMAIL, "bo@example.org")]
    assert [each["status"] for each in replies] == ["ok", "error"]


async def test_a_mask_does_not_get_a_value_past_a_condition(desk):
    async with guarded_by(desk, never="args.to.endsWith('.org')"):
        assert "reads args.to, where a policy has masked" in (await use(desk.a, "note", to=EMAIL))["message"]
        assert (await use(desk.a, "note", to="nobody", cc=EMAIL))["status"] == "ok"


async def test_a_new_mask_does_not_get_a_key_past_a_limit(desk):
    for _ in range(2):  # The second is a resume.
        async with guarded_by(desk, at_most=1, key="args.to"):
            await use(desk.a, "note", to=EMAIL)
            await use(desk.a, "note", to="order-7")
            await use(desk.a, "look", street="order-7")
            await use(desk.a, "note", to="order-7")
    assert [given for name, given in desk.ran if name == "note"] == [{"to": "order-7"}]


@pytest.mark.parametrize("rules", [[], [PRIVATE]])
async def test_arguments_that_do_not_fit_are_recorded_and_replay(desk, rules):
    desk.tools["note"] = lambda text: text
    async with desk.open(*rules):
        reply = await use(desk.a, "note", text="", **{EMAIL: 1})
    (record,) = Reader(desk.path)
    assert (reply["error"], record.result["error"], EMAIL in reply["message"]) == (
        "bad_call",
        "bad_call",
        True,
    )
    assert (EMAIL in desk.path.read_text()) == (not rules)


async def test_a_mediated_agent_s_arguments_that_do_not_fit_replay(desk):
    desk.tools["refund"] = lambda amount: desk.ran.append(amount)
    async with desk.open(PRIVATE, mode="mediated", a=MUST_REFUND):
        await desk.a.next_task()
        assert (await desk.a.next_task(arguments={"sum": 1}))["error"] == "bad_call"
        await desk.a.next_task(arguments={"amount": 2})
    assert (desk.ran, "bad_call" in desk.path.read_text()) == ([2], True)


async def test_a_replay_says_that_it_does_not_test_an_edit_to_what_a_rule_reads(desk):
    async with guarded_by(desk, at_most=1):
        await use(desk.a, "note")

    def remarks(limit):
        contracts = [{"id": "c", "when": "tool == 'note'", "at_most": limit}, {"id": "new", "at_most": 9}]
        edited = files(PRIVATE, rule("block", breaks=["c"]), contracts=contracts)
        return len(Replay(Reader(desk.path), edited).remarks)

    assert (remarks(1), remarks(2)) == (0, 1)


@pytest.mark.parametrize("mode", ["order", "topology", "observe", "mediated"])
async def test_no_way_leads_into_the_recording_or_the_log(desk, caplog, mode):
    def fail(**_):
        raise ValueError(f"no {DATA}")

    async def clerk(agent):
        text = f"{'x' * 70} {EMAIL}"  # A message would clip it within the address.
        await agent.call("call_tool", {"tool_id": "note", "arguments": json.dumps(DATA)})
        await agent.call("call_tool", {"tool_id": "note", "street": STREET, EMAIL: 1})
        await agent.call(text)
        for tool in ("ship", "nte", text, "look", "note", "note"):
            await agent.call_tool(tool, arguments=DATA, call_id=f"{tool} {EMAIL}")
        await agent.call_tool("note", arguments={**DATA, "ask": True})
        await agent.send_message(text, text, ref=text)
        await agent.choose(text, text)
        await agent.report_progress(text, claims=[Claim(STREET, (EMAIL,))], refusal=text)
        await agent.next_task()
        await agent.next_task(content=text, arguments=DATA)
        await agent.issue("refund", key=EMAIL, arguments=DATA)
        await agent.issue("refund", arguments=DATA)
        await agent.await_effects()
        fail()

    desk.tools["look"] = desk.tools["refund"] = fail
    never = {"id": "never", "when": "tool == 'look'", "at_most": 0, "key": "args.text"}
    parts = {"a": 'issue(refund, "k") | await_effects() | skip (* domain: think *)', "contracts": [never]}
    ask, approvers = rule("escalate", "note", when="has(args.ask)"), {"person": lambda _: fail()}
    async with desk.open(PRIVATE, ask, mode=mode, approvers=approvers, **parts) as monitor:
        outcome = await monitor.run({"a": clerk, "b": lambda agent: agent.report_progress("idle")})
    assert all(["a died" in caplog.text, "which a issued, failed" in caplog.text, outcome.findings])
    assert "ada@" not in desk.path.read_text()
    assert_clean(desk.path.read_text(), caplog.text, repr(outcome))


async def test_a_tool_gets_its_real_key(desk):
    desk.tools["refund"] = lambda key: key
    async with desk.open(PRIVATE, mode="topology"):
        for key in ("k", "bo@example.org", EMAIL):
            assert (await desk.a.call_tool("refund", key))["value"] == key
        assert (await desk.a.call_tool("refund"))["value"] == EMAIL
    assert_clean(desk.path.read_text())


async def test_the_protocol_s_own_names_are_never_masked(desk):
    async with desk.open(rule("rewrite", mask={"patterns": ["[a-z]+"]}), a=MUST_REFUND):
        assert (await desk.a.call_tool("refund", "k"))["status"] == "ok"
        assert (await desk.a.send_message("ab", "go"))["status"] == "sent"


async def test_after_a_resume_a_retry_is_still_one_and_no_mask_is_reused(desk):
    for _ in range(2):
        async with desk.open(PRIVATE):
            reply = await desk.a.call_tool("look", arguments=DATA, call_id=EMAIL)
            await use(desk.a, "note", to=f"no{len(desk.ran)}@example.org")
    assert (reply["status"], [name for name, _ in desk.ran]) == ("ok", ["look", "note", "note"])
    assert len({reply["value"]["to"], desk.ran[1][1]["to"], desk.ran[2][1]["to"]}) == 3


@pytest.mark.parametrize(("patterns", "kept"), [([], None), (["fraud"], "Help [email 0.1]")])
def test_a_task_is_kept_only_for_an_audit_and_masked(tmp_path, patterns, kept):
    save_new(tmp_path / "team", files(PRIVATE, must_refuse=patterns))
    given = {"tools": {"refund": print}, "force": True, "task": f"Help {EMAIL}"}
    Monitor.open(tmp_path / "team", record=tmp_path / "run", **given).close()
    assert Reader(tmp_path / "run").header.settings.get("task") == kept
