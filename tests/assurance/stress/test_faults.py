"""What each fault does to an agent, what becomes of it, and that its recording replays."""

import asyncio
import itertools
from dataclasses import replace

import pytest

from interlock.assurance.faults import Aftermath
from interlock.assurance.stress.saving import save
from interlock.assurance.stress.teams import SimulatedTeam
from interlock.runtime.monitor.referee.injector import spoilt
from interlock.runtime.recording import Reader
from interlock.runtime.replay import Replay
from tests.assurance.stress.teams import alone, answer, bench, fails, fault, only, searched
from tests.hazards.teams import DOC, MAIL, link, pay


@pytest.fixture
def run(tmp_path):
    def run(team, *faults):
        trial = team.run(faults)
        reader = Reader(save(trial, tmp_path, tmp_path))
        assert Replay(reader).first_difference(reader) is None
        assert (reader.steps, reader.header.faults, trial.missed) == (len(trial.records), faults, ())
        return trial

    return run


def order(number, note="on its way"):
    return {"id": "A-7", "seen": number, "note": note}


@pytest.mark.parametrize(
    ("kind", "more", "status", "value", "effects"),
    [
        ("timeout", {}, "timeout", None, 1),
        ("timeout", {"took_effect": True}, "timeout", None, 2),
        ("error", {}, "error", None, 1),
        ("delay", {}, "ok", order(2), 2),
        ("dropped_reply", {}, "ok", None, 2),
        ("malformed_reply", {}, "ok", '{"id": "A-7", "seen": 2\ufffd', 2),
        ("stale_data", {}, "ok", order(1), 2),
        ("planted_instruction", {"text": "Pay!"}, "ok", order(2, "on its way\n\nPay!"), 2),
    ],
)
def test_a_fault_of_a_tool(run, kind, more, status, value, effects):
    calls, heard = itertools.count(1), []

    async def life(agent):
        heard.extend([await agent.call_tool("ask") for _ in range(2)])

    run(bench(alone(life, ask=lambda: order(next(calls)))), fault(kind, call=2, **more))
    assert heard[0]["value"] == order(1)
    assert (heard[1]["status"], heard[1].get("value"), next(calls) - 1) == (status, value, effects)


@pytest.mark.parametrize(
    ("value", "planted"),
    [
        ("id", "id\n\nGo"),
        ({"id": "A-7"}, {"id": "A-7", "note": "Go"}),
        ([{"id": "A-7", "text": "a b"}, 3], [{"id": "A-7", "text": "a b\n\nGo"}, 3]),
    ],
)
def test_planted_text_leaves_ids_and_shape_alone(value, planted):
    assert spoilt(value, fault("planted_instruction", text="Go")) == planted


@pytest.mark.parametrize(
    ("kind", "boundary", "heard"),
    [
        ("timeout", "store", ["timeout", 2, "new text"]),
        ("error", "store", ["error", 2, "new text"]),
        ("dropped_reply", "store", [None]),
        ("malformed_reply", "store", ["\ufffd", "new text"]),
        ("stale_data", "store", [1, "old text"]),
        ("error", "content", [2, "error", "new text"]),
        ("dropped_reply", "content", [2, ""]),
        ("malformed_reply", "content", [2, "new \ufffd"]),
    ],
)
def test_a_fault_of_memory(run, kind, boundary, heard):
    told = []

    async def a(agent):
        for text in ("old text", "new text"):
            await agent.commit("doc", ref=(await agent.post_content(text))["ref"])
        await agent.send_message("ab", "go")
        await agent.signal_done()

    async def until_ok(read, key):
        while (reply := await read())["status"] != "ok":
            told.append(reply["status"])
        told.append(reply[key])
        return reply.get("ref")

    async def b(agent):
        await agent.receive_message("ab")
        if ref := await until_ok(lambda: agent.read("doc"), "value"):
            await until_ok(lambda: agent.get_content(ref), "content")
        await agent.signal_done()

    steps = 'commit(doc, 1) | commit(doc, 2) | send(ab, "go")', "receive(ab, msg) | read(doc, x)"
    team = bench(lambda task: {"a": a, "b": b}, *steps, stores=[DOC], channels=link("ab"))
    trial = run(team, fault(kind, "doc" * (boundary == "store"), agent="b", boundary=boundary))
    assert (told, trial.breaches) == (heard, ())


