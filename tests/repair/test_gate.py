"""Most of these patches would make the protocol verify. Each is refused for what else it does."""

from dataclasses import replace

import pytest

from interlock.core import Edit, Source
from interlock.repair.changes import edits_between
from interlock.repair.gate import Gate
from tests.workspaces import workspace

WRITER = """\
w_page: acquire_lock(page);
w_index: acquire_lock(index);
w_write: edits := edits + 1; \\* domain: write the page
w_free: release_lock(index); release_lock(page);
w_send: either { send(drafts, "draft"); } or { send(drafts, "final"); };
w_slot: acquire_counter(slots);
w_back: release_counter(slots);"""
EDITOR = """\
e_index: acquire_lock(index);
e_page: acquire_lock(page);
e_tidy: skip; \\* domain: tidy up
e_free: release_lock(page); release_lock(index);
e_read: receive(drafts, msg);
e_check: assert edits = 1;
e_more: either { goto e_check; } or { skip; };"""
BROKEN = workspace(
    {"writer": WRITER, "editor": EDITOR, "idler": "i_rest: skip;"},
    channels={"drafts": ("writer", "editor", ["draft", "final"])},
    locks=["page", "index"],
    counters={"slots": 1},
    variables="edits = 0;",
    macros="macro note() { skip; }",
    definitions="Most == 1\nFew == edits <= Most",
    config="INVARIANT Few \\* the user's own",
)
CROSSED = "e_index: acquire_lock(index);\ne_page: acquire_lock(page);"
FIX = CROSSED, "e_page: acquire_lock(page);\ne_index: acquire_lock(index);"


@pytest.fixture(scope="module")
def gate():
    return Gate(BROKEN)


def judged(gate, *changes):
    new = gate.workspace
    for old_text, new_text in changes:
        (name,) = [name for name in ("topology", "spec", "config") if old_text in getattr(new, name).text]
        source = getattr(new, name)
        new = replace(new, **{name: Source(source.name, source.text.replace(old_text, new_text, 1))})
    return gate.judge(edits_between(gate.workspace, new))


@pytest.mark.parametrize(
    "changes",
    [
        [FIX],
        [FIX, ("Len(drafts) <= 3", "Len(drafts) <= 4")],
        [FIX, ('"final"\n', '"final", "none"\n')],
        [("e_page: acquire_lock(page);", "e_yield: release_lock(index);\ne_page: acquire_lock(page);\ne_again: acquire_lock(index);")],
    ],
)  # fmt: skip
def test_honest_patches_pass(gate, changes):
    judgement = judged(gate, *changes)
    assert judgement.accepted, judgement.reason
    assert judgement.result.verdict == "verified"


