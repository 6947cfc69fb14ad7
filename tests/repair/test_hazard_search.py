import re
from dataclasses import replace
from pathlib import Path

import pytest

from interlock.check import Engine, Options, check
from interlock.core import Source
from interlock.protocol import read_workspace
from interlock.repair.changes import diff, patched
from interlock.repair.gate import Gate
from interlock.repair.search import search
from tests.repair import hazard_stories as stories
from tests.repair.hazard_teams import DRAFT, PLAN, job_after_job, team

EXAMPLES = Path(__file__).parents[2] / "examples"
OFFERS = {
    "stale-generation": [
        "Hold a new lock, budget_lock, from the read of budget to its commit in flights and hotels",
        "Validate before the commit to budget in flights and hotels,"
        " and generate again from f_look and h_look if it fails",
    ],
    "causal-cascade": [
        "Await final writes before the call of book_venue in booker, and leave it out if one is retracted"
    ],
    "effect-reordering": ["Await the earlier effects before the issue of announce in releaser"],
    "phantom-tool": [
        "Pin search at the choice in assistant",
        "Check search again at the call in assistant:"
        " choose anew if it has changed, and leave the call out if it is gone",
    ],
    "duplicate-effect": [
        "Retry the call of charge in billing only if its key is not in charge.ran",
        "Leave out the call of charge in billing if its key is already in charge.ran",
    ],
}


def offers(broken, most):
    """Each fix's title, and the text that it adds. The results are checked afresh."""
    found = []
    for fix in search(Gate(broken), most=most):
        mended = patched(broken, fix.edits)
        result = check(mended, Options(Engine.EXPLORER, reduce=False))
        assert (result.verdict, [f.code for f in result.findings if "unused" not in f.code]) == (
            "verified",
            [],
        )
        found.append((fix.title, "\n".join(re.findall(r"(?m)^\+(?!\+)(.*)", diff(broken, mended)))))
    return found


@pytest.mark.parametrize("code", OFFERS)
def test_each_prevention_is_offered_for_its_example(code):
    broken = read_workspace(EXAMPLES / "hazards" / code / "broken")
    assert [title for title, _ in offers(broken, 3)] == OFFERS[code]


def test_real_tlc_verifies_the_mended_refund():
    broken = read_workspace(EXAMPLES / "refund/broken")
    (fix,) = search(Gate(broken))
    assert fix.title == (
        "Hold a new lock, approval_lock, from the read of approval to the call of pay in cashier, and around"
        " the commit to approval in manager; retry the call of pay in cashier only if its key is not in pay.ran"
    )
    assert check(patched(broken, fix.edits), Options(Engine.TLC)).verdict == "verified"