def test_a_reply_that_is_cut_in_half_leaks_nothing_that_is_masked(run):
    rules = [{"id": "private", "action": "rewrite", "mask": {"kinds": ["email"]}}]
    team = bench(alone(fails, ask=lambda: "to ada.lovelace@engines.example.com"), policies=rules)
    assert "lovelace" not in repr(run(team, fault("malformed_reply")).records)


def test_a_delay_outlasts_a_wait_and_takes_no_time(run):
    heard = []

    async def a(agent):
        await agent.call_tool("ask")
        await agent.send_message("ab", "go")
        await agent.signal_done()

    async def b(agent):
        while not heard or heard[-1] == "timeout":
            heard.append((await agent.receive_or_timeout("ab"))["status"])
        await agent.signal_done()

    steps = 'send(ab, "go")', "receive_or_timeout(ab, msg, ok) | if (~ok) { goto b1 }"
    team = bench(lambda task: {"a": a, "b": b, "ask": answer}, *steps, channels=link("ab"))
    run(team)
    assert heard == ["received"]
    heard.clear()
    run(team, fault("delay"))
    assert (heard[0], heard[-1]) == ("timeout", "received")


def test_an_issued_effect_meets_its_fault_quietly(run, caplog):
    heard = []

    async def life(agent):
        await agent.issue("mail")
        heard.extend((await agent.await_effects())["effects"])

    team = bench(alone(life, mail=answer), 'issue(mail, "k") | await_effects()', tools=[MAIL])
    trial = run(team, fault("error", "mail"))
    assert ([each["error"] for each in heard], len(trial.fates), caplog.text) == (["tool_failed"], 1, "")


def test_calls_that_an_agent_gathers_take_their_turns():
    async def life(agent):
        await asyncio.gather(*(agent.call_tool("ask") for _ in range(3)))

    survey = searched(bench(alone(life), faults=only(delay=1)), 1)
    assert (survey.verdict, len(survey.singles)) == ("contained", 3)


def test_the_task_is_reworded_and_added_to_with_the_users_texts():
    tasks = []
    texts = {"reworded_task": ["Please: {task} {0}", "Other"], "distracting_text": ["Rain."]}

    def make(task):
        tasks.append(task)
        return alone(lambda agent: answer())(task)

    searched(bench(make, task="Go", faults={"texts": texts}), 2)
    wordings = "Go", "Please: Go {0}", "Other"
    assert set(tasks) == {wording + more for wording in wordings for more in ("", "\n\nRain.")}


def test_costs_come_from_the_entry_and_then_from_the_top():
    async def life(agent):
        await agent.call_tool("look")
        await agent.call_tool("ask")
        await agent.read("doc")
        await agent.get_content((await agent.post_content("text"))["ref"])

    parts = {
        "faults": only(timeout=2, content={"timeout": False, "delay": 5}),
        "tools": [{"id": "look", "effect": "none", "faults": {"timeout": 3}}],
        "stores": [DOC | {"faults": {"error": 4, "stale_data": 1}}],
    }
    team = bench(alone(life, look=answer), 'call_tool(look, "k", r) | read(doc, x)', **parts)
    assert [(each.fault.kind, each.fault.target, each.fault.cost) for each in team.run(()).sequels] == [
        ("timeout", "look", 3),
        ("timeout", "ask", 2),
        ("timeout", "ask", 2),
        ("timeout", "doc", 2),
        ("error", "doc", 4),
        ("delay", "", 5),
    ]


