import pytest

from interlock.core import Source, apply_edits
from interlock.patching import EditError, TextEdit, located, numbered

TEXT = """\
start:
    one(a);  # first
    two(b); two(c);
end"""


def edit(op, line, expect, text="", file="notes", **more):
    return TextEdit(file=file, op=op, line=line, expect=expect, text=text, **more)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("edits", "old", "new"),
    [
        ([edit("insert", 2, "one(a);", "zero;")], "    one", "    zero;\n    one"),
        ([edit("insert", 2, "one", "  go:\n    zero;\n")], "    one", "  go:\n    zero;\n    one"),
        ([edit("append", 2, "one", "if {\n  x;\n}")], "first\n", "first\n    if {\n      x;\n    }\n"),
        ([edit("append", 4, "end", "more")], "end", "end\nmore"),
        ([edit("replace", 2, "one(a);", "uno(a);")], "one", "uno"),
        ([edit("replace", 2, "  one(a);", "    uno(a);")], "one", "uno"),
        ([edit("replace", 3, "two(c);", "x;\ny;")], "two(c);", "x;\n    y;"),
        ([edit("replace", 2, "# first\ntwo(b);", "# 1st\n    due(b);")], "first\n    two", "1st\n    due"),
        ([edit("remove", 3, "two(b);   two(c);")], "    two(b); two(c);\n", ""),
        ([edit("remove", 3, "two(c);")], " two(c);", ""),
        ([edit("remove", 2, "one(a);")], "one(a);  ", ""),
        ([edit("remove", 4, "end")], "end", ""),
        ([edit("swap", 3, "b", other={"line": 3, "expect": "c"})], "(b); two(c)", "(c); two(b)"),
        (
            [edit("append", 2, "one", "x;"), edit("remove", 2, "one(a); # first")],
            "one(a);  # first",
            "x;",
        ),
        ([edit("replace", 2, "one", "uno"), edit("insert", 2, "one", "x;")], "one", "x;\n    uno"),
    ],
)
def test_an_edit_changes_only_what_it_names(edits, old, new, newline):
    source = Source("notes", TEXT.replace("\n", newline))
    changed = apply_edits(source, located(edits, [source]))
    assert changed.text == TEXT.replace(old, new).replace("\n", newline)


@pytest.mark.parametrize(
    ("edits", "words"),
    [
        ([edit("remove", 1, "one(a);")], "reads `start:`, and `one(a);` begins on line 2"),
        ([edit("remove", 2, "one(z);")], "nowhere in the file"),
        ([edit("remove", 2, "on")], "nowhere in the file"),
        ([edit("remove", 99, "end")], "line 99 of notes does not exist"),
        ([edit("remove", -1, "start")], "does not exist"),
        ([edit("remove", 3, "two")], "more than once"),
        ([edit("insert", 1, " ", "x")], "`expect` is empty"),
        ([edit("replace", 1, "start")], "needs `text`"),
        ([edit("swap", 1, "start")], "needs `other`"),
        ([edit("remove", 1, "start", file="../notes")], "only notes can be edited"),
        ([edit("remove", 2, "one(a);"), edit("replace", 2, "a", "b")], "overlap at line 2"),
    ],
)
def test_an_edit_that_does_not_fit_says_why(edits, words):
    with pytest.raises(EditError) as raised:
        located(edits, [Source("notes", TEXT)])
    assert words in str(raised.value)


def test_edits_may_span_files():
    sources = [Source("notes", "x"), Source("more", "x")]
    edits = located([edit("replace", 1, "x", "a"), edit("replace", 1, "x", "b", file="more")], sources)
    assert [apply_edits(source, edits).text for source in sources] == ["a", "b"]


def test_lines_are_numbered_as_edits_count_them():
    assert numbered(Source("notes", "a\fb\r\n\nc\n")) == "   1| a\fb\n   2| \n   3| c"


@pytest.mark.parametrize("character", ["\0", "\x1b"])
def test_a_control_character_is_refused(character):
    edit = TextEdit(file="f", op="replace", line=1, expect="a", text=f"b{character}c")
    with pytest.raises(EditError, match="no place in a text file"):
        located([edit], [Source("f", "a")])
