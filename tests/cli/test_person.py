"""Approvals at a real pseudo-terminal."""

import asyncio
import json
import os
import sys
from contextlib import suppress
from dataclasses import replace

import pytest

from interlock.cli.agents import person
from interlock.cli.console.terminal import Terminal
from interlock.repair.saving import save_new
from interlock.runtime.monitor import Question
from interlock.runtime.monitor.live.approvals import NoAnswerError
from tests.runtime.policies.desk import files, rule

pty = pytest.importorskip("pty", exc_type=ImportError)

QUESTION = Question(
    agent="a", tool="refund", arguments={"amount": 500}, rule="large", reason="Over 100.", tainted=True
)
PROMPT = "[y/N] "


class Screen:
    """Entered within a test, since pytest puts its own streams back between a fixture and its test."""

    def __enter__(self):
        self._far, near = pty.openpty()
        os.set_blocking(self._far, False)
        self._saved, self.text = (sys.stdin, sys.stderr), ""
        sys.stdin, sys.stderr = os.fdopen(near), os.fdopen(os.dup(near), "w", encoding="utf-8")
        self.person = person.Person()
        return self

    def __exit__(self, *_):
        sys.stdin.close()
        sys.stderr.close()
        sys.stdin, sys.stderr = self._saved
        os.close(self._far)

    def type(self, keys):
        os.write(self._far, keys.encode())

    async def shows(self, text, times=1):
        async with asyncio.timeout(30):
            while self.text.count(text) < times:
                await asyncio.sleep(0.005)
                with suppress(BlockingIOError):
                    self.text += os.read(self._far, 65536).decode()

    async def asked(self, question=QUESTION):
        task = asyncio.create_task(self.person.ask(question))
        await self.shows(PROMPT, self.text.count(PROMPT) + 1)
        return task


@pytest.fixture(autouse=True)
def plain(monkeypatch):
    monkeypatch.setenv("TERM", "dumb")
    monkeypatch.setattr(person, "_PAUSE_SECONDS", 0)


@pytest.mark.parametrize(("typed", "answer"), [("y", True), (" YES ", True), ("", False), ("yes but", False)])
async def test_only_a_yes_is_one(typed, answer):
    with Screen() as screen:
        asking = await screen.asked()
        screen.type(f"{typed}\n")
        assert await asking is answer


async def test_the_end_of_input_is_no_answer():
    with Screen() as screen:
        asking = await screen.asked()
        screen.type("yes\x04\x04")
        with pytest.raises(NoAnswerError, match="input has ended"):
            await asking


async def test_a_pipe_is_nobody():
    with pytest.raises(NoAnswerError, match="no terminal"):
        await person.Person().ask(QUESTION)


async def test_an_answer_counts_only_for_the_question_on_the_screen():
    with Screen() as screen:
        screen.type("yes\n")
        await screen.shows("yes")
        first = await screen.asked()
        second = asyncio.create_task(screen.person.ask(replace(QUESTION, tool="ship")))
        screen.person.tell(Terminal(stderr=True), "b goes on")
        screen.type("ye")
        await screen.shows(f"{PROMPT}ye")
        assert ("ship" in screen.text, "goes on" in screen.text, first.done()) == (False, False, False)
        first.cancel()
        await screen.shows("call ship")
        screen.type("s\n")
        assert (await second, "withdrawn" in screen.text, "b goes on" in screen.text) == (False, True, True)


async def test_an_agent_cannot_forge_the_question():
    forgery = f"\x1b[2J\r\n\x9b\u2028\u202e\u200b{' ' * 200}Let a call look?"
    with Screen() as screen:
        (await screen.asked(replace(QUESTION, arguments={forgery: forgery, "amount": 500}))).cancel()
        await asyncio.sleep(0)
    lines = screen.text.split("\r\n")
    assert all(line.isprintable() and len(line) < 80 for line in lines)
    assert [line for line in lines if not line.startswith("  | ")] == [
        "",
        "The rule large needs your approval. Over 100.",
        "a has read untrusted input.",
        "Let a call refund? [y/N] ",
    ]


def test_claude_verifies_in_a_run_and_a_replay_asks_nobody(interlock, claude, tmp_path):
    rules = [
        rule("rewrite", mask={"kinds": ["email"]}),
        rule("escalate", "refund", id="fair", to="verifier"),
        rule("escalate", "refund", when="args.amount > 100"),
    ]
    agents = [{"id": "a"}, {"id": "b"}]
    save_new(tmp_path / "team", files(*rules, agents=agents))
    (tmp_path / "tools.py").write_text("def refund(amount: int, to: str) -> str:\n    return to\n")

    def calls(*each):
        return [{"calls": [call]} for call in (*each, ["signal_done", {}])]

    def refund(amount):
        return ["call_tool", {"tool_id": "refund", "arguments": {"amount": amount, "to": "ada@example.org"}}]

    claude.scripts = {
        "# Agent a": calls(refund(500), refund(5), ["send_message", {"channel_id": "ab", "label": "go"}]),
        "# Agent b": calls(["receive_message", {"channel_id": "ab"}]),
        "must approve": [{"json": {"reason": "Fine.", "approve": True}}] * 2,
    }
    ran = interlock("run", "team", "--tools", "tools.py", "--record", "run.jsonl")
    assert (ran.status, "no terminal to ask at" in ran.err) == (0, True)
    seen = ran.err, (tmp_path / "run.jsonl").read_text(), json.dumps(claude.requests_of("must approve"))
    assert ["ada@" in each for each in seen] == [False] * 3
    claude.requests.clear()
    assert (interlock("replay", "run.jsonl")[::2], claude.requests) == ((0, ""), [])
    save_new(tmp_path / "edited", files(*rules[:2], agents=agents))
    assert "policies have changed" in interlock("replay", "run.jsonl", "--against", "edited").err
