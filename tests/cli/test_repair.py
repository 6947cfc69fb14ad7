import json
import re
import sys

import pytest

from tests.claude_replies import DROPS_A_LOCK, GOOD, contents, copy_of_review
from tests.runtime.recording.runs import lay_out
from tests.workspaces import workspace


@pytest.fixture
def review(tmp_path):
    return copy_of_review(tmp_path)


def test_it_shows_the_fix_and_writes_it_only_when_asked(interlock, review):
    before = contents(review)
    shown = interlock("repair", review)
    assert (shown.status, contents(review)) == (0, before)
    for part in ("error[deadlock]: writer and editor", "fix: ", "+++ Protocol.tla", "is verified"):
        assert part in shown.out

    assert interlock("repair", review, "--write").status == 0
    assert interlock("check", review, "--engine", "explorer").status == 0

    again = interlock("repair", review, "--write")
    assert (again.status, "nothing to mend" in again.out) == (1, True)


@pytest.mark.parametrize(("loop", "is_blamed"), [("TRUE", True), ("n < 3", False)])
def test_without_a_fix_an_endless_count_is_suspected(interlock, tmp_path, monkeypatch, loop, is_blamed):
    monkeypatch.setattr(sys.modules["interlock.explorer.survey"], "_MEGABYTES", 2)
    team = workspace({"a": "l: assert FALSE;", "b": f"l: while ({loop}) {{ n := n + 1; }};"}, locals="n = 0")
    status, out, _ = interlock("repair", lay_out(tmp_path / "team", team))
    said = " ".join(out.split())
    assert (status, "found no fix" in said, "give that loop a limit" in said) == (1, True, is_blamed)


def test_it_says_that_the_search_needs_braces(interlock, tmp_path):
    spec = lay_out(tmp_path / "team", workspace({"a": "l: skip;"})) / "Protocol.tla"
    words = r"fair process a_proc \\in {A} begin l: assert FALSE end process end algorithm *)"
    spec.write_text(re.sub(r"(?<=--algorithm Protocol ).*\*\)", words, spec.read_text(), flags=re.DOTALL))
    status, out, _ = interlock("repair", spec)
    assert (status, "only the syntax with braces" in " ".join(out.split())) == (1, True)


def test_claudes_fix_keeps_line_endings(interlock, claude, review):
    spec = review / "Protocol.tla"
    old = spec.read_text().replace("\n", "\r\n").encode()
    spec.write_bytes(old)
    claude.will_say(DROPS_A_LOCK, GOOD)

    outcome = interlock("repair", review, "--llm", "--write", "--json")

    report = json.loads(outcome.out)
    assert (outcome.status, report["status"], report["fix"]["title"]) == (0, "mended", GOOD["title"])
    assert (report["before"]["verdict"], report["after"]["verdict"]) == ("violated", "verified")
    assert (report["rounds"], report["tokens"]) == (2, {"input": 240, "output": 60})
    assert spec.read_bytes() != old
    assert sorted(spec.read_bytes().split(b"\r\n")) == sorted(old.split(b"\r\n"))


def test_a_title_cannot_drive_the_terminal(interlock, claude, review):
    claude.will_say({**GOOD, "title": "\x1b[2JAll [red]good"})
    assert "fix: \\x1b[2JAll [red]good" in interlock("repair", review, "--llm").out


@pytest.mark.parametrize(
    ("replies", "status", "words"),
    [
        ([{"json": DROPS_A_LOCK}] * 4, 1, "no fix in 4 rounds"),
        ([{"status": 401}], 2, "key was not accepted"),
        ([{"json": GOOD, "then": "end"}], 2, "broke off"),
    ],
)
def test_without_a_fix_the_files_stay(interlock, claude, review, replies, status, words):
    before = contents(review)
    claude.replies += replies
    outcome = interlock("repair", review, "--llm", "--write")
    assert (outcome.status, contents(review)) == (status, before)
    assert words in outcome.out + outcome.err


def test_invalid_files_are_shown_and_not_sent(interlock, claude, review):
    (review / "ir.json").write_text("{")
    outcome = interlock("repair", review, "--llm")
    assert (outcome.status, "error[syntax]" in outcome.err, claude.requests) == (2, True, [])


def test_a_missing_folder_is_still_json(interlock):
    outcome = interlock("repair", "nowhere", "--json")
    assert (outcome.status, json.loads(outcome.out)["status"]) == (2, "invalid")


def test_a_fix_that_cannot_be_written_is_still_shown_with_its_cost(interlock, claude, review):
    before = contents(review)
    (review / "Protocol.tla").chmod(0o444)
    claude.will_say(GOOD)
    outcome = interlock("repair", review, "--llm", "--write")
    assert (outcome.status, contents(review), outcome.err.count("error[deadlock]")) == (2, before, 1)
    for part in ("+++ Protocol.tla", "Nothing was written, because Protocol.tla is read-only", "1 round"):
        assert part in outcome.err


def test_a_folder_above_a_workspace_names_it(interlock, review):
    outcome = interlock("repair")
    assert (outcome.status, "such as review" in outcome.err) == (2, True)


def test_a_fault_of_our_own_is_still_json(interlock, review, monkeypatch):
    monkeypatch.setattr("interlock.repair.mending.search", None)
    outcome = interlock("repair", review, "--json")
    [finding] = json.loads(outcome.out)["before"]["findings"]
    assert (outcome.status, finding["code"]) == (2, "internal-error")


def test_a_key_that_is_quoted_in_a_reply_is_neither_shown_nor_kept(interlock, claude, review, monkeypatch):
    key = "a-dummy-key-of-some-length"
    monkeypatch.setenv("ANTHROPIC_API_KEY", key)
    claude.will_say({**DROPS_A_LOCK, "title": key}, {**GOOD, "title": f"Swap for {key}"}, GOOD)
    assert "fix: Swap for [key]" in interlock("repair", review, "--llm").out
    interlock("repair", review, "--llm")
    assert "Swap for [key]" in claude.prompt()
    assert key not in claude.prompt()


def test_a_placeholder_key_leaves_the_reply_alone(interlock, claude, review, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "x")
    claude.will_say(GOOD)
    assert GOOD["title"] in interlock("repair", review, "--llm").out
