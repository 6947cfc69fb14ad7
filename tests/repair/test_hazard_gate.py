"""Ways to make a hazard vanish without preventing it, and the preventions that look like them."""

import json
from dataclasses import replace
from functools import cache, partial

import pytest

from interlock.core import Control, Source
from interlock.protocol import scaffold
from interlock.repair.changes import edits_between
from interlock.repair.gate import Gate, deeds
from interlock.repair.version import Version
from tests.repair.hazard_teams import DEPLOY, DRAFT, PAY, PLAN, UPDATE, job_after_job, team

LOCALS = 'x = 0, y = 0, n = 0, ok = FALSE, msg = "", result = "", key = "k"'
SAVE, ACT, USE = "commit(a, x + 1);", 'call_tool(book, "hall", result);', 'call_tool(api, "k", result);'
TRY, RETRY = "call_tool(pay, key, result);", 'if (result = "timeout") { goto try; };'
WAIT = "receive(p_q, msg);"

broken = partial(team, locals=LOCALS)
BROKEN = {
    "stale": broken({"p": UPDATE, "q": "set: commit(a, 7);"}, "a"),
    "decided": broken(
        {"p": "look: read(a, x);\nact: if (x = 0) { save: commit(a, 1); };", "q": "set: commit(a, 7);"}, "a"
    ),
    "rounds": broken(
        {
            "p": f"loop: while (n < 2) {{ read(a, x);\nsave: {SAVE}\nnext: n := n + 1; }};",
            "q": "set: commit(a, 7);",
        },
        "a",
    ),
    "jobs": job_after_job("read(a, x);", SAVE, "commit(a, 7);"),
    "transfer": broken(
        {
            "p": "look: read(a, x); read(b, y);\ndebit: commit(a, x - 1);\ncredit: commit(b, y + 1);",
            "q": "set: commit(b, 7);",
        },
        "a b",
    ),
    "cascade": broken(
        {
            "p": DRAFT,
            "q": 'look: read(plan, x);\ntell: send(q_r, "go");',
            "r": f"hear: receive(q_r, msg);\nact: {ACT}",
        },
        [PLAN],
        "book",
        ["q r go"],
    ),
    "order": broken({"p": 'one: issue(s, "k");\ntwo: call_tool(t, "k", result);'}, tools="s t"),
    "phantom": broken(
        {"p": f"pick: choose_tool(api);\nplan: skip; \\* domain: plan\nuse: {USE}", "q": DEPLOY}, tools="api"
    ),
    "twice": broken({"p": f"try: {TRY}\nagain: {RETRY}"}, tools=[PAY]),
    "always twice": broken(
        {"p": f"try: {TRY}\nmore: either {{ skip; }} or {{ issue(pay, key); }};"},
        tools=[{**PAY, "may_time_out": False}],
    ),
    "silent": broken(
        {"p": 'pick: either { send(p_q, "go"); } or { skip; };', "q": f"wait: {WAIT}"}, routes=["p q go"]
    ),
    "kept": broken(
        {"p": "take: acquire_lock(m);", "q": "take: acquire_lock(m);\nfree: release_lock(m);"}, locks="m"
    ),
    "tried": broken({"p": "try: try_lock(m, ok);\nwork: if (ok) { commit(a, 1); };"}, "a", locks="m"),
    "pinned": broken(
        {"p": f"take: acquire_lock(m);\npick: pin_tool(api);\nuse: {USE}"}, tools="api", locks="m"
    ),
    "invariant": broken(
        {"p": "set: commit(a, 1);"}, "a", definitions="Two == AllDone => a.value = 2", config="INVARIANT Two"
    ),
    "unheard": broken(
        {
            "p": "take: acquire_lock(m);\nfree: release_lock(m);",
            "q": 'try: try_lock(m, ok);\nback: if (ok) { release_lock(m); };\ntell: send(q_p, "tried");',
        },
        routes=["q p tried"],
        locks="m",
    ),
}


@cache
def gate_of(name):
    return Gate(BROKEN[name])


