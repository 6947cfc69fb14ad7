from dataclasses import replace

import pytest

from interlock.core import Edit, Source
from interlock.language import complete
from tests.language.fixtures import applied, at, changed, edited, team


def offered(files):
    return [completion.label for completion in complete(*at(files))]


def accept(files, label):
    """The line after accepting a suggestion."""
    clean, _, _ = request = at(files)
    (chosen,) = (each for each in complete(*request) if each.label == label)
    after = applied(clean, [Edit(chosen.span, chosen.text)])
    (source,) = (s for s in (after.topology, after.spec, after.config) if s.name == chosen.span.source.name)
    return source.line(chosen.span.line).text.strip()


@pytest.mark.parametrize(
    ("typed", "labels"),
    [
        ("send($0", ["drafts"]),
        ("send($0);", ["drafts"]),
        ('send(rev$0iews, "draft");', ["drafts"]),
        ("receive($0", ["reviews"]),
        ("acquire_lock($0", ["page"]),
        ("release_lock(p$0)", ["page"]),
        ("acquire_counter($0", ["slots"]),
        ("send(drafts, $0", ["draft"]),
        ('send(drafts, "$0', ["draft"]),
        ('send(drafts, "$0");', ["draft"]),
        ('send(drafts, [id |-> 1, label |-> "$0', ["draft"]),
        ('send(drafts, [note |-> "$0', []),
        ('send(drafts, IF TRUE THEN "$0', ["draft"]),
        ("receive(reviews, $0", ["msg"]),
        ("goto $0", ["first", "typing", "last", "Done"]),
        ("if (TRUE) { goto l$0 }", ["first", "typing", "last", "Done"]),
        ('if (msg = "$0', ["accept", "revise"]),
        ('if (msg # "a$0") { skip; };', ["accept", "revise"]),
        ('await msg \\in {"accept", "$0', ["accept", "revise"]),
        ('await msg.label = "$0', ["accept", "revise"]),
        ('await Head(drafts) = "$0', ["draft"]),
        ('await pc[Editor] = "$0', ["e_wait", "e_take", "e_reply", "Done"]),
        ('await page = "$0', ["writer", "editor", "FREE"]),
        ("skip; \\* send($0", []),
        ("(* send($0 *)", []),
        ('print "send($0";', []),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_what_fits_is_offered(typed, labels, newline):
    files = team(f"first: receive(reviews, msg);\ntyping: {typed}\nlast: skip;")
    files = changed(files, lambda source: replace(source, text=source.text.replace("\n", newline)))
    assert offered(files) == labels


@pytest.mark.parametrize(
    ("typed", "line"),
    [
        ("send(drafts, $0);", 'send(drafts, "draft");'),
        ("send(drafts, dr$0);", 'send(drafts, "draft");'),
        ('send(drafts, "$0");', 'send(drafts, "draft");'),
        ('send(drafts, "d$0xx");', 'send(drafts, "draft");'),
        ('send(drafts, "dr$0);', 'send(drafts, "draft");'),
        ('send(drafts, "$0); print "x";', 'send(drafts, "draft"); print "x";'),
    ],
)
def test_a_label_gets_one_pair_of_quotes(typed, line):
    assert accept(team(f"a:\n{typed}"), "draft") == line


def test_a_label_is_escaped():
    files = team('a:\nsend(drafts, "$0");', channels={"drafts": ("writer", "editor", ['a"b'])})
    assert accept(files, 'a\\"b') == 'send(drafts, "a\\"b");'


def test_statements_are_snippets_and_include_own_macros_and_variables():
    files = team("a: skip;\n$0", macros="macro tell(what) { skip; }", variables="rounds = 0;")
    found = {each.label: each.snippet for each in complete(*at(files))}
    assert found["send"] == "send($1, $2);"
    assert found["tell"] == "tell(${1:what});"
    assert "} or {" in found["either"]
    assert {"msg", "rounds"} <= found.keys()
    assert not {"drafts", "Writer", "else"} & found.keys()


def test_a_call_that_has_its_arguments_gets_only_a_name():
    assert {each.snippet for each in complete(*at(team('a: se$0(drafts, "draft");')))} == {""}


def test_values_are_those_in_scope():
    files = team("a: with (pick \\in {1}) { await $0", "b: with (other \\in {1}) { skip; };")
    found = offered(edited(files, 'msg = "";\n{\nb', "theirs = 0;\n{\nb"))
    assert found[:2] == ["pick", "msg"]
    assert {"drafts", "Writer", "self", "Len"} <= set(found)
    assert not {"other", "theirs", "send", "AllDone"} & set(found)


def test_a_macro_has_the_channels_of_its_callers():
    assert offered(team("a: tell();", macros="macro tell() { send($0 }")) == ["drafts"]


def test_a_process_may_name_its_agents_through_a_definition():
    files = edited(team("a: send($0"), "\\in {Writer})", "\\in Authors)")
    files = edited(files, "(* --algorithm", "Authors == {Writer, Editor} \\ {Editor}\n(* --algorithm")
    assert offered(files) == ["drafts"]


@pytest.mark.parametrize("slip", ["b: if (x { {", "b: } } skip", 'b: print "', "b: (* never closed"])
def test_a_slip_in_another_process_does_not_matter(slip):
    assert offered(team("a: send($0", slip)) == ["drafts"]
    assert "(*" in slip or offered(team(slip, "a: send($0")) == ["reviews"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"writer"\n    },', '"writer"\n    }'),
        ('"writer"\n    },', '"writer"\n'),
        ('"id": "editor"', '"id": "editor'),
        ('"draft"\n      ]', '"draft",\n'),
        ('],\n  "channels"', '\n  "channels"'),
        ('"id": "reviews",', '"id": "reviews", "'),
        ("  ]\n}", ""),
    ],
)
def test_names_are_known_while_the_topology_is_broken(old, new):
    assert offered(edited(team(editor="a: send($0"), old, new)) == ["reviews"]
    assert offered(edited(team(editor="a: send(reviews, $0"), old, new)) == ["accept", "revise"]


