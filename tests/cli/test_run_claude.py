"""Whole runs, with the real SDK and a stand-in for the model."""

import json
from pathlib import Path

import pytest

from interlock.runtime.monitor import Session
from tests.hazards.teams import link, team

TOOLS = '''
from datetime import date

def look_up(customer: str, since: date | None = None) -> dict:
    """Finds a customer's order.

    Args:
        customer: The full name.
    """
    print("looking")
    return {"order": 7, "year": since and since.year, "owner": customer.strip() or 1 / 0}

async def pay(cents: int, key: str) -> str:
    """Refunds."""
    return f"{cents} for {key}"
'''


def call(name, **arguments):
    return {"calls": [[name, arguments]]}


LOCK, UNLOCK = call("acquire_lock", lock_id="l"), call("release_lock", lock_id="l")
LOOK_UP, DONE = call("look_up", customer="Ada", since="2020-02-02"), call("signal_done")
POST, SEND = (
    call("post_content", content="order 7"),
    call("send_message", channel_id="ab", label="go", ref="cs_1"),
)
RECEIVE, PAY = (
    call("receive_message", channel_id="ab"),
    call("call_tool", tool_id="pay", arguments={"cents": 5}),
)
CLERK = [LOCK, LOOK_UP, UNLOCK, POST, SEND, DONE]
CASHIER = [RECEIVE, call("get_content", ref="cs_1"), call("choose", step="b2", option="1"), PAY, DONE]


@pytest.fixture
def run(interlock, claude, tmp_path):
    """A clerk `a` looks an order up under a lock, and a cashier `b` may pay for it."""
    files = team(
        'acquire_lock(l) | skip (* domain: find the order *) | release_lock(l); send(ab, "go")',
        'receive(ab, msg) | either { call_tool(pay, "k", r) } or { skip }',
        locks=["l"],
        channels=link("ab"),
        agents=[{"id": "a", "tools": ["look_up"]}, {"id": "b"}],
        tools=[{"id": "pay", "effect": "at-most-once"}],
    )
    for source in (files.topology, files.spec, files.config):
        text = source.text.replace('"labels"', '"content_labels": ["go"], "labels"')
        (tmp_path / source.name).write_text(text)
    (tmp_path / "tools.py").write_text(TOOLS)

    def run(*flags, a=CLERK, b=CASHIER):
        claude.scripts = {"# Agent a": a, "# Agent b": b}
        claude.requests.clear()
        return interlock("run", "--tools", "tools.py", *flags)

    return run


def replies(claude, agent):
    messages = claude.requests_of(f"# Agent {agent}")[-1]["messages"]
    blocks = (block for message in messages for block in message["content"])
    return [json.loads(block["content"]) for block in blocks if block["type"] == "tool_result"]


def report(outcome):
    return json.loads(outcome.out)["results"][0]


@pytest.mark.parametrize("mode", ["order", "topology", "observe"])
def test_a_whole_run(run, claude, interlock, mode):
    outcome = run("--mode", mode, "--task", "Refund Ada.", "--record", "run.jsonl", "--json")

    assert (outcome.status, report(outcome)["verdict"]) == (0, "finished"), outcome.err
    assert [report(outcome)["run"][key] for key in ("rejected", "observed", "turns")] == [0, 0, 11]
    assert replies(claude, "a")[1]["value"] == {"order": 7, "year": 2020, "owner": "Ada"}
    assert (replies(claude, "b")[1]["content"], replies(claude, "b")[3]["value"]) == ("order 7", "5 for k")
    assert "5 for k" in Path("run.jsonl").read_text()
    assert interlock("replay", "run.jsonl").status == 0

    clerk, cashier = (claude.requests_of(f"# Agent {agent}")[0] for agent in "ab")
    assert "Refund Ada." in clerk["messages"][0]["content"][0]["text"]
    assert clerk["tools"][-1]["description"] == "Finds a customer's order."
    assert clerk["tools"][-1]["input_schema"]["properties"]["customer"]["description"] == "The full name."
    assert clerk["tools"][:-1] == cashier["tools"]
    assert ('"cents"' in cashier["system"], '"key"' in cashier["system"]) == (True, False)


def test_a_mediated_model_is_asked_only_for_work_and_choices(run, claude):
    cashier = [
        call("next_task", option="1"),
        call("next_task", arguments={"cents": "many"}),
        call("next_task", arguments={"cents": 5}),
    ]
    outcome = run("--mode", "mediated", a=[LOOK_UP, call("next_task", content="order 7")], b=cashier)

    assert (outcome.status, len(claude.requests)) == (0, 5), outcome.err
    first = claude.requests_of("# Agent b")[0]
    assert "order 7" in first["messages"][0]["content"][0]["text"]
    assert "send_message" not in [tool["name"] for tool in first["tools"]]
    assert "5 for k" in outcome.err


def test_what_a_tools_program_prints_is_kept_out_of_the_output(run):
    Path("tools.py").write_text(TOOLS + "import os\ndef look_up(): return os.path.sameopenfile(1, 2)")
    outcome = run(a=[LOCK, call("look_up"), *CLERK[2:]])

    assert "gets true from look_up" in outcome.err


