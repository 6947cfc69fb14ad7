"""What the rules make of a call, and what a block means for the protocol."""

import asyncio

import pytest

from interlock.runtime.admission import admit
from interlock.runtime.operations import Mode
from interlock.runtime.prompts.compiler import compile_prompts
from interlock.runtime.recording import Reader
from interlock.runtime.simulation import Simulation
from tests.runtime.policies.desk import MUST_REFUND, files, rule, use

LARGE = rule("block", "refund", when="args.amount > 100", reason="Too much.")
ONCE = {"id": "once", "when": "tool == 'note'", "at_most": 1, "key": "args.order"}


@pytest.mark.parametrize("mode", list(Mode))
async def test_the_tool_of_another_is_refused_and_recorded(desk, mode):
    desk.tools["ship"] = lambda parcel: desk.ran.append(parcel)
    async with desk.open(rule("allow"), mode=mode):
        assert (await use(desk.a, "ship", wrong=1))["error"] == "protocol_violation"
        assert (await use(desk.b, "ship", parcel=7))["status"] == "ok"
    assert (desk.ran, desk.rulings) == ([7], [("block",), ("allow", "allow")])


@pytest.mark.parametrize("mode", ["topology", "observe"])
async def test_a_tool_of_the_protocol_belongs_to_the_processes_that_call_it(desk, mode):
    async with desk.open(mode=mode):
        assert (await use(desk.b, "refund"))["error"] == "protocol_violation"
        assert (await use(desk.a, "refund"))["status"] == "ok"
    assert not any(each.policy or each.operation == "policy" for each in Reader(desk.path))


async def test_rules_are_read_from_the_top(desk):
    rules = [
        rule("block", "note", id="off", enabled=False),
        rule("rewrite", "note", when="args.n > 20", set={"n": 20}),
        rule("allow", "note", when="args.n == 20"),
        rule("block", "note", when="args.n >= 10"),
    ]
    async with desk.open(*rules):
        replies = [await use(desk.a, "note", n=n, text="hi") for n in (500, 10, 9)]
        await use(desk.a, "look")
    assert [each.get("rewritten") or each.get("error") for each in replies] == [{"n": 20}, "blocked", None]
    assert desk.ran == [("note", {"n": 20, "text": "hi"}), ("note", {"n": 9, "text": "hi"}), ("look", {})]
    assert desk.rulings == [("rewrite", "rewrite", "allow"), ("block", "block"), ("allow",), ("allow",)]
    asked, _, started, *_ = Reader(desk.path)
    assert (asked.arguments["arguments"]["n"], started.arguments["arguments"]["n"]) == (500, 20)


@pytest.mark.parametrize("arguments", [{}, {"n": "5"}, {"n": None}])
@pytest.mark.parametrize("action", ["allow", "block", "escalate"])
async def test_a_rule_that_cannot_be_evaluated_blocks(desk, action, arguments):
    async with desk.open(rule(action, when="args.n > 100"), approvers={"person": lambda _: True}):
        reply = await use(desk.a, "note", **arguments)
    assert f"the rule {action} cannot be evaluated" in reply["message"]
    assert (desk.ran, desk.rulings) == ([], [("block", action)])


async def test_a_rewritten_call_must_still_fit_its_function(desk):
    desk.tools["note"] = lambda text: text
    async with desk.open(rule("rewrite", set={"txet": ""})):
        assert "once rewritten, the arguments of note" in (await use(desk.a, "note", text=""))["message"]


async def test_a_rule_can_keep_a_contract(desk):
    first = {"id": "first", "when": "tool == 'note'", "preceded_by": "tool == 'look'", "key": "args.order"}
    async with desk.open(rule("block", "note", breaks=["first", "once"]), contracts=[first, ONCE]):
        await use(desk.a, "look", order=1)
        replies = [await use(desk.b, "note", order=order) for order in (2, 1, 1)]
        assert desk.session.referee.findings == []
    assert [each.get("message", "").split()[-1:] for each in replies] == [["first"], [], ["once"]]


async def test_a_call_that_is_under_way_counts_towards_a_limit(desk):
    async with desk.open(rule("block", "note", breaks=["once"]), contracts=[ONCE]):
        await asyncio.gather(use(desk.a, "note", order=1), use(desk.b, "note", order=1))
    assert len(desk.ran) == 1


async def test_a_call_is_judged_when_it_gets_its_turn(desk):
    once, both = {**ONCE, "when": "tool == 'refund'"}, "call_tool(refund, self, r)"
    parts = {"a": both, "b": both, "tools": [{"id": "refund", "may_time_out": True}], "contracts": [once]}
    async with desk.open(rule("block", breaks=["once"]), **parts):
        replies = await asyncio.gather(use(desk.a, "refund", order=1), use(desk.b, "refund", order=1))
    assert [each["status"] for each in replies] == ["ok", "error"]


