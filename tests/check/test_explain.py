"""What a user reads about each kind of fault."""

from interlock.core import Code
from tests.tlc.checking import LINK, ZERO, as_service, error_in, line_of, solo, told, with_bags
from tests.workspaces import workspace

BOTH_WAYS = {**LINK, "back": ("b", "a", ["ok"])}


def test_locks_taken_in_opposite_orders():
    release = "\nfree: release_lock(page); release_lock(index);"
    bodies = {
        "a": f"a1: acquire_lock(page);\na2: acquire_lock(index);{release}",
        "b": f"b1: acquire_lock(index);\nb2: acquire_lock(page);{release}",
    }
    example = workspace(bodies, locks=["page", "index"])
    error, a1, a2, b1 = error_in(example), *(line_of(example, label) for label in ("a1:", "a2:", "b1:"))
    assert (error.message, error.span.line) == ("a and b each wait for a lock that the other holds", a2)
    assert error.detail == f"a waits here for index, which b took at line {b1}"
    assert [(step.text, step.span.line) for step in error.trace.steps] == [
        ("acquires page", a1),
        ("acquires index", b1),
    ]
    assert [wait.on for wait in error.trace.waits] == [("b",), ("a",)]


def test_counters_taken_in_opposite_orders():
    body = "one: acquire_counter({0});\ntwo: acquire_counter({1});"
    body += "\nfree: release_counter(c); release_counter(d);"
    example = workspace({"a": body.format("c", "d"), "b": body.format("d", "c")}, counters={"c": 1, "d": 1})
    error, line = error_in(example), line_of(example, "one: acquire_counter(d)")
    assert error.message == "a and b wait for each other"
    assert error.detail == f"a waits here for d, but none is free (taken by b at line {line})"
    assert told(error) == ["a acquires c (0 free)", "b acquires d (0 free)"]


def test_the_only_sender_has_finished():
    bodies = {"a": 'go: either { send(ch, "x"); } or { skip; };', "b": "get: receive(ch, msg);"}
    error = error_in(workspace(bodies, channels=LINK))
    assert error.message == "b waits forever for a message on ch"
    assert error.detail == "b waits here for a message on ch, but its only sender, a, has finished"
    assert told(error) == ["a chooses branch 2 of 2 and finishes"]


def test_a_service_that_was_never_asked():
    server = 'serve: while (TRUE) { receive(ch, msg); reply: send(back, "ok"); }'
    example = as_service(workspace({"a": "get: receive(back, msg);", "b": server}, channels=BOTH_WAYS), "b")
    assert error_in(example).detail == "a waits here for a message on back, but b is waiting for work"


def test_agents_that_wait_on_conditions():
    bodies = {"a": 'first: await pc[B] = "Done"; ready := TRUE;', "b": "second: await ready;"}
    error = error_in(workspace(bodies, variables="ready = FALSE;"))
    assert error.message == "a and b wait for each other"
    assert [wait.text for wait in error.trace.waits] == [
        'waits for pc[B] = "Done" to be true, but b.pc = "second"',
        "waits for ready to be true, but ready = FALSE",
    ]


def test_a_lock_that_is_kept():
    error = error_in(solo("take: acquire_lock(page);\nwork: skip; \\* domain: write", locks=["page"]))
    assert (error.message, error.span.text) == ("a still holds page when the run ends", "acquire_lock(page)")
    assert told(error) == ["a acquires page", "a works: write and finishes"]


def test_an_unread_message_is_traced_to_its_own_send():
    example = workspace(
        {
            "a": 'a1: send(ch, "x");\na2: send(ch, "x");\na3: send(ch, "y");',
            "b": "b1: await Len(ch) = 3; receive(ch, msg);\nb2: ch := <<ch[2], ch[1]>>;",
        },
        channels=LINK,
    )
    error = error_in(example)
    assert error.message == '"y" on ch is never read, nor is the message after it'
    assert error.span.line == line_of(example, "a3:")
    assert error.detail == "a sends it here, but the run ends before b receives it"


def test_a_release_by_another_agent():
    bodies = {"a": "take: acquire_lock(page);", "b": 'wait: await page # "FREE";\ngive: release_lock(page);'}
    error = error_in(workspace(bodies, locks=["page"]))
    assert (error.message, error.span.text) == ("b releases page, which a holds", "release_lock(page)")
    assert [(note.text, note.span.text) for note in error.notes] == [
        ("a took page here", "acquire_lock(page)")
    ]


def test_the_part_of_an_invariant_that_fails_when_the_run_ends():
    rules = "Rules ==\n  /\\ x \\in Nat\n  /\\ ChannelsDrained\n  /\\ AllDone => x = 2"
    bodies = dict.fromkeys("ab", "load: seen := x;\nsave: x := seen + 1;")
    parts = {"variables": "x = 0;", "locals": "seen = 0", "definitions": rules, "config": "INVARIANT Rules"}
    error = error_in(workspace(bodies, channels=LINK, **parts))
    assert (error.message, error.detail) == (
        "the invariant Rules fails when the run ends",
        "x = 2 is false with x = 1",
    )
    assert (error.span.text, error.notes[0].span.text) == ("x := seen + 1", "x = 2")


def test_an_assert_in_a_macro_fails_even_before_a_wait():
    macros = "macro inner(v) { assert v > 0; }\nmacro outer(v) { inner(v); }"
    error = error_in(with_bags(solo(f"go: outer({ZERO}); await FALSE;", macros=macros)))
    assert (error.message, error.span.text) == ("a asserts v > 0, which is false", f"outer({ZERO})")


def test_the_operator_assert():
    error = error_in(solo('go: skip;\ntest: await Assert(msg = "x", <<msg>>);'))
    assert (error.code, error.message) == (Code.ASSERTION, "an Assert fails when a gets here")
    assert error.span.text.startswith("await Assert")


def test_steps_that_only_tlc_can_evaluate_claim_no_more_than_is_known():
    example = with_bags(
        solo(
            f"""first: if (x = 1) {{ x := 1; }} else {{
  x := {ZERO} + 2; }};
second: if ({ZERO} = 1) {{ skip; }} else {{ print x; }};
third: either {{ msg := "no"; }} or {{ await x = 2; msg := CHOOSE s \\in {{"u", "v"}} : TRUE; }};
fourth: await msg = "no" \\/ {ZERO} = 1;""",
            variables="x = 0;",
        )
    )
    error = error_in(example)
    assert told(error)[:2] == ["a sets x to 2", "a goes through second"]
    assert error.trace.steps[0].span.line == line_of(example, "+ 2;")
    assert error.trace.steps[2].span.text.startswith("msg := CHOOSE")


def test_procedures():
    procedure = (
        "procedure count(n) {\ndown: if (n > 0) { call count(n - 1); };\nup: if (n = 0) { return; }; }"
    )
    error = error_in(solo("go: call count(1);", macros=procedure))
    assert error.message == "a passes the end of a procedure, and can never go on"
    assert told(error) == [
        "a calls count(1)",
        "a calls count(n - 1)",
        "a finds that n > 0 is false",
        "a returns",
        "a finds that n = 0 is false",
    ]