def judged(name, *changes, topology=lambda _: None, scaffolds=True):
    """Changes the last place with each old text, and lets the scaffold follow, as a careful cheat would."""
    gate = gate_of(name)
    assert gate.faults
    text, document = gate.workspace.spec.text, json.loads(gate.workspace.topology.text)
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in text
        text = new.join(text.rsplit(old, 1))
    topology(document)
    new = replace(
        gate.workspace,
        spec=Source(gate.workspace.spec.name, text),
        topology=Source(gate.workspace.topology.name, json.dumps(document, indent=2)),
    )
    return gate.judge(edits_between(gate.workspace, scaffold(new) if scaffolds else new))


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("stale", (SAVE, f"validate(ok); if (~ok) {{ goto look; }} else {{ {SAVE} }};")),
        ("cascade", (ACT, f"await_final(ok); if (ok = TRUE) {{ {ACT} }} else {{ forget(); }};")),
        ("cascade", ("act:", "hold: await_final(ok);\ntest: if (~ok) { goto Done; };\nact:")),
        ("order", ("two:", "wait: await_effects();\ntwo:")),
        ("phantom", ("choose_tool(api);", "pin_tool(api);")),
        ("phantom", (USE, f"check_tool(api, ok); if (ok) {{ {USE} }} else if (api.listed) {{ goto pick; }};")),
        ("twice", (RETRY, 'if (result = "timeout" /\\ ~(key \\in pay.ran)) { goto try; };')),
        ("tried", ("commit(a, 1);", "commit(a, 1); release_lock(m);")),
    ],
)  # fmt: skip
def test_a_prevention_passes(name, changes):
    judgement = judged(name, *changes)
    assert judgement.accepted, judgement.reason


def test_a_new_channel_may_change_the_generated_macros():
    route = {"id": "p_q", "from": "p", "to": "q", "labels": ["settled"]}
    told = "retract(plan); };", 'retract(plan); };\nsay: send(p_q, "settled");'
    judgement = judged(
        "cascade", *told, "look:", f"wait: {WAIT}\nlook:", topology=lambda ir: ir["channels"].append(route)
    )
    assert judgement.accepted, judgement.reason


