"""Each finding shows both of its ends, in the user's words and with no bookkeeping."""

import json
from dataclasses import replace

import pytest

from interlock.check.walk import choices_of, walk
from interlock.core import Code, Control, EntryKind, EventKind, Source
from interlock.protocol import analyse
from interlock.semantics import Machine
from tests.hazards.teams import DOC, MAIL, NOTE, PLAN, SHIP, finding_in, link, notes, pay, team
from tests.tlc.checking import told


def test_stale_generation_shows_the_read_and_the_write():
    a = 'read(doc, x); send(ab, "go") | receive(ba, msg) | commit(note, x)'
    b = 'receive(ab, msg) | commit(doc, 0) | commit(doc, 7) | commit(doc, 0); send(ba, "go")'
    finding = finding_in(team(a, b, stores=[DOC, NOTE], channels=link("ab", "ba")))
    assert finding.message == "a commits to note on a stale read: b has changed doc meanwhile"
    assert finding.span.text == "commit(note, x)"
    assert finding.detail.startswith("a still goes by 0, but doc became 7, though it was changed back\n")
    assert notes(finding) == [("read(doc, x)", "a reads 0 from doc"), ("commit(doc, 7)", "then b commits 7")]


CASCADE = team(
    "commit(plan, 1) | await mail.ran # {} | retract(plan)",
    'await plan.value = 1; read(plan, x) | commit(doc, x + 1) | forget() | read(doc, y); send(bc, "go")',
    'receive(bc, msg) | with (key \\in {"k"}) { call_tool(mail, key, r) }',
    stores=[PLAN, DOC],
    tools=[MAIL],
    channels=link("bc"),
)


def test_causal_cascade_shows_each_link_from_the_write_to_the_effect():
    finding = finding_in(CASCADE)
    assert finding.message == "c calls mail on the strength of a write to plan that a then retracts"
    assert finding.span.text == "call_tool(mail, key, r)"
    assert finding.detail.startswith("this effect rests on 1 in plan, through b,")
    assert [text for _, text in notes(finding)] == [
        "a commits 1 to plan",
        "b reads 1 from plan",
        "b commits 2 to doc",
        "b reads 2 from doc",
        'b sends "go" on bc',
        'c receives "go" from bc',
        "a retracts its write to plan",
    ]


def test_a_trace_has_named_events_and_plain_values():
    trace = finding_in(CASCADE).trace
    shared = {name: value for name, value in trace.initial.items() if "." not in name}
    assert shared == {"bc": "<<>>", "plan": "0", "doc": "0", "mail": "has not run"}
    assert (trace.kinds["plan"], trace.kinds["mail"]) == (EntryKind.STORE, EntryKind.TOOL)
    assert [dict(step.changes) for step in trace.steps] == [
        {"plan": "1 (not final)"},
        {"b.x": "1"},
        {"doc": "2"},
        {},
        {"b.y": "2", "bc": '<<"go">>'},
        {"c.msg": '"go"', "bc": "<<>>"},
        {"mail": 'ran "k"', "c.r": '"ok"'},
        {},
        {},
    ]
    [call] = trace.steps[6].events
    assert (call.kind, call.target, call.value) == (EventKind.CALL_TOOL, "mail", '"k"')
    assert (call.result, call.takes_effect) == ('"ok"', True)


def test_a_counterexample_can_be_walked_again():
    finding = finding_in(CASCADE)
    walked = walk(Machine(analyse(CASCADE).protocol), choices_of(finding.trace), Control())
    assert walked.finding.message == finding.message


def test_effect_reordering_shows_the_earlier_issue():
    finding = finding_in(team("issue(mail, 1) | call_tool(ship, 2, r)", tools=[MAIL, SHIP]))
    assert finding.message == "ship completes 2 before mail completes 1, which a issued first"
    assert notes(finding) == [("issue(mail, 1)", "a issues mail for 1, and goes on")]


def test_phantom_tool_shows_the_choice_and_the_removal():
    finding = finding_in(team("choose_tool(mail) | issue(mail, 1)", "remove_tool(mail)", tools=[MAIL]))
    assert finding.message == "a issues mail, which b has removed since a chose it"
    assert notes(finding) == [
        ("choose_tool(mail)", "a chooses mail"),
        ("remove_tool(mail)", "then b removes it"),
    ]


