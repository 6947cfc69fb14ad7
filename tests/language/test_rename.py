import json
import re
from collections import Counter
from dataclasses import replace

import pytest

from interlock.check import Engine, Options, check
from interlock.language import RenameError, prepare_rename, rename
from interlock.language.index import index_of
from interlock.protocol import analyse
from tests.language.fixtures import EXAMPLES, applied, at, changed, edited, sources, team
from tests.workspaces import workspace


def behaviour(files):
    result = check(files, Options(engine=Engine.EXPLORER, reduce=False))
    lints = Counter((finding.code, finding.span.line) for finding in analyse(files).findings)
    return lints, result.verdict, [engine.states for engine in result.engines]


def renamed(files, name, place=None):
    request = at(files, place)
    after = applied(request[0], rename(*request, name))
    assert behaviour(after) == behaviour(request[0])
    return after


def text(files):
    return "\n".join(source.text for source in sources(files))


def every_rename(files):
    """Each symbol's last mention, with the workspace after renaming from there."""
    index = index_of(files)
    last = {each.symbols[0]: each for each in index.occurrences}
    for symbol, each in last.items():
        if not index.names.is_generated(symbol.span):
            yield symbol, applied(files, rename(files, each.span.source.name, each.span.start, "fresh"))


# The other examples of stores and tools would double the time that this takes.
PLAIN = [name for name in EXAMPLES if not name.startswith(("hazards", "refund"))]


@pytest.mark.slow
@pytest.mark.parametrize("name", [*PLAIN, "hazards/stale-generation/fixed", "hazards/phantom-tool/fixed"])
def test_no_rename_changes_what_an_example_does(name):
    files = EXAMPLES[name]
    expected, results = behaviour(files), list(every_rename(files))
    assert len(results) > 10
    for symbol, after in results:
        assert after != files
        assert behaviour(after) == expected, str(symbol)


@pytest.mark.parametrize(
    ("place", "typed"),
    [
        ('"id": "wri$0ter"', "author"),
        ("{Wri$0ter}", "Author"),
        ("writer_$0proc", "author_proc"),
        ('Writer = "wri$0ter"', "author"),
        ("Wri$0ter = ", "Author"),
    ],
)
def test_an_agent_is_renamed_in_every_spelling(place, typed):
    files = team(definitions='Safe == page # "writer" \\/ pc["writer"] = "x"', config="INVARIANT Safe")
    assert text(renamed(files, typed, place)) == text(files).replace("writer", "author").replace(
        "Writer", "Author"
    )


def test_all_done_is_not_taken_for_a_rule_under_a_new_name():
    after = renamed(EXAMPLES["trip-planner/broken"], "Finished", "All$0Done ==")
    assert "Finished == " in text(after)


def test_an_id_may_have_hyphens():
    after = text(renamed(team(), "first-drafts", "send(dra$0fts"))
    assert '"id": "first-drafts"' in after
    assert "send(first_drafts," in after


def test_what_only_shares_a_spelling_stays():
    files = team(
        'a: acquire_lock(pa$0ge); \\* page\nb: release_lock(page); note([page |-> "page"].page);',
        macros="macro note(page) { print page; }",
        config="CONSTANT Other = {page}",
    )
    after = text(renamed(files, "sheet"))
    assert 'acquire_lock(sheet); \\* page\nb: release_lock(sheet); note([page |-> "page"].page);' in after
    assert "macro note(page) { print page; }" in after
    assert "Other = {page}" in after


@pytest.mark.parametrize(
    "binder",
    [
        "Early(n) == n",
        "Early == \\E m, n \\in {1} : n = m",
        "Early == {n \\in {1} : n = 1}",
        "Early == {n + 1 : n \\in {1}}",
        "Early == [n \\in {1} |-> n]",
        "Early == CHOOSE <<m, n>> \\in {<<1, 2>>} : n = 2",
        "Early == LET n == 1 IN n",
        "Early == LET F(n) == n IN F(1)",
        "Early[n \\in {1}] == n",
        "Early == [n : {1}]",
    ],
)
def test_a_bound_name_is_not_the_variable(binder):
    files = edited(
        team("a: $0n := n + 1;", variables="n = 0;"), "(* --algorithm", f"{binder}\n(* --algorithm"
    )
    after = text(renamed(files, "total"))
    assert binder in after
    assert "total := total + 1" in after