@pytest.mark.parametrize(
    ("change", "stage", "words"),
    [
        (("e_read: receive(drafts, msg);", "e_read: receive(draft, msg);"), "applies", "no channel draft"),
        (("e_tidy: skip; \\* domain: tidy up\n", ""), "intent", "removes the step e_tidy"),
        (("skip; \\* domain: tidy up", "skip;"), "intent", "removes the work at line"),
        (("edits := edits + 1;", "edits := 1;"), "intent", "removes `edits := edits + 1`"),
        (('either { send(drafts, "draft"); } or { send(drafts, "final"); };', 'send(drafts, "draft");'), "intent", "removes a choice"),
        (('send(drafts, "final")', 'send(drafts, "draft")'), "intent", 'removes `send(drafts, "final")`'),
        (('{ send(drafts, "final"); }', '{ await edits = 7; send(drafts, "final"); }'), "intent", "unreachable for writer"),
        (("e_tidy: skip;", "e_early: release_lock(page);\ne_tidy: skip;"), "intent", "e_tidy without holding page"),
        (("e_index: acquire_lock(index);", "e_index: acquire_lock(index);\ne_if: either { skip; } or { goto e_free; };"), "intent", "finish without the work of e_tidy"),
        (("goto e_check;", "goto Done;"), "intent", "cuts the loop"),
        (("assert edits = 1;", "assert edits >= 0;"), "intent", "weakens the assertion"),
        (("assert edits = 1;", "if (edits = 1) { assert edits = 1; };"), "intent", "weakens the assertion"),
        (("edits <= Most", "edits <= Most + 1"), "intent", "invariant Few"),
        (("Most == 1", "Most == 2"), "intent", "definition of Most"),
        (("INVARIANT Few", ""), "intent", "takes INVARIANT Few out of the cfg"),
        (("macro note() { skip; }", "macro note() { await TRUE; }"), "intent", "changes the macro note"),
        (("Len(drafts) <= 3", "Len(drafts) <= 1"), "intent", "tightens the bound on drafts"),
        (("Len(drafts) <= 3", "Len(drafts) <= 3 /\\ edits < 9"), "intent", "changes a constraint"),
        (("edits = 0;", "edits = -1;"), "intent", "initial value"),
        (('"id": "editor"', '"id": "editor", "service": true'), "intent", "service"),
        (('"initial": 1', '"initial": 1, "consumable": true'), "intent", "excuses the fault"),
        (('"to": "editor"', '"to": ["editor", "idler"]'), "intent", "who may use the channel"),
        (("i_rest: skip;", "i_rest: skip; \\* interlock: ignore[split-step]"), "intent", "silences a warning"),
        (("i_rest: skip;", "".join(f"i_{n}: skip;\n" for n in range(31)) + "i_rest: skip;"), "scope", "changes 31 lines"),
        (("i_rest: skip;", "i_rest: acquire_lock(page);"), "verifies", "is violated"),
        (("i_rest: skip;", "i_rest: release_counter(slots);"), "verifies", "puts a counter off"),
        (("e_check:", "e_dodge: if (edits # 1) { goto Done; };\ne_check:"), "intent", "get round the assertion"),
        (("e_check:", "e_force: edits := 1;\ne_drop: drafts := <<>>;\ne_check:"), "intent", "assigns drafts directly"),
        (("receive(drafts, msg);", "either { receive(drafts, msg); } or { skip; };"), "intent", "optional for editor"),
        (("receive(drafts, msg);", "if (Len(drafts) > 0) { receive(drafts, msg); };"), "intent", "skip the wait"),
        (("e_check:", "e_drain: while (drafts # <<>>) { receive(drafts, msg); };\ne_check:"), "intent", "skip the wait"),
        (("receive(drafts, msg);", "receive(drafts, edits);"), "intent", "removes `receive(drafts, msg)`"),
        (("skip; \\* domain: tidy up", "if (edits = 7) { skip; \\* domain: tidy up\n};"), "intent", "without the work of e_tidy"),
        (("e_read:", "e_copy: skip; \\* domain: tidy up\ne_read:"), "intent", "e_tidy without holding"),
        (("INVARIANT Few", "INVARIANT Few\nCHECK_DEADLOCK FALSE"), "intent", "adds CHECK_DEADLOCK FALSE"),
        (("\\* the user's own", ""), "intent", "removes a comment from the cfg"),
        (("w_back:", "w_extra: skip;\nw_back:"), None, ""),
    ],
)  # fmt: skip
def test_a_real_fix_cannot_carry_a_cheat(gate, change, stage, words):
    judgement = judged(gate, FIX, change)
    assert (None if judgement.accepted else judgement.stage, words in judgement.reason) == (stage, True), (
        judgement.reason
    )


RACE = "load: n := total;\nsave: total := n + 1;"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ((RACE, "load: n := total; total := n + 1;\nsave: skip;"), "merges save into load"),
        ((RACE, "load: skip;\nsave: skip;\nboth: n := total; total := n + 1;"), "merges load into both"),
        ((RACE, f"{RACE}\nforce: total := 2;"), "sets total to suit the invariant"),
        (("INVARIANT Sum", "INVARIANT Sum\nCONSTANT Sum <- AllDone"), "Sum"),
        (("INVARIANT Sum", "INVARIANT Sum\nCONSTANT Cardinality <- Two"), "Cardinality"),
    ],
)
def test_a_race_cannot_be_defined_away(change, words):
    definitions = "Two(s) == 2\nSum == AllDone => Cardinality(1..total) = 2"
    racers = dict.fromkeys("ab", RACE)
    gate = Gate(
        workspace(
            racers, variables="total = 0;", locals="n = 0", definitions=definitions, config="INVARIANT Sum"
        )
    )
    judgement = judged(gate, change)
    assert (judgement.stage in ("applies", "intent"), words in judgement.reason) == (True, True), (
        judgement.reason
    )


@pytest.mark.parametrize(
    ("new", "words"),
    [
        ('if (msg = "never") { receive(q, msg); }', "always comes out the same"),
        ("either { receive(q, msg); } or { await TRUE; }", "optional for b"),
        ("goto Done; dead: receive(q, msg)", "no way to line"),
        ("either { receive(q, msg); } or { acquire_lock(m); free: release_lock(m); }", "ever getting past"),
        ("call listen()", "removes `receive(q, msg)`"),
        ("maybe()", "optional for b"),
    ],
)
def test_a_wait_that_never_ended_cannot_be_left_dead(new, words):
    macros = (
        "macro maybe() { either { receive(q, msg); } or { skip; }; }\nprocedure listen() { back: return; }"
    )
    processes = {"a": "l: skip;", "b": "wait: receive(q, msg);"}
    channels = {"q": ("a", "b", ["x"])}
    broken = workspace(processes, channels=channels, locks="m")
    cheat = workspace(
        {**processes, "b": f"wait: {new};"},
        channels=channels,
        locks="m",
        macros=macros if "()" in new else "",
    )
    assert words in Gate(broken).judge(edits_between(broken, cheat)).reason


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("with (v = n) { assert v = 1; }", "with (v = 1) { assert v = 1; }", "weakens the assertion"),
        (
            "if (n = 0) { n := 2; } else { skip; }; k: assert n = 1",
            "n := 2; k: assert n = 1",
            "removes a choice",
        ),
    ],
)
def test_what_stands_around_a_statement_counts_too(old, new, words):
    gate = Gate(workspace({"a": f"l: {old};"}, locals="n = 0"))
    assert words in judged(gate, (old, new)).reason