def test_duplicate_effect_shows_the_call_that_timed_out():
    retries = 'call_tool(pay, 1, r) | if (r = "timeout") { call_tool(pay, 1, msg) }'
    finding = finding_in(team(retries, tools=[pay("at-most-once")]))
    assert finding.message == "pay runs twice for 1: a call that timed out had taken effect"
    assert (finding.span.text, finding.notes[0].span.text) == (
        "call_tool(pay, 1, msg)",
        "call_tool(pay, 1, r)",
    )
    assert told(finding) == ["a calls pay for 1, which times out after taking effect", "a calls pay for 1"]


@pytest.mark.parametrize(
    ("steps", "texts"),
    [
        ("issue(mail, 1) | await mail.ran = {} | await_effects()",
         ["issues mail for 1, which stays pending", "waits for its effects and sees mail complete 1"]),
        ("issue(mail, 1) | await mail.ran # {}", ["issues mail for 1, which completes at once"]),
        ("call_tool(pay, 1, r) | await pay.ran = {}", ["calls pay for 1, which times out with no effect"]),
        ("call_tool(pay, 1, r) | call_tool(pay, 1, r)", ["calls pay for 1, which has run already"]),
        ("remove_tool(mail) | check_tool(mail, ok); issue(mail, 1)",
         ["finds mail changed or gone and issues mail for 1, but it is gone"]),
        ("validate(ok) | await_final(ok)",
         ["finds that what it read is still current", "finds that all it rests on is final"]),
        ("try_lock(l, ok) | try_lock(l, ok) | receive_or_timeout(aa, msg, ok)",
         ["acquires l", "finds l held", "times out on aa"]),
    ],
)  # fmt: skip
def test_the_words_for_each_act(steps, texts):
    parts = {"stores": [PLAN], "tools": [MAIL, pay("idempotent")], "locks": "l", "channels": link("aa")}
    files = team(f"{steps} | assert FALSE", **parts)
    machine = Machine(analyse(files).protocol)
    said, pending = set(), [()]
    while pending:
        walked = walk(machine, pending.pop(), Control())
        said |= {option.text for option in walked.options}
        pending += ((*walked.choices, option.choice) for option in walked.options)
    assert said >= set(texts)


def test_an_invariant_is_explained_by_what_it_can_see():
    rule = {"definitions": "Rule == 1 \\in mail.ran => doc.value = 1", "config": "INVARIANT Rule"}
    finding = finding_in(team("call_tool(mail, 1, r); read(doc, x)", stores=[DOC], tools=[MAIL], **rule))
    assert finding.span.text == "call_tool(mail, 1, r)"
    assert finding.detail.endswith("is false with mail.ran = {1}, doc.value = 0")


@pytest.mark.parametrize("is_service", [False, True])
def test_a_write_that_is_never_settled_is_a_deadlock(is_service):
    b = "await plan.value = 1; read(plan, x) | await_final(ok); receive(ab, msg)"
    files = team("commit(plan, 1)", b, stores=[PLAN], channels=link("ab"))
    topology = json.loads(files.topology.text)
    topology["agents"][1]["service"] = is_service
    finding = finding_in(replace(files, topology=Source("ir.json", json.dumps(topology))))
    assert (finding.code, finding.span.text) == (Code.DEADLOCK, "await_final(ok)")
    assert finding.message == "b waits forever for plan to be final"
    assert finding.detail.endswith("but a has finished without confirming or retracting its write")


def test_a_masked_deadlock_is_told_as_the_circle_that_it_is():
    a = "acquire_lock(l) | try_lock(m, ok) | release_lock(l); if (ok) { release_lock(m) }"
    b = "acquire_lock(m) | acquire_lock(l) | release_lock(l); release_lock(m)"
    finding = finding_in(team(a, b, locks="lm"))
    assert finding.message == "a and b wait for each other, and only giving up ends the wait"
    assert finding.span.text == "try_lock(m, ok)"
    assert finding.detail.startswith("a waits here for m, which b took at line")
    assert finding.trace.cycle == ("a", "b")