def test_a_step_label_takes_its_gotos_task_and_pc_strings():
    files = team(definitions='Safe == pc[Writer] \\in {"w_send"} => "w_send" # ""', config="INVARIANT Safe")
    files = edited(files, '"channels"', '"state_tasks": {"w_send": "w_send"}, "channels"')
    after = text(renamed(files, "submit", "w_se$0nd:"))
    assert re.findall(r"\S*(?:submit|w_send)\S*", after) == [
        '{"submit":', '"w_send"},', "submit:", "submit;", '{"submit"}', '"w_send"',
    ]  # fmt: skip


def test_another_process_keeps_its_label_and_variable():
    files = team('go: msg := "a"; goto "go";', 'go: msg := "b"; goto go;')
    after = text(renamed(renamed(files, "run", "g$0o:"), "note", 'm$0sg := "a"'))
    assert 'run: note := "a"; goto "run";' in after
    assert 'go: msg := "b"; goto go;' in after


def test_variables_that_one_macro_names_go_together():
    files = team("a: clear(); print m$0sg;", "b: clear();", macros='macro clear() { msg := ""; }')
    assert text(renamed(files, "note")).count('variables note = ""') == 2


def hub(body, **parts):
    """Two workers that each say "ok" to a hub."""
    return workspace(
        {"hub": body, "left": 'l: send(lefts, "o$0k");', "right": 'r: send(rights, "ok");'},
        channels={"lefts": ("left", "hub", ["ok", "no"]), "rights": ("right", "hub", ["ok"])},
        **parts,
    )


def labels(files):
    return [channel["labels"][0] for channel in json.loads(files.topology.text)["channels"]]


def test_a_label_is_renamed_for_its_own_channel():
    body = (
        'a: receive(lefts, msg); b: assert msg = "ok"; receive(rights, msg); c: assert msg = "ok"; s := "ok";'
    )
    after = renamed(hub(body, variables='s = "ok";'), "fine")
    assert labels(after) == ["fine", "ok"]
    assert body.replace('"ok"', '"fine"', 1) in after.spec.text


@pytest.mark.parametrize(
    "body",
    [
        "a: either { receive(lefts, msg); } or { receive(rights, msg); }; b: skip;",
        "a: take(lefts); b: take(rights);",
        "a: receive(lefts, msg); b: await Len(rights) > 0; assert msg = Head(rights);",
    ],
)
def test_labels_that_meet_are_renamed_together(body):
    files = hub(body, macros='macro take(from) { receive(from, msg); assert msg = "ok"; }')
    assert labels(renamed(files, "fine")) == ["fine", "fine"]


@pytest.mark.parametrize(
    "use",
    [
        'assert msg \\in {"no", "ok"}',
        'kept := <<msg>>; c: assert Head(kept) = "ok"',
        'kept := [got |-> msg]; c: assert kept.got = "ok"',
        'kept := [[got |-> ""] EXCEPT !.got = msg]; c: assert kept.got = "ok"',
        "assert [ok |-> TRUE, no |-> FALSE][msg]",
        'assert [k \\in {"ok"} |-> TRUE][msg]',
        'assert ("ok" :> TRUE)[msg]',
        'assert LET Good(m) == m = "ok" IN Good(msg)',
        'assert \\E m \\in {msg} : m = "ok"',
        'assert Len(SelectSeq(<<msg>>, LAMBDA m : m = "ok")) = 1',
        'with (m = IF TRUE THEN msg ELSE "no") { assert m = "ok"; }',
    ],
)
def test_a_label_is_followed_through_values(use):
    files = hub(f"a: receive(lefts, msg); b: {use}; z: receive(rights, msg);", locals='msg = "", kept = 0')
    after = renamed(files, "fine")
    assert use.replace("ok", "fine") in after.spec.text
    assert labels(after) == ["fine", "ok"]


def test_a_label_is_followed_into_a_procedure_and_an_invariant():
    files = hub(
        "a: receive(lefts, msg); call note(msg);",
        macros='procedure note(what) { n: assert what = "ok"; return; }',
        definitions='Safe == Len(lefts) > 0 => lefts[1] = "ok"',
        config="INVARIANT Safe",
    )
    assert renamed(files, "fine").spec.text.count('"fine"') == 3


def test_a_label_is_followed_into_the_cfg():
    files = hub(
        "a: receive(lefts, msg); assert Good(msg);",
        define="Good(m) == FALSE\nBetter(m) == m \\in Wanted",
        config='CONSTANTS Good <- Better Wanted = {"ok"}',
    )
    files = edited(files, "CONSTANTS Hub", "CONSTANTS Wanted, Hub")
    assert 'Wanted = {"fine"}' in renamed(files, "fine").config.text