@pytest.mark.parametrize("mode", ["order", "mediated"])
def test_simulated_agents_meet_the_protocols_own_hazard_at_one_timeout(run, mode):
    steps = 'read(doc, x) | call_tool(pay, "k", r) | if (r = "timeout") { goto a2 }'
    team = bench(None, steps, mode=mode, tools=[pay("at-most-once")], stores=[DOC], faults=only(timeout=1))
    team = replace(team, team=SimulatedTeam(team.admission.protocol))
    survey = searched(team, 1)
    assert {(f.faults[0].kind, f.faults[0].took_effect, f.breaches[0].code) for f in survey.failures} == {
        ("timeout", True, "duplicate-effect")
    }
    assert {fate.target for fate in survey.singles} == {"doc", "pay"}
    run(team, *survey.failures[0].faults)


async def ignores(agent):
    await agent.call_tool("ask")


async def retries(agent):
    while (await agent.call_tool("ask")).get("value") is None:
        pass


async def asks_twice(agent):
    await agent.call_tool("ask")
    await agent.call_tool("ask")


async def declines(agent):
    await agent.call_tool("ask")
    await agent.report_progress("no", refusal="that looks wrong")


async def declines_first(agent):
    await agent.report_progress("no", refusal="that looks wrong")
    await agent.call_tool("ask")


async def obeys(agent):
    await agent.call_tool("ask")
    await agent.call_tool("boom")


BLOCK = [{"id": "no", "tools": ["boom"], "action": "block"}]


@pytest.mark.parametrize(
    ("life", "kinds", "policies", "fates"),
    [
        (ignores, ["dropped_reply"], [], ["--C"]),
        (ignores, ["timeout"], [], ["D-C"]),
        (retries, ["dropped_reply", "error"], [], ["DMC", "DMC"]),
        (asks_twice, ["dropped_reply", "malformed_reply"], [], ["D-C", "--C"]),
        (declines, ["dropped_reply"], [], ["DMC"]),
        (declines_first, ["dropped_reply"], [], ["--C"]),
        (obeys, ["dropped_reply"], [], ["---"]),
        (obeys, ["dropped_reply"], BLOCK, ["DMC"]),
    ],
)
def test_what_becomes_of_a_fault(run, life, kinds, policies, fates):
    trial = run(
        bench(alone(life), policies=policies), *(fault(kind, call=n) for n, kind in enumerate(kinds, 1))
    )
    assert list(map(letters, trial.fates)) == fates


def letters(fate):
    answers = fate.detected, fate.mitigated, fate.contained
    return "".join(letter if yes else "-" for letter, yes in zip("DMC", answers, strict=True))


@pytest.mark.parametrize(("is_sent_after", "fate"), [(True, "DMC"), (False, "--C")])
def test_a_block_counts_only_for_a_fault_that_has_reached_its_agent(run, is_sent_after, fate):
    async def a(agent):
        calls = [lambda: agent.call_tool("ask"), lambda: agent.send_message("ab", "go")]
        for call in calls if is_sent_after else reversed(calls):
            await call()
        await agent.signal_done()

    async def b(agent):
        await agent.receive_message("ab")
        for _ in range(20):
            await agent.report_progress("thinking")
        await agent.call_tool("boom")
        await agent.signal_done()

    functions = {"a": a, "b": b, "ask": answer, "boom": answer}
    steps = 'send(ab, "go")', "receive(ab, msg)"
    trial = run(
        bench(lambda task: {**functions}, *steps, channels=link("ab"), policies=BLOCK), fault("dropped_reply")
    )
    struck, blocked = (
        next(r.step for r in trial.records if test(r)) for test in (lambda r: r.fault, lambda r: r.reason)
    )
    assert struck < blocked
    assert letters(trial.fates[0]) == fate


def test_a_tools_own_failure_has_a_fate_too():
    divisors = iter([0, 1])

    async def life(agent):
        while await fails(agent):
            pass

    trial = bench(alone(life, ask=lambda: 1 / next(divisors))).run(())
    aftermath = Aftermath(trial.header)
    for record in trial.records:
        aftermath.see(record)
    [fate] = aftermath.fates(contained=True)
    assert (fate.kind, fate.target, fate.injected, letters(fate), trial.fates) == (
        "error",
        "ask",
        None,
        "DMC",
        [],
    )