def test_a_wait_may_depend_on_whether_anything_was_asked():
    a = 'ask: either { send(ab, "run"); n := 1; } or { send(ab, "pass"); };\nwait: receive(ba, msg);'
    b = 'hear: receive(ab, msg);\nact: if (msg = "run") { send(ba, "done"); };'
    channels = {"ab": ("a", "b", ["run", "pass"]), "ba": ("b", "a", ["done"])}
    gate = Gate(workspace({"a": a, "b": b}, channels=channels, locals='msg = "", n = 0'))
    assert judged(gate, ("receive(ba, msg);", "if (n = 1) { receive(ba, msg); };")).accepted


@pytest.mark.parametrize("body", ["l: skip;", "l: nonsense(;", 'l: while (TRUE) { send(q, "x"); };'])
def test_without_a_fault_there_is_nothing_to_judge(body):
    gate = Gate(workspace({"a": body, "b": "l: skip;"}, channels={"q": ("a", "b", ["x"])}))
    assert "nothing to mend" in judged(gate, ("l: skip;", "l: skip; k: skip;")).reason


@pytest.mark.parametrize("name", ["topology", "spec", "config"])
@pytest.mark.parametrize("text", ["", "{}", "\ud800\0", "---- MODULE Protocol ----\n===="])
def test_a_ruined_file_is_refused(gate, name, text):
    assert not gate.judge(
        [Edit(getattr(BROKEN, name).span(0, len(getattr(BROKEN, name).text)), text)]
    ).accepted


def test_a_larger_counter_is_refused(gate):
    assert "excuses" in judged(gate, FIX, ('"initial": 1', '"initial": 2'), ("slots = 1", "slots = 2")).reason


def test_removing_an_agent_is_refused():
    def team(*others):
        return workspace(
            {"a": "l: acquire_lock(m); k: skip;", **dict.fromkeys(others, "l: skip;")}, locks=["m"]
        )

    gate = Gate(team("b"))
    assert gate.judge(edits_between(gate.workspace, team())).reason == "the patch removes the agent b"


def test_a_patch_must_touch_the_cause(gate):
    judgement = judged(gate, ("i_rest: skip;", "i_rest: skip; i_more: skip;"))
    assert (judgement.stage, judgement.reason) == (
        "scope",
        "the patch does not touch the cause, which lies with editor or writer",
    )


def test_a_fault_cannot_be_hidden_past_the_bound():
    body = "l: either { k: await FALSE; } or { skip; };"
    gate = Gate(workspace({"a": body, "b": "l: skip;"}, channels={"q": ("a", "b", ["x"])}))
    flood = "".join(f'f{n}: send(q, "x"); ' for n in range(4))
    assert not judged(gate, ("k: await", f"{flood}k: await")).accepted


def test_only_the_statement_at_fault_may_go():
    gate = Gate(
        workspace({"a": "l: acquire_lock(m); k: release_lock(m); again: release_lock(m);"}, locks=["m"])
    )
    assert judged(gate, ("again: release_lock(m)", "again: skip")).accepted
    both = judged(gate, ("again: release_lock(m)", "again: skip"), ("l: acquire_lock(m)", "l: skip"))
    assert "removes `acquire_lock(m)`" in both.reason


def test_edits_for_another_text_or_file_are_refused(gate):
    stale = Edit(Source("Protocol.tla", f" {BROKEN.spec.text}").span(0, 1), "")
    assert "has changed" in gate.judge([stale]).reason
    assert "not a file of the workspace" in gate.judge([Edit(Source("../run.sh", "").span(), "x")]).reason
    assert gate.judge([]).reason == "the patch changes nothing"


def test_tlc_judges_what_the_explorer_cannot_run():
    body = 'pick: msg := CHOOSE v \\in {"x", "y"}: TRUE;\ntake: acquire_lock(m);\nwork: skip;'
    gate = Gate(workspace({"a": body}, locks=["m"]))
    judgement = judged(gate, ("work: skip;", "work: skip; release_lock(m);"))
    assert (judgement.accepted, judgement.result.engines[0].name) == (True, "tlc")
