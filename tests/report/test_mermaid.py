from interlock.core import Wait
from interlock.report.mermaid import LONGEST, MOST_STEPS, as_mermaid
from tests.report.traces import CAPTION, PLACE, fault, step, trace


def lines(run):
    return [line.strip() for line in as_mermaid(run, CAPTION).splitlines()]


def test_it_draws_messages_holds_a_loop_and_waits():
    run = trace(
        step("a", "acquire", "door"),
        step("a", "send", "mail", "x"),
        step("b", "receive", "mail", "x"),
        step("a", "send", "mail", "y"),
        agents=("a", "b"),
        waits=(Wait("b", PLACE, "waits for door", ("a",)),),
        loop=4,
    )
    assert lines(run)[2:] == [
        "participant a0 as a",
        "participant a1 as b",
        "Note over a0: 1. acquires door",
        "activate a0",
        "Note over a0: 2. sends x",
        "a0-)a1: x",
        "Note over a1: 3. receives x",
        "loop for ever, from step 4",
        "Note over a0: 4. sends y",
        "a0--xa1: y (unread)",
        "end",
        "a1-->>a0: waits for door",
        "Note over a0,a1: deadlock#58; it is stuck",
    ]


def test_users_text_cannot_become_syntax_or_markup():
    run = trace(step("a", "send", "mail", "<b>;\nend %% `$$#"))
    assert "a0--xa1: #60;b#62;#59; end #37;#37; #96;#36;#36;#35; (unread)" in lines(run)


def test_a_long_trace_keeps_its_end_and_the_locks_held_from_before():
    waiting = [step("b", "assign", "v")] * MOST_STEPS
    early = step("b", "acquire", "gate"), step("b", "release", "gate"), step("a", "acquire", "door")
    shown = lines(trace(*early, *waiting, step("a", "release", "door")))
    assert "Note over a0,a2: after 4 earlier steps" in shown
    assert [line for line in shown if "activate" in line] == ["activate a0", "deactivate a0"]


def test_it_marks_the_fatal_step_and_the_cycle():
    waits = Wait("a", PLACE, "waits", ("b",)), Wait("b", PLACE, "waits", ("a",))
    shown = lines(trace(step("a", "acquire", "door"), waits=waits, cycle=("a", "b"), fatal=1))
    assert {"Note over a0: 1. acquires door (goes wrong here)", "a0->>a1: waits"} <= set(shown)


def test_long_messages_leave_room_for_fewer_steps():
    text = as_mermaid(trace(*[step("a", "send", "mail", "<>" * 40)] * MOST_STEPS), CAPTION)
    assert LONGEST / 2 < len(text) <= LONGEST
    assert f"{MOST_STEPS}. sends" in text


def test_faults_are_marked():
    send = step("a", "send", "mail", "x")
    drawn = lines(trace(send, fault("a", "drop", "mail"), send, fault("a", "duplicate", "mail")))
    assert drawn[6:10] == [
        "a0--xa1: x (dropped)",
        "rect rgba(226, 179, 64, 0.3)",
        "Note over a0: 2. meets a drop (fault#58; drop)",
        "end",
    ]
    assert "a0--xa1: x (copy, unread)" in drawn