@pytest.mark.parametrize("reads", [True, False])
async def test_taint_follows_a_message_and_not_a_lock(desk, reads):
    parts = {"untrusted_tools": ["look"], "locks": ["l"], "mode": "topology"}
    async with desk.open(rule("block", "ship", when="tainted"), **parts):
        await use(desk.a, "look" if reads else "note")
        for agent in (desk.a, desk.b):
            await agent.acquire_lock("l")
            await agent.release_lock("l")
        await desk.a.send_message("ab", "stop")
        assert (await use(desk.b, "ship"))["status"] == "ok"
        await desk.b.receive_message("ab")
        assert (await use(desk.b, "ship"))["status"] == ("error" if reads else "ok")
        assert (await desk.b.call_tool("ship", untrusted=True))["error"] == "blocked"


@pytest.mark.parametrize("mode", ["order", "topology", "observe"])
async def test_after_a_block_the_agent_takes_another_branch(desk, mode):
    async with desk.open(LARGE, mode=mode):
        for _ in range(4):
            reply = await use(desk.a, "refund", amount=101)
        assert reply["message"] == "refund was not run: the rule block forbids it: Too much."
        await desk.a.send_message("ab", "stop")
        await desk.b.receive_message("ab")
        await asyncio.gather(desk.a.signal_done(), desk.b.signal_done())
    assert (desk.session.outcome.ending, desk.session.outcome.rejected, desk.ran) == ("finished", 4, [])


@pytest.mark.parametrize("operation", ["call_tool", "issue"])
async def test_a_blocked_effect_has_not_taken_place(desk, operation):
    a = MUST_REFUND if operation == "call_tool" else 'issue(refund, "k") | await_effects()'
    async with desk.open(LARGE, a=a, tools=[{"id": "refund", "effect": "at-most-once"}]) as monitor:
        for amount in (101, 100):
            await desk.a.call(
                operation, {"tool_id": "refund", "arguments": {"amount": amount}, "call_id": "x"}
            )
        await monitor.tools_returned()
        assert desk.session.referee.findings == []
    assert (desk.ran, desk.rulings) == ([("refund", {"amount": 100})], [("block", "block"), ("allow",)])


@pytest.mark.parametrize(("tries", "reason"), [(1, "a gave up"), (3, "a cannot go on")])
async def test_an_agent_with_no_way_round_a_block_stops_the_run(desk, tries, reason):
    async def clerk(agent):
        await agent.acquire_lock("l")
        for _ in range(tries):
            await use(agent, "refund", amount=101)

    async with desk.open(
        LARGE, a=f"acquire_lock(l) | {MUST_REFUND} | release_lock(l)", locks=["l"]
    ) as monitor:
        outcome = await monitor.run({"a": clerk, "b": lambda agent: agent.receive_message("ab")})
    assert (outcome.ending, outcome.findings) == ("stopped", ())
    assert outcome.unfinished["b"].startswith(reason)


async def test_a_mediated_agent_is_asked_again(desk):
    cap = rule("rewrite", "refund", when="args.amount > 50", set={"amount": 50})
    async with desk.open(LARGE, cap, a=MUST_REFUND, mode="mediated"):
        assert (await desk.a.next_task())["tool"] == "refund"
        again = await desk.a.next_task(arguments={"amount": 101})
        assert (again["tool"], again["inbox"][0]["error"]) == ("refund", "blocked")
        done = await desk.a.next_task(arguments={"amount": 60})
        assert (done["status"], done["inbox"][0]["rewritten"]) == ("done", {"amount": 50})
    assert desk.ran == [("refund", {"amount": 50})]


@pytest.mark.parametrize("mode", list(Mode))
@pytest.mark.parametrize(("answer", "ending"), [(True, "finished"), (False, "stopped")])
async def test_a_simulation_comes_to_an_end(mode, answer, ending):
    protocol = admit(files(rule("escalate"), a=MUST_REFUND), force=True).protocol
    outcome = await Simulation(protocol, mode, seed=1).run(approvers={"person": lambda _: answer})
    assert (outcome.ending, outcome.findings) == (ending, ())


@pytest.mark.parametrize("mode", [Mode.ORDER, Mode.MEDIATED])
def test_only_an_agent_that_can_be_blocked_is_told_of_it(mode):
    prompts = compile_prompts(admit(files(LARGE), force=True).protocol, mode)
    assert ['"blocked"' in prompts[agent] for agent in "ab"] == [True, False]