@pytest.mark.parametrize(
    "function",
    [
        "def look_up(): __import__('time').sleep(30)",
        "async def look_up(): await __import__('asyncio').sleep(30)",
    ],
)
def test_a_tool_that_does_not_return_times_out(run, claude, function):
    Path("tools.py").write_text(TOOLS + function)
    outcome = run("--tool-timeout", "0.1", a=[LOCK, call("look_up"), *CLERK[2:]])

    assert outcome.status == 0, outcome.err
    assert replies(claude, "a")[1]["status"] == "timeout"
    assert "within 0.1 s" in replies(claude, "a")[1]["message"]


def test_mistakes_are_put_right_and_a_timeout_costs_no_turn(run, claude, monkeypatch):
    monkeypatch.setitem(Session.start.__kwdefaults__, "timeout", 0.005)
    slips = [UNLOCK, call("shout"), {"text": "Done!"}, LOCK, call("look_up", customer=" "), call("look_up")]
    cashier = [*CASHIER[:2], LOOK_UP, *CASHIER[2:3], call("call_tool", tool_id="pay"), *CASHIER[3:]]
    outcome = run(a=slips + CLERK[2:], b=cashier)

    assert outcome.status == 0, outcome.err
    errors = [[each["error"] for each in replies(claude, agent) if "error" in each] for agent in "ab"]
    assert errors == [["out_of_order", "bad_call", "tool_failed", "bad_call"], ["bad_call", "bad_call"]]
    assert replies(claude, "b")[0]["status"] == "received"


@pytest.mark.parametrize(
    ("flags", "then", "words"),
    [
        ([], [{"text": "No."}, {"text": "I will not."}], "Claude stopped calling tools: I will not."),
        ([], [{"text": "", "stop": "refusal"}], "Claude declined"),
        ([], [{"status": 401, "message": "dummy-key is unknown"}], "HTTP 401: [key] is unknown"),
        ([], [{"status": 529}], "overloaded"),
        ([], [{"text": "Well", "then": "drop"}], "broke off"),
        ([], [DONE] * 3, "kept making calls that the protocol does not allow"),
        (["--max-turns", "2"], [LOOK_UP], "limit of 2 turns"),
        (["--max-tokens", "200"], [LOOK_UP], "limit of 200 tokens"),
    ],
)
def test_an_agent_that_cannot_go_on_has_died(run, flags, then, words):
    outcome = run("--json", "--record", "run.jsonl", *flags, a=[LOCK, *then])

    assert outcome.status == 1
    assert words in report(outcome)["run"]["unfinished"]["a"]
    assert [finding["code"] for finding in report(outcome)["findings"]] == ["orphan-lock", "deadlock"]
    assert "dummy-key" not in outcome.out + outcome.err + Path("run.jsonl").read_text()


def test_the_users_own_prompt_and_description_are_used_while_they_fit(run, claude, interlock):
    interlock("prompts")
    Path("description.md").write_text("Refund Grace.")
    edited = Path("prompts", "a.md")
    edited.write_text("Be brief.\n" + edited.read_text())
    Path("prompts", "runtime_b").mkdir()
    Path("prompts", "runtime_b", "b.md").write_text("# Agent b, by hand")

    assert run().status == 0
    clerk, cashier = (claude.requests_of(f"# Agent {agent}")[0] for agent in "ab")
    assert (clerk["system"][:9], cashier["system"][:18]) == ("Be brief.", "# Agent b, by hand")
    assert "Refund Grace." in clerk["messages"][0]["content"][0]["text"]

    Path("Protocol.tla").write_text(Path("Protocol.tla").read_text().replace("find the", "seek the"))
    status, _, err = run()
    assert (status, "have changed since you edited" in err, claude.requests) == (2, True, [])
    assert run("--force").status == 0


@pytest.mark.parametrize(
    ("tools", "words"),
    [
        ("def pay(): ...", "has no function look_up"),
        ("x = 1\nimport no_such_module", "raised ModuleNotFoundError at line 2"),
        ("def pay(:", "raised SyntaxError"),
        (TOOLS + "def pay(*cents): ...", "cannot offer pay as a tool"),
        (TOOLS + "class Card: ...\ndef pay(card: Card): ...", "cannot offer pay as a tool"),
    ],
)
def test_tools_that_do_not_load_are_named(run, claude, tools, words):
    Path("tools.py").write_text(tools)
    status, _, err = run()
    assert (status, words in err, claude.requests) == (2, True, []), err


def test_nothing_is_begun_without_a_key(run, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    status, _, err = run("--record", "run.jsonl")
    assert (status, "There is no API key" in err, Path("run.jsonl").exists()) == (2, True, False)


@pytest.mark.parametrize(
    "flags", [["--simulate"], ["--seed", "1"], ["--max-turns", "0"], ["--task", "no.md"]]
)
def test_flags_that_do_not_fit_are_refused(run, claude, flags):
    assert (run(*flags).status, claude.requests) == (2, [])
