"""What `serve` refuses. Its runs are tested in tests/mcp/team."""

import socket
from pathlib import Path

import pytest

from interlock.mcp.team import web
from interlock.protocol import read_workspace
from interlock.runtime.monitor import Call
from tests.claude_replies import copy_of_review
from tests.mcp.team.shop import write_shop
from tests.runtime.recording.runs import recorded

PLACES = "--port", 0, "--tokens", "tokens"


@pytest.fixture
def shop(tmp_path):
    return write_shop(tmp_path / "shop")


def test_an_unverified_protocol_is_not_served(interlock, tmp_path):
    outcome = interlock("serve", copy_of_review(tmp_path / "review"), *PLACES)
    assert (outcome.status, "--force" in outcome.err, Path("tokens").exists()) == (1, True, False)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--agent", "thief"], "buyer, clerk or guard"),
        (["--patience", "nan"], "above 0"),
        (["--tool-timeout", "0"], "above 0"),
        (["--host", ""], "a name or address"),
        (["--join", "clerk.json"], "no other argument"),
        (["--tools", "tools.py"], "tools.py does not exist"),
        (["--record", "shop/ir.json"], "is not a recording"),
        (["--tokens", "shop/ir.json"], "cannot be written"),
    ],
)
def test_bad_usage_is_named(interlock, shop, flags, words):
    outcome = interlock("serve", shop, *PLACES, *flags)
    assert (outcome.status, outcome.out) == (2, "")
    assert words in outcome.err


def test_a_relay_needs_an_agents_file(interlock, shop):
    outcome = interlock("serve", "--join", shop / "ir.json")
    assert (outcome.status, "does not hold an agent's address and token" in outcome.err) == (2, True)


def test_a_simulation_is_not_passed_off_as_a_served_run(interlock, shop):
    interlock("run", shop, "--simulate", "--record", "run.jsonl")
    outcome = interlock("serve", shop, *PLACES, "--record", "run.jsonl")
    assert (outcome.status, "its agents were simulated" in outcome.err) == (2, True)


def test_a_prompt_that_cannot_be_read_is_placed(interlock, shop):
    (shop / "prompts" / "clerk.md").mkdir(parents=True)
    outcome = interlock("serve", shop, *PLACES)
    assert (outcome.status, "prompts, clerk.md is a folder" in outcome.err) == (2, True)


def test_a_port_in_use_leaves_no_file(interlock, shop):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        outcome = interlock("serve", shop, "--port", port, "--tokens", "tokens", "--record", "run.jsonl")
    assert (outcome.status, f"port {port}" in outcome.err) == (2, True)
    assert [path.name for path in Path().iterdir()] == ["shop"]


@pytest.mark.parametrize("is_loopback", [True, False])
def test_a_resumed_run_waits_only_so_long_and_warns_off_loopback(interlock, shop, monkeypatch, is_loopback):
    """The socket is on loopback either way."""
    monkeypatch.setattr(web.Address, "of", lambda host, bound: web.Address(host, bound[1], is_loopback))
    Path("tools.py").write_text('def pay():\n    """Pays."""')
    recorded(Path("run.jsonl"), [Call("guard", "legal_actions")], read_workspace(shop), tools=["pay"])
    outcome = interlock(
        "serve", shop, *PLACES, "--record", "run.jsonl", "--tools", "tools.py", "--patience", 0.01
    )
    assert "Resuming the run in run.jsonl after step 1." in outcome.out
    assert "clerk has left" in outcome.out
    assert ("no TLS" in outcome.err) is not is_loopback
