import pytest

from interlock.language import definitions, document_symbols, folds, hover, references, signature
from tests.language.fixtures import EXAMPLES, at, edited, marked_line, team


@pytest.mark.parametrize(
    ("place", "parts"),
    [
        (
            "receive(rev$0iews",
            ["From `editor` to `writer`", '`"accept"` and `"revise"`', "`writer` receives at line", "sends"],
        ),
        ("acquire_lock($0page", ["lock `page`", "`editor` acquires at line", "`editor` releases at line"]),
        ('"id": "sl$0ots"', ["2 free units"]),
        ("{Wri$0ter}", ["agent `writer`", "Sends on `drafts`", "Receives from `reviews`"]),
        ('msg = "rev$0ise"', ["message label `revise` of `reviews`"]),
        ("rec$0eive(reviews", ["Waits until the channel holds a message"]),
        ("eit$0her", ["Every branch"]),
        ("goto w_$0send", ["step label `w_send` of `writer_proc`"]),
        ("CONSTRAINT Channel$0Bound", ["Len(drafts) <= 3"]),
        ("CONSTR$0AINT", ["bounds the search"]),
        ('"lab$0els"', ["The kinds of message"]),
    ],
)
def test_hover(place, parts):
    markdown = hover(*at(team(), place)).markdown
    assert [part for part in parts if part not in markdown] == []


def test_no_hover_in_a_comment_or_on_a_field():
    assert hover(*at(team("a: skip; \\* dra$0fts"))) is None
    assert hover(*at(team("a: print [dra$0fts |-> 1];"))) is None


def test_hover_keeps_the_users_text_as_text():
    files = team(channels={"drafts": ("writer", "editor", ["`![x](y)`"])})
    assert '`` "`![x](y)`" ``' in hover(*at(files, "send(dr$0afts")).markdown


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("send($0", ("send", ("channel", "message"), 0)),
        ("send(drafts, [a |-> 1, b |-> $0", ("send", ("channel", "message"), 1)),
        ("send(drafts, Pair(1, $0", ("Pair", ("left", "right"), 1)),
        ("send(drafts, Pair(1, 2)$0", ("send", ("channel", "message"), 1)),
        ("tell($0", ("tell", ("what",), 0)),
        ('send(drafts, "draft")$0', None),
        ("if ($0", None),
    ],
)
def test_signature(typed, expected):
    files = team(f"a: {typed}", define="Pair(left, right) == 1", macros="macro tell(what) { skip; }")
    found = signature(*at(files))
    assert (found and (found.name, found.parameters, found.active)) == expected


@pytest.mark.parametrize(
    ("place", "line"),
    [
        ("send(dra$0fts", '"id": "«drafts»",'),
        ('"id": "dra$0fts"', "«drafts» = <<>>;"),
        ('"id": "edi$0tor"', "fair process («editor_proc» \\in {Editor})"),
        ('"to": "edi$0tor"', '"id": "«editor»"'),
        ('msg = "rev$0ise"', '"«revise»"'),
        ("goto e_wait$0", "«e_wait»: receive(drafts, msg);"),
        ("if (m$0sg", 'variables «msg» = "";'),
        ("Append(ch, m$0sg)", "macro send(ch, «msg») {"),
        ("INVARIANT NoOr$0phanLocks", "«NoOrphanLocks» == AllDone =>"),
        ("pc[$0p]", 'AllDone == \\A «p» \\in {Writer, Editor}: pc[p] = "Done"'),
    ],
)
def test_definition(place, line):
    assert [marked_line(span) for span in definitions(*at(team(), place))] == [line]


def test_references_reach_into_a_process_that_does_not_parse():
    files = team('a: receive(reviews, msg)\nb: if (msg = "revise" { print "revise" ')
    assert [marked_line(each.span) for each in references(*at(files, '"rev$0ise"'))] == [
        '"«revise»"',
        'b: if (msg = "«revise»" { print "revise"',
        'either { send(reviews, "accept"); } or { send(reviews, "«revise»"); goto e_wait; };',
    ]


def outline(files, name):
    return {entry.name: [child.name for child in entry.children] for entry in document_symbols(files, name)}


def test_symbols():
    files = edited(team(), "w_wait: receive(reviews, msg);", "w_wait: receive(")
    protocol = outline(files, "Protocol.tla")
    assert protocol["writer_proc"] == ["msg", "w_send", "w_wait", "w_decide"]
    assert {"Writer", "drafts", "standard macros", "editor_proc", "AllDone"} <= protocol.keys()
    assert outline(files, "ir.json")["reviews"] == ["accept", "revise"]
    assert {"Writer", "ChannelBound"} <= outline(files, "Protocol.cfg").keys()


def test_folds():
    files = edited(EXAMPLES["review"], "CONSTANTS Writer", "\\* one\n\\* two\nCONSTANTS Writer")

    def ends(source):
        pairs = ((fold.first, fold.last) for fold in folds(files, source.name))
        return {tuple(source.line(line).text.strip() for line in pair) for pair in pairs}

    assert ends(files.spec) >= {
        ("\\* one", "\\* two"),
        ("fair process (editor_proc \\in {Editor})", "}"),
        ("e_release:", "release_lock(index);"),
        ("either {", 'send(reviews, "accept");'),
        ("} or {", "goto e_read;"),
    }
    assert ends(files.topology) >= {('"resources": [', '{ "id": "index", "type": "Lock" }')}