def test_only_the_label_field_of_a_record_is_a_label():
    files = team(
        'a: send(drafts, [label |-> "dra$0ft", state |-> "draft"]);',
        'b: receive(drafts, msg); assert msg.label = "draft" /\\ msg.state = "draft";',
    )
    after = renamed(files, 'say "hi"').spec.text
    assert '[label |-> "say \\"hi\\"", state |-> "draft"]' in after
    assert 'msg.label = "say \\"hi\\"" /\\ msg.state = "draft"' in after


def test_an_agent_that_sends_its_own_name_takes_the_label_along():
    files = team("a: send(drafts, self);", "b: skip;", channels={"drafts": ("writer", "editor", ["writer"])})
    assert labels(renamed(files, "author", '"id": "wri$0ter"')) == ["author"]


def test_line_endings_stay():
    files = changed(team(), lambda source: replace(source, text=source.text.replace("\n", "\r\n")))
    assert text(renamed(files, "inbox", "send(dra$0fts")) == text(files).replace("drafts", "inbox")


@pytest.mark.parametrize(
    ("place", "name", "reason"),
    [
        ("send(dra$0fts", "reviews", "taken by the channel reviews"),
        ("send(dra$0fts", "w_wait", "taken by the step label w_wait"),
        ("send(dra$0fts", "while", "reserved word of PlusCal"),
        ("send(dra$0fts", "a.b", "an id may hold only"),
        ("send(dra$0fts", "", "visible text"),
        ('"id": "wri$0ter"', "editor", "taken by the agent editor"),
        ('"id": "wri$0ter"', "FREE", "when nobody has it"),
        ('"acc$0ept"', "revise", "already lists"),
        ('"acc$0ept"', "stop", "would change its meaning"),
        ("w_se$0nd:", "w_wait", "taken by the step label w_wait"),
        ("w_se$0nd:", "Done", "keeps for itself"),
        ("w_se$0nd:", "two words", "is named with"),
        ("w_se$0nd:", "Len", "standard modules"),
        ("rou$0nds = 0", "by", "would change its meaning"),
        ("rou$0nds = 0", "msg", "taken by the variable msg"),
        ("macro se$0nd", "post", "standard macro"),
        ("eit$0her", "x", "nothing to rename"),
    ],
)
def test_a_bad_name_is_refused_with_the_reason(place, name, reason):
    files = team(variables="rounds = 0;", macros="macro bump(by) { rounds := rounds + by; }")
    files = edited(files, 'msg = "revise"', 'msg = "revise" \\/ msg = "stop"')
    with pytest.raises(RenameError, match=reason):
        rename(*at(files, place), name)


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        (team('a: send(dra$0fts, "draft"); b: msg := msg.drafts +'), "line \\d+ of Protocol.tla is mended"),
        (edited(team('a: send(dra$0fts, "draft");'), '"resources":', '"drafts" "resources":'), "is mended"),
        (team('a: send(drafts, "dra$0ft"); b: send(drafts, "dr" \\o "aft");'), "cannot be followed"),
        (team('a: send(drafts, "dra$0ft");', "b: receive(drafts, msg); assert Len(msg) = 5;"), "cannot be"),
        (team("a: print m$0sg;", definitions='Safe == msg_[Writer] = ""'), "translator's name"),
    ],
)
def test_a_rename_that_could_miss_a_use_is_refused(files, reason):
    with pytest.raises(RenameError, match=reason):
        prepare_rename(*at(files))


def test_spaces_around_the_new_name_are_a_slip():
    assert renamed(team(), " inbox ", "send(dra$0fts") == renamed(team(), "inbox", "send(dra$0fts")


@pytest.mark.parametrize("place", ["send(dra$0fts", "{Wri$0ter})", "goto w_se$0nd", "acquire_lock(pa$0ge"])
@pytest.mark.parametrize(
    ("whole", "half"), [("receive(reviews, msg);", "receive(reviews, "), ('"initial": 2', '"initial": ')]
)
def test_half_typed_text_is_renamed_as_the_whole_text_would_be(place, whole, half):
    broken = at(edited(team(), whole, half), place)
    assert applied(broken[0], rename(*broken, "fresh")) == edited(
        renamed(team(), "fresh", place), whole, half
    )