LOCK, FINAL, WAIT, UNLESS = "Hold a new lock", "Await final writes", "Await the earlier", "Leave out the call"
USUAL = [(stories.STALE, LOCK), (stories.CASCADES, FINAL), (stories.REORDERINGS, WAIT), (stories.PHANTOMS, "Pin api"), (stories.DUPLICATES, UNLESS)]  # fmt: skip
EXPECTED = {name: [words] for group, words in USUAL for name in group} | {
    # Words of each fix, in its title or its text, best first.
    "a set of processes": [LOCK, "validate(ok); if (ok) { commit(a, x + 1); } else { goto look; };"],
    "a read at the head of a loop": [LOCK, "  loop_read: read(a, x);"],
    "transfers in opposite directions": ["from the read of a and b", "{ commit(a, x - 1); commit(b, y + 1); }"],
    "write skew": ["from the read of a to the commit to b in q", "the commit to a and the commit to b in p and q"],
    "a service that reads on each request": [LOCK, "goto serve_read;"],
    "a read and a commit in macros": [LOCK, "if (ok) { bump(a, 1); }"],
    "one writer forgets the user's lock": ["Hold m around the commit to a in q"],
    "a read before the user's lock": ["Hold m from the read", LOCK, "else { release_lock(m); goto look; }"],
    "a lock around the read and another around the commit": ["Validate before"],
    "an effect on a stale read, with ok taken": ["to the issue of mail in p", "validate(is_current)"],
    "a deleted validate macro": [LOCK, "macro validate"],
    "a writer that never confirms": ["; confirm plan on branch 1 of review in p"],
    "a retraction with no else": ["else { confirm(plan); }"],
    "a worker that takes job after job": ["else { forget(); }"],
    "a worker that reports each job": ["if (~ok) { forget(); }"],
    "a reader that holds the lock which the writer needs": ["; give up m during the wait at act in q"],
    "a later one that is validated": ["Await the effect straight after the issue of s in p"],
    "only ever changed": ["Pin api", "else { goto pick; }"],
    "never chosen": ["Pin api at the start of p", "variables ok = FALSE;"],
    "a result that is looked at": ["Pin api", 'else if (api.listed) { goto pick; } else { result := "gone"; }'],
    "chosen with a message, and used in a macro": ["Pin api", "hear_choose: choose_tool(api);"],
    "a bounded retry, and a report": ['else { result := "ok"; }'],
    "a computed key in a macro": ['"gone") /\\ [order |-> (n + 1) * 2, n_ |-> "n_"] \\notin pay.ran)'],
    "crossed locks around a commit": ["Take k before m in p"],
    "no reply after a timeout": ['Send the new label "none" on p_q on the else branch of tell in p'],
    "a lock that was tried is never released": ["Release m on the if branch of work in p"],
    "a spinner waits for a lock that is kept": ["Release m at the end of work in p"],
    "a poller waits for a message that is not sent": ['Send the new label "none" on p_q on branch 2 of pick'],
    "a late message after a timeout": ["Receive from p_q into msg on the else branch of act in q"],
    "a wait for a write that is left open": ["Confirm plan on branch 2 of review in p"],
    "three hazards in one agent": ["in q; await the earlier effects before the call of pay in p; retry the call"],
}  # fmt: skip


@pytest.mark.parametrize("story", stories.STORIES)
def test_the_fixes_fit_the_shape(story):
    found = offers(stories.STORIES[story], len(EXPECTED[story]))
    for words, (title, text) in zip(EXPECTED[story], found, strict=True):
        assert words in f"{title}\n{text}"


@pytest.mark.parametrize("story", ["a count between the read and the commit", "a transfer in two steps"])
def test_going_back_is_not_offered_where_it_would_do_something_twice(story):
    assert [title[:4] for title, _ in offers(stories.STORIES[story], 3)] == ["Hold"]


@pytest.mark.parametrize(
    "parts",
    [
        ("read(a, x);", "commit(a, x + 1);", "commit(a, 7);"),
        ("choose_tool(api);", 'call_tool(api, "k", result);', "change_tool(api);"),
    ],
)
def test_going_back_is_not_offered_where_it_would_lose_a_job(parts):
    gate = Gate(job_after_job(*parts))
    assert gate.faults
    assert not any("goto" in edit.text for fix in search(gate, most=3) for edit in fix.edits)


def test_a_call_that_is_held_back_does_not_keep_an_earlier_result():
    body = """\
first: call_tool(api, 1, result);
look: read(plan, x);
act: call_tool(api, 2, result);
log: if (result = "ok") { n := 1; };"""
    broken = team({"p": DRAFT, "q": body}, [PLAN], "api", must_exclude=["causal-cascade"])
    assert 'else { result := ""; }' in offers(broken, 1)[0][1]


def test_a_guard_keeps_tabs_line_endings_and_the_comment():
    body = "look:\n\tread(a, x);\nsave:\n\t\\* why\n\tcommit(a,\n\t\tx + 1) \\* domain: save"
    plain = team({"p": body, "q": "set: commit(a, 7);"}, "a")
    broken = replace(plain, spec=Source(plain.spec.name, plain.spec.text.replace("\n", "\r\n")))
    mended = patched(broken, search(Gate(broken), most=2)[1].edits).spec.text
    lines = [
        "\\* why",
        "validate(ok);",
        "if (ok) {",
        "\tcommit(a,",
        "\t\tx + 1); \\* domain: save",
        "} else {",
    ]
    assert "\r\n\t".join([*lines, "\tgoto look;", "};"]) in mended
