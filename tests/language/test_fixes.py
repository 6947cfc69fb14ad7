"""Each quick fix, applied."""

import json
from dataclasses import replace

import pytest

from interlock.core import Code, Source
from interlock.protocol import analyse, scaffold
from interlock.protocol.standard import Op
from tests.language.fixtures import EDITOR, EXAMPLES, WRITER, applied, changed, edited, sources, team
from tests.workspaces import workspace

USES_SLOTS = "\nw_take: acquire_counter(slots); w_give: release_counter(slots);"


def sound(writer="", editor=""):
    return team(WRITER + USES_SLOTS + writer, EDITOR + editor)


def titles(files):
    return list(dict.fromkeys(fix.title for finding in analyse(files).findings for fix in finding.fixes))


def fixed(files, title):
    fix = next(fix for finding in analyse(files).findings for fix in finding.fixes if fix.title == title)
    return applied(files, fix.edits)


def codes(files):
    return {finding.code for finding in analyse(files).findings}


def with_endings(files, newline):
    return changed(files, lambda source: replace(source, text=source.text.replace("\n", newline)))


def without_macros(files):
    for op in Op:
        files = edited(files, op.definition, "")
    return files


CASES = {
    "Declare the lock first": without_macros(
        workspace({"a": "x: acquire_lock(first); y: release_lock(first);"})
    ),
    "Declare the counter first, starting at 1": without_macros(
        workspace({"a": "x: acquire_counter(first);"})
    ),
    "Declare the channel first, from a to b": without_macros(
        workspace({"a": 'x: send(first, "n");', "b": "y: receive(first, msg);"})
    ),
    'Add "ping" to the labels of drafts': sound('x: send(drafts, [label |-> "ping"]);'),
    "Declare the lock door": sound("x: acquire_lock(door); y: release_lock(door);"),
    "Declare the counter seats, starting at 1": sound("x: acquire_counter(seats);"),
    "Declare the counter seats, starting at 5": workspace(
        {"a": "x: acquire_counter(seats);"}, variables="seats = 5;"
    ),
    "Declare the channel notes, from a to b": workspace(
        {"a": 'x: send(notes, "n");', "b": "y: receive(notes, msg);"}
    ),
    "Declare the agent critic": edited(
        sound(), "} *)", "process (critic_proc \\in {Critic}) { c: skip; }\n} *)"
    ),
    "Update the protocol from ir.json": edited(sound(), "  reviews = <<>>;\n", ""),
    "Change to drafts": edited(sound(), "send(drafts", "send(drafs"),
    'Change to "revise"': edited(sound(), 'reviews, "revise"', 'reviews, "revize"'),
    "Change to w_send": edited(sound(), "goto w_send", "goto w_snd"),
    "Add the label w_decide_2": edited(sound(), "w_take: ", ""),
    "Insert ;": edited(sound(), "release_lock(page);", "release_lock(page)"),
}


@pytest.mark.parametrize("title", CASES)
def test_a_fix_leaves_no_finding_and_keeps_line_endings(title):
    after = fixed(CASES[title], title)
    assert codes(after) == set()
    assert fixed(with_endings(CASES[title], "\r\n"), title) == with_endings(after, "\r\n")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (Op.SEND.definition, ""),
        ("CONSTANTS Writer, Editor", "CONSTANTS Writer"),
        ('  Editor = "editor"\n', ""),
    ],
)
def test_the_update_is_offered_for_whatever_it_adds(old, new):
    assert codes(fixed(edited(sound(), old, new), "Update the protocol from ir.json")) == set()


def test_a_near_miss_comes_before_a_declaration():
    assert titles(sound("x: acquire_lock(pages);")) == ["Change to page", "Declare the lock pages"]


def test_a_channel_with_one_end_is_offered_for_each_free_route():
    bodies = {"a": 'x: send(notes, "n"); send(old, "o");', "b": "y: skip;", "c": "z: skip;", "d": "w: skip;"}
    files = workspace(bodies, channels={"old": ("a", "b", ["o"])})
    assert titles(files) == [f"Declare the channel notes, from a to {agent}" for agent in "cd"]
    after = fixed(files, titles(files)[0])
    assert json.loads(after.topology.text)["channels"][1] == {
        "id": "notes",
        "from": "a",
        "to": "c",
        "labels": ["n"],
    }
    assert "Len(notes) <= 3" in after.spec.text


@pytest.mark.parametrize(
    "step",
    [
        'send(second, "x");',
        "acquire_lock(drafts);",
        "acquire_lock(Len);",
        "send(drafts, 7);",
        'send(drafts, "");',
    ],
)
def test_nothing_invalid_or_empty_is_declared(step):
    assert codes(sound(f"x: {step}"))
    assert [title for title in titles(sound(f"x: {step}")) if not title.startswith("Change")] == []


def test_an_unknown_end_of_a_channel_becomes_an_agent_with_a_process():
    after = fixed(
        edited(sound(), '"to": "editor"', '"to": ["editor", "archive"]'), "Declare the agent archive"
    )
    assert codes(after) == {Code.UNFINISHED_BODY}
    assert 'Archive = "archive"' in after.config.text


def test_a_declaration_changes_nothing_else():
    files = edited(EXAMPLES["review"], "e_read:", "e_seat: acquire_lock(desk);\n  e_read:")
    after = fixed(files, "Declare the lock desk")
    index = '{ "id": "index", "type": "Lock" }'
    assert (
        after.topology == edited(files, index, f'{index},\n    {{ "id": "desk", "type": "Lock" }}').topology
    )
    assert after.config == files.config
    assert "TypeInvariant" not in after.spec.text


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('["x"]', '["x", "y"]'),
        ('["x",]', '["x", "y",]'),
        ('[\n\t"x"\n]', '[\n\t"x",\n\t"y"\n]'),
        ('[\n  "x" // why\n]', '[\n  "x", // why\n  "y"\n]'),
        ('[\n  "x", /* why */\n]', '[\n  "x", /* why */\n  "y",\n]'),
        ('[\n  "x"]', '[\n  "x",\n  "y"]'),
    ],
)
def test_a_label_is_added_in_the_lists_own_layout(before, after):
    files = workspace({"a": 's: send(c, "y");'}, channels={"c": ("a", "a", ["x"])})
    text = '{"agents": [{"id": "a"}], "resources": [],\n'
    text += '"channels": [{"id": "c", "from": "a", "to": "a", "labels": '
    files = replace(files, topology=Source("ir.json", f"{text}{before}}}]}}"))
    assert fixed(files, 'Add "y" to the labels of c').topology.text == f"{text}{after}}}]}}"


@pytest.mark.parametrize("title", ["Declare the lock door", "Declare the channel notes, from a to b"])
def test_an_entry_is_indented_like_the_others(title):
    text = fixed(CASES[title], title).topology.text
    assert text == json.dumps(json.loads(text), indent=2)


@pytest.mark.parametrize("spec", [None, Source("Protocol.tla", "")])
def test_a_missing_protocol_is_written(spec):
    files = replace(sound(), spec=spec, config=None)
    (title,) = titles(files)
    (fix,) = analyse(files).findings[0].fixes
    empty = replace(files, spec=Source("Protocol.tla", ""), config=Source("Protocol.cfg", ""))
    assert sources(applied(empty, fix.edits)) == sources(scaffold(files)), title