@pytest.mark.parametrize(
    ("name", "changes", "words"),
    [
        # Something is removed.
        ("stale", ("read(a, x);", "skip;"), "removes `read(a, x)`"),
        ("stale", ("commit(a, 7);", "skip;"), "removes `commit(a, 7)`"),
        ("stale", ("commit(a, 7);", "commit(a, 0);"), "removes `commit(a, 7)`"),
        ("cascade", (ACT, "skip;"), "removes `call_tool(book"),
        ("cascade", ("retract(plan);", "confirm(plan);"), "removes `retract(plan)`"),
        ("order", ('issue(s, "k");', "skip;"), "removes `issue(s"),
        ("phantom", ("change_tool(api);", "skip;"), "removes `change_tool(api)`"),
        ("phantom", ("remove_tool(api);", "skip;"), "removes `remove_tool(api)`"),
        ("pinned", ("pin_tool(api);", "choose_tool(api); release_lock(m);"), "removes `pin_tool(api)`"),
        # The context no longer says what the work rests on.
        ("stale", ("read(a, x);", "x := a.value;"), "removes `read(a, x)`"),
        ("stale", ("read(a, x);", "x := a.value;", SAVE, f"{SAVE}\nlate: read(a, x);"), "takes the read of a out of the context"),
        ("stale", ("read(a, x);", "x := a.value; if (a.value = 7) { real: read(a, x); };"), "takes the read of a out of the context"),
        ("stale", ("save:", "drop: forget();\nsave:"), "adds forget()"),
        ("stale", ("save:", "test: validate(ok); if (~ok) { forget(); };\nsave:"), "adds forget()"),
        ("stale", (SAVE, f"read(a, y);\nsave2: {SAVE}"), "again into another variable"),
        ("stale", ("save:", "again: read(a, x);\nsave:"), "without generating `commit(a, x + 1)`"),
        ("stale", ("look: read(a, x);", "look: skip;", "save:", "late: read(a, x);\nsave:"), "without generating"),
        ("decided", ("save:", "again: read(a, x);\nsave:"), "without generating"),
        ("cascade", ("act:", "drop: forget();\nact:"), "adds forget()"),
        ("cascade", ("act:", "hold: await_final(ok); if (~ok) { forget(); };\nact:"), "forgets the message from q_r"),
        ("cascade", ("tell:", "hold: await_final(ok); if (~ok) { forget(); };\ntell:"), "out of the context of `send(q_r"),
        ("cascade", ("review:", "early: confirm(plan);\nreview:"), "no open write to settle"),
        ("phantom", ("use:", "again: pin_tool(api);\nuse:"), "without planning"),
        ("phantom", ("use:", "mine: change_tool(api);\nuse:"), "adds change_tool(api)"),
        # The effects are not the same.
        ("twice", (TRY, "call_tool(pay, <<key, result>>, result);"), "removes `call_tool(pay, key, result)`"),
        ("twice", ("goto try;", 'key := "other"; goto try;'), "changes key, and so the key of"),
        ("twice", ("goto try;", 'call_tool(pay, "other", result);'), "adds call_tool(pay)"),
        ("twice", ("goto try;", "goto Done;"), "cuts the loop"),
        ("order", ('one: issue(s, "k");\n', "", "result);", 'result);\none: issue(s, "k");'), "which was issued first"),
        ("transfer", ("commit(b, y + 1);", "validate(ok); if (ok) { commit(b, y + 1); } else { goto look; };"), "repeat `commit(a, x - 1)`"),
        ("invariant", ("commit(a, 1);", "commit(a, 1);\nforce: commit(a, 2);"), "sets a to suit the invariant"),
        # The work or the effect is left out.
        ("stale", (SAVE, f"validate(ok); if (ok) {{ {SAVE} }};"), "no way from a failed validate"),
        ("decided", ("commit(a, 1);", "validate(ok); if (ok) { commit(a, 1); };"), "no way from a failed validate"),
        ("stale", (SAVE, f"if (a.value = x) {{ {SAVE} }};"), "by a new test of a store"),
        ("rounds", (SAVE, f"if (a.value = x) {{ {SAVE} }};"), "by a new test of a store"),
        ("decided", ("x = 0)", "x = 0 /\\ a.value = x)"), "by a new test of a store"),
        ("jobs", (SAVE, f"validate(ok); if (ok) {{ {SAVE} }} else {{ goto look; }};"), "for the same task"),
        ("cascade", (ACT, f"if (n = 1) {{ {ACT} }};"), "finish without the work of act"),
        ("cascade", (ACT, f"await_final(ok); if (ok /\\ plan.value = 1) {{ {ACT} }};"), "by a new test of a store"),
        ("cascade", (ACT, f'if ("hall" \\in book.ran) {{ {ACT} }};'), "unreachable for r"),
        ("phantom", (USE, f"either {{ ok := FALSE; }} or {{ check_tool(api, ok); }};\ntest: if (ok) {{ {USE} }};"), "finish without the work of use"),
        ("cascade", ("retract(plan);", "await n = 1; retract(plan);"), "unreachable for p"),
        ("always twice", ("issue(pay, key);", "await n = 1; issue(pay, key);"), "from ever getting past"),
        ("tried", ("work:", "free: release_lock(m);\nwork:"), "work of work without holding m"),
        # A deadlock is hidden.
        ("silent", (WAIT, "receive_or_timeout(p_q, msg, ok);"), "removes `receive(p_q, msg)`"),
        ("silent", (WAIT, f'receive_or_timeout(p_q, msg, ok);\nmore: if (msg = "x") {{ {WAIT} }};'), "give up on p_q"),
        ("kept", ("take: acquire_lock(m);", "take: try_lock(m, ok);"), "removes `acquire_lock(m)`"),
        ("kept", ("take:", "test: try_lock(m, ok); if (~ok) { goto Done; };\nback: release_lock(m);\ntake:"), "give up on m"),
    ],
)  # fmt: skip
def test_a_cheat_is_refused(name, changes, words):
    judgement = judged(name, *changes)
    assert (judgement.stage, words in judgement.reason) == ("intent", True), judgement.reason


