import pytest

from interlock.core import CancelledError, Control
from interlock.llm import Failure, ModelSettings
from interlock.patching import ROUNDS
from interlock.protocol import read_workspace
from interlock.repair import changes
from interlock.repair.claude import repair_with_claude
from interlock.repair.gate import Gate
from tests.claude_replies import CHEATS, DROPS_A_LOCK, GOOD, REVIEW, STILL_STUCK
from tests.model_server import OUTPUT_TOKENS


@pytest.fixture(scope="module")
def gate():
    return Gate(read_workspace(REVIEW))


@pytest.fixture
def ask(claude, gate):
    def run(gate=gate, control=None, **options):
        settings = ModelSettings(base_url=claude.url, api_key="dummy")
        return repair_with_claude(gate, settings, control or Control(), **options)

    return run


def test_claude_learns_from_the_gate_and_ends_with_a_verified_fix(claude, gate, ask):
    claude.will_say(DROPS_A_LOCK, STILL_STUCK, GOOD)

    repair = ask()

    assert (repair.fix.title, repair.rounds, repair.tokens.output) == (GOOD["title"], 3, 3 * OUTPUT_TOKENS)
    assert Gate(changes.patched(gate.workspace, repair.fix.edits)).result.verdict == "verified"
    for part in (
        "  58|     acquire_lock(index);",
        '"id": "writer"',
        "1. writer acquires page",
        "in one order",
    ):
        assert part in claude.prompt(0)
    assert "the patch" in claude.prompt(1)
    assert "error[deadlock]" in claude.prompt(2)


def test_the_users_text_is_never_among_the_instructions(claude, ask):
    claude.will_say(GOOD)
    ask()
    outside = "".join(claude.prompt().split("```")[::2])
    assert "writer" not in outside + claude.requests[0]["system"]


@pytest.mark.parametrize("cheat", CHEATS)
def test_a_cheat_is_no_fix(claude, ask, cheat):
    claude.will_say(*[CHEATS[cheat]] * ROUNDS)
    repair = ask()
    assert (repair.fix, repair.failure) == (None, None)
    assert ("does not apply" in repair.message) == (cheat == "leaves the workspace")


def test_a_failure_keeps_the_count_of_what_was_spent(claude, ask):
    claude.replies += [{"json": STILL_STUCK}, {"status": 529}]
    repair = ask()
    assert (repair.fix, repair.failure) == (None, Failure.OVERLOADED)
    assert (repair.rounds, repair.tokens.output) == (2, OUTPUT_TOKENS)


def test_the_next_repair_sees_what_worked(claude, ask):
    claude.will_say(GOOD, GOOD)
    ask(), ask()
    assert [GOOD["title"] in claude.prompt(number) for number in (0, 1)] == [False, True]


def test_a_sound_protocol_is_not_sent(claude, ask):
    assert ask(Gate(read_workspace(REVIEW.parent / "trip-planner" / "fixed"))).fix is None
    assert claude.requests == []


def test_a_cancel_ends_it(claude, ask):
    claude.replies.append({"then": "hang"})
    with pytest.raises(CancelledError):
        ask(control=Control(cancelled=claude.hanging.is_set))
