import pytest

from interlock.core import Code, Source, apply_edits
from interlock.pluscal import parse_module, tree

MODULE = """\
---- MODULE Protocol ----
EXTENDS Integers, Sequences
CONSTANTS A, B
(* --algorithm Protocol {
variables x = 0, y = 0;
macro bump() {
  x := x + 1;
}
process (a = A)
{
  first: skip;
  BODY
  last: skip;
}
process (b = B)
{
  other: skip;
}
} *)
Small == x < 3
====
"""


def parsed(body="", old="", new=""):
    return parse_module(Source("Protocol.tla", MODULE.replace("BODY", body).replace(old, new)))


@pytest.mark.parametrize(
    ("text", "pairs"),
    [
        ("x := y + 1 || y := x + 1", [("x", "y + 1"), ("y", "x + 1")]),
        ("x:=~y||y[1].a:=2||z:=3 + 4", [("x", "~y"), ("y[1].a", "2"), ("z", "3 + 4")]),
        ("x[y] := IF y THEN 1 ELSE 2 || y := 2", [("x[y]", "IF y THEN 1 ELSE 2"), ("y", "2")]),
        ("x := /\\ a\n       /\\ b || y := 2", [("x", "/\\ a\n       /\\ b"), ("y", "2")]),
    ],
)
def test_bars_separate_assignments(text, pairs):
    module, findings = parsed(f"{text};")
    [assign] = [each for each in module.algorithm.processes[0].body if isinstance(each, tree.Assign)]
    assert not findings
    assert [(t.span.text, v.span.text) for t, v in zip(assign.targets, assign.values, strict=True)] == pairs


@pytest.mark.parametrize(
    ("wrong", "shown", "right"),
    [
        ("x := 1 y := 2;", "1", "x := 1; y := 2;"),
        ("x = 1;", "=", "x := 1;"),
        ("x += 1;", "x += 1", "x := x + 1;"),
        ("await x == 1;", "==", "await x = 1;"),
        ("await x != 1;", "!=", "await x # 1;"),
        ("await x = 1 and y = 1;", "and", "await x = 1 /\\ y = 1;"),
        ("await not x;", "not", "await ~ x;"),
        ("await x not in y;", "not in", "await x \\notin y;"),
        ("\tawait\tx ≠ 1;", "≠", "\tawait\tx # 1;"),
        ("x := 'a';", "'a'", 'x := "a";'),
        ("x := [];", "[]", "x := <<>>;"),
        ("pass;", "pass", "skip;"),
        ("skip; # so that", "#", "skip; \\* so that"),
        ("skip;;", ";", "skip;"),
        ("if (x) {};", "{", "if (x) { skip;};"),
        ("bump(x;", "x", "bump(x);"),
        ("step skip;", "step", "step: skip;"),
    ],
)
def test_a_slip_gives_one_finding_and_a_fix(wrong, shown, right):
    module, [finding] = parsed(wrong)
    assert (finding.code, finding.span.line, finding.span.text) == (Code.SYNTAX, 12, shown)
    assert apply_edits(module.source, finding.fixes[0].edits).text == MODULE.replace("BODY", right)
    assert [process.name.name for process in module.algorithm.processes] == ["b"]


@pytest.mark.parametrize(
    ("right", "wrong", "shown"),
    [
        ("A, B", "A B", "A"),
        ("A, B", "A, B,", ","),
        ("Integers, Sequences", "Integers Sequences", "Integers"),
        ("y = 0;", "y = 0", "y = 0"),
        ("y = 0;", "y := 0;", ":="),
    ],
)
def test_a_slip_in_the_declarations_has_a_fix(right, wrong, shown):
    module, [finding] = parsed("", right, wrong)
    assert (finding.code, finding.span.text) == (Code.SYNTAX, shown)
    assert apply_edits(module.source, finding.fixes[0].edits).text == MODULE.replace("BODY", "")


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("last: skip;", "if (x) {\n    skip;", 13, "never closed"),
        ("last: skip;", "last: skip; }", 13, "closes nothing"),
        ("x + 1;\n}", "x + 1;", 6, "never closed"),
        ("last: skip;", 'print "a;', 13, "no closing quote"),
        ("Small", "(* Small", 20, "comment is never closed"),
        ("} *)", "}", 4, "algorithm is never closed"),
        ("x < 3", "x <", 20, "missing after this"),
        ("====\n", "", 20, "last line is missing"),
        ("---- MODULE", "MODULE", 1, "first line is missing"),
        ("Small", "\\* BEGIN TRANSLATION\nSmall", 20, "has no end"),
    ],
)
def test_what_is_left_open_is_reported_where_it_begins(old, new, line, words):
    module, [finding] = parsed("", old, new)
    assert (finding.code, finding.span.line, module.whole) == (Code.SYNTAX, line, False)
    assert words in finding.message


def test_each_broken_part_has_its_own_finding():
    _, findings = parsed("x = 1;", "x < 3", "x != 3")
    assert [finding.span.text for finding in findings] == ["=", "!="]


def test_an_error_far_into_a_long_file_is_placed_exactly():
    _, [finding] = parsed("".join(f"step_number_{n}: skip;\n" for n in range(2200)) + "x = 1;")
    assert (finding.span.line, finding.span.text) == (2212, "=")


def test_the_two_syntaxes_give_the_same_tree():
    braces = "if (x) { skip } else if (y) { bump() } else { either skip or with (v \\in x) print v };"
    choice = "either skip or with v \\in x do print v end with end either"
    words = f"if x then skip elsif y then bump() else {choice} end if"
    text = (
        f"---- MODULE M ----\n(* --algorithm M process a = A begin {words} end process end algorithm *)\n===="
    )
    one, other = parsed(braces)[0].algorithm, parse_module(Source("f", text))[0].algorithm
    kinds = [[type(s) for s in tree.statements(each.processes[0].body)] for each in (one, other)]
    assert kinds[0][2:-2] == kinds[1]
    assert (one.braced, other.braced) == (True, False)


def test_an_invisible_character_is_named():
    text = "---- MODULE Protocol ----\nA == 1 +\u200b 2\n===="
    (finding,) = parse_module(Source("Protocol.tla", text))[1]
    assert finding.message == "an invisible character (zero width space) was not expected here"