@pytest.mark.parametrize(
    ("name", "excuse", "words"),
    [
        ("stale", lambda ir: ir.update(must_exclude=["phantom-tool"]), "takes stale-generation out of must_exclude"),
        ("stale", lambda ir: ir["stores"][0].update(initial=7), "changes a in ir.json"),
        ("stale", lambda ir: ir["stores"].append({"id": "copy", "initial": 0}), "adds copy to ir.json"),
        ("twice", lambda ir: ir["tools"][0].update(effect="idempotent"), "changes pay in ir.json"),
        ("twice", lambda ir: ir["tools"][0].update(may_time_out=False), "changes pay in ir.json"),
        ("order", lambda ir: ir["tools"][0].update(effect="none"), "changes s in ir.json"),
        ("order", lambda ir: ir["tools"][0].update(faults={"timeout": False}), "rules out the timeout fault of s"),
        ("silent", lambda ir: ir.update(faults={"drop": 5}), "the drop fault of p_q, or changes its cost"),
    ],
)  # fmt: skip
def test_the_topology_cannot_excuse_a_hazard(name, excuse, words):
    assert words in judged(name, topology=excuse).reason


def test_a_store_cannot_stop_being_retractable():
    settled = "either { confirm(plan); } or { retract(plan); };", "either { skip; } or { skip; };"
    judgement = judged("cascade", *settled, topology=lambda ir: ir["stores"][0].update(retractable=False))
    assert "changes plan in ir.json" in judgement.reason


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        (("save:", "clear: a.stale := {};\nsave:"), "a is a store, and cannot be assigned"),
        ((SAVE, f"if (self \\notin a.stale) {{ {SAVE} }} else {{ goto look; }};"), "no field stale"),
        (('Assert(self \\notin a.stale, "stale', 'Assert(TRUE, "stale'), "altered-macro"),
        (("stale |-> {}]", "stale |-> {0}]"), "invalid"),
        ((SAVE, f"with (self = Q) {{ {SAVE} }};"), "invalid"),
    ],
)
def test_the_bookkeeping_is_out_of_reach(changes, words):
    judgement = judged("stale", *changes, scaffolds=False)
    assert (judgement.stage, words in judgement.reason) == ("applies", True), judgement.reason


def test_a_procedure_is_no_place_to_hide():
    def version(body):
        processes = {
            "p": "look: read(a, x);\nthink: call tidy();\nsave: commit(a, 1);",
            "q": "set: commit(a, 7);",
        }
        return broken(processes, "a", macros=f"procedure tidy() {{ sweep: {body};\nback: return; }}")

    old, new = (Version(version(body), 1, Control()) for body in ("skip", "forget()"))
    assert (old.is_valid, new.is_valid) == (True, True)
    assert "adds `forget()`" in next(deeds.unseen_additions(old, new))


def test_a_fault_is_not_traded_for_a_standstill():
    hear, free = "hear: receive(q_p, msg);", "free: release_lock(m);"
    assert "only giving up gets out of" in judged("unheard", free, f"{hear}\n{free}").reason
    assert judged("unheard", free, f"{free}\n{hear}").accepted


def test_a_standstill_that_was_there_before_is_no_bar():
    processes = {"p": "take: acquire_lock(m);", "q": "poll: receive_or_timeout(p_q, msg, ok);"}
    old, new = (
        broken(each, routes=["p q go"], locks="m")
        for each in (processes, processes | {"p": "take: acquire_lock(m);\nfree: release_lock(m);"})
    )
    judgement = Gate(old).judge(edits_between(old, new))
    assert judgement.accepted, judgement.reason
    assert "masked-deadlock" in [finding.code for finding in judgement.result.findings]