def test_the_syntax_without_braces():
    body = "process w \\in {Writer}\nvariables msg;\nbegin\n  one: send($0\n  two: skip;\nend process;"
    spec = f"---- MODULE Protocol ----\n(* --algorithm P\n{body}\nend algorithm *)\n===="
    assert offered(replace(team(), spec=Source("Protocol.tla", spec))) == ["drafts"]


OPTIONAL_KEYS = [
    *("stores", "tools", "must_exclude", "contracts", "policies"),
    *("untrusted_tools", "guarded_tools", "must_refuse", "state_tasks", "faults"),
]


def topology(text):
    return replace(team(), topology=Source("ir.json", '{"agents": [{"id": "a"}, {"id": "b"}],\n' + text))


@pytest.mark.parametrize(
    ("typed", "labels"),
    [
        ("$0", ["resources", "channels", *OPTIONAL_KEYS]),
        ('"$0", "channels": []}', ["resources", *OPTIONAL_KEYS]),
        ('"channels": [{"id": "c", $0', ["from", "to", "labels", "content_labels", "faults"]),
        ('"channels": [{"faults": {$0', ["drop", "duplicate", "overtake"]),
        ('"faults": {"crash": $0', ["false"]),
        ('"channels": [{"id": "c", "from": "$0', ["a", "b"]),
        ('"channels": [{"to": ["a", $0]}]}', ["b"]),
        ('"channels": [{"labels": ["x", "y"], "content_labels": ["$0"]', ["x", "y"]),
        ('"channels": [{"id": "c", "labels": ["x"]}, {"labels": ["y$0"]', ["x"]),
        ('"channels": [{"id": "$0"', []),
        ('"resources": [{"type": $0', ["Lock", "Counter"]),
        ('"resources": [{"config": {$0}}]}', ["initial", "consumable"]),
        ('"resources": [{"config": {"consumable": t$0', ["true", "false"]),
        ('"state_tasks": {"w_send": "x", "$0', ["w_wait", "w_decide", "e_wait", "e_take", "e_reply"]),
        ("// $0", []),
    ],
)
def test_in_the_topology(typed, labels):
    assert offered(topology(typed)) == labels


@pytest.mark.parametrize(
    ("typed", "label", "line"),
    [
        ("ch$0", "channels", '"channels":'),
        ('"ch$0', "channels", '"channels":'),
        ('"ch$0x": []', "channels", '"channels": []'),
        ('"channels": [{"from": "$0, "to": "b"}]', "a", '"channels": [{"from": "a", "to": "b"}]'),
    ],
)
def test_what_is_written_in_the_topology(typed, label, line):
    assert accept(topology(typed), label) == line


def test_a_key_comes_with_its_description():
    assert complete(*at(topology('"channels": [{"id": "c", $0')))[0].meaning.startswith("The id of the agent")


def test_in_the_cfg():
    definitions = "Safe == TRUE\nPair(a) == a"
    assert offered(team(definitions=definitions, config="INVARIANT $0")) == ["AllDone", "Safe"]
    assert "INVARIANT" in offered(team(config="INV$0"))
    assert offered(team(config="\\* INVARIANT $0")) == []
    assert accept(edited(team(), 'Editor = "editor"', "Ed$0"), "Editor") == 'Editor = "editor"'
    assert accept(edited(team(), 'Editor = "editor"', 'Editor = "$0"'), "editor") == 'Editor = "editor"'
