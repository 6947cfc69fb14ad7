from dataclasses import replace

import pytest

from interlock.core import Severity
from interlock.protocol import analyse
from tests.protocol.samples import edited, fixed, found, sample

CLEAN = sample()
PROCEDURE = "procedure work(n) { w: return; }"


def defining(text):
    return sample(definitions=text)


def with_config(old, new):
    return edited(CLEAN, old, new, "config")


FIXABLE = [
    ("unknown-channel", "job", sample('send(job, "go");'), sample('send(jobs, "go");')),
    ("unknown-resource", "pages", sample("release_lock(pages);"), sample("release_lock(page);")),
    ("unknown-name", "mesg", sample("x := mesg;"), sample("x := msg;")),
    ("unknown-name", "True", sample("x := True;"), sample("x := TRUE;")),
    ("unknown-name", "&&", sample("await x && y;"), sample("await x /\\ y;")),
    ("unknown-name", "||", sample("x := x || y;"), sample("x := x \\/ y;")),
    ("unknown-name", "sned", sample('sned(jobs, "go");'), sample('send(jobs, "go");')),
    ("unknown-name", "work", sample("work(1);", macros=PROCEDURE), sample("call work(1);", macros=PROCEDURE)),
    (
        "unknown-name",
        "EmptyBag",
        sample("x := EmptyBag;"),
        edited(sample("x := EmptyBag;"), "TLC", "TLC, Bags"),
    ),
    ("unknown-name", "TypeInvariants", with_config("TypeInvariant", "TypeInvariants"), CLEAN),
    ("unknown-label", "tt", sample("goto tt; t: skip;"), sample("goto t; t: skip;")),
    ("undeclared-label", '"stp"', sample('send(jobs, "stp");'), sample('send(jobs, "stop");')),
    (
        "undeclared-label",
        '"Go"',
        sample('send(jobs, [label |-> "Go"]);'),
        sample('send(jobs, [label |-> "go"]);'),
    ),
    ("missing-label", "x := 2", sample("x := 1; x := 2;"), sample("x := 1; s_2: x := 2;")),
    (
        "missing-label",
        "x := 2",
        sample("if (y) { x := 1 }; x := 2;"),
        sample("if (y) { x := 1 }; s_2: x := 2;"),
    ),
    ("missing-label", "skip", sample("if (x) { goto s }; skip;"), sample("if (x) { goto s }; s_2: skip;")),
    (
        "missing-label",
        "skip",
        sample("either { t: x := 1 } or { x := 2 }; skip;"),
        sample("either { t: x := 1 } or { x := 2 }; t_2: skip;"),
    ),
    (
        "missing-label",
        "while (x) {",
        sample("skip; while (x) {\nskip };"),
        sample("skip; s_2: while (x) {\nskip };"),
    ),
    ("missing-label", "receive(jobs, msg)", edited(CLEAN, "take: ", ""), edited(CLEAN, "take:", "b_proc_2:")),
    (
        "missing-label",
        "return",
        sample(macros="procedure f(n) { w: n := 1; return }"),
        sample(macros="procedure f(n) { w: n := 1; w_2: return }"),
    ),
    ("syntax", "return", sample("return;"), sample("goto Done;")),
    ("syntax", "INVARIENT", with_config("INVARIANT No", "INVARIENT No"), CLEAN),
    ("declaration-mismatch", "slots = 3", edited(CLEAN, "slots = 2", "slots = 3"), CLEAN),
    (
        "declaration-mismatch",
        'page \\in {"FREE"}',
        edited(CLEAN, 'page = "FREE";', 'page \\in {"FREE"};'),
        CLEAN,
    ),
    ("declaration-mismatch", "Other", edited(CLEAN, "MODULE Protocol", "MODULE Other"), CLEAN),
    ("declaration-mismatch", '"z"', with_config('"a"', '"z"'), CLEAN),
    ("altered-macro", "acquire_lock", edited(CLEAN, '  await lock = "FREE";\n', ""), CLEAN),
    ("altered-macro", "receive", edited(CLEAN, "Len(ch) > 0", "Len(ch) >= 0"), CLEAN),
]

OTHERS = [
    ("unknown-resource", "slots", sample("release_lock(slots);")),
    ("unknown-name", "Later", defining("Early == Later\nLater == 1")),
    ("unknown-name", "AllDone", sample("await AllDone;")),
    ("unknown-name", "Loop", defining("Loop == Loop")),
    ("unknown-name", "G", sample("x := LET G(n) == G(n) IN 1;")),
    ("unknown-name", "n", sample("x := n;", macros=PROCEDURE)),
    ("unknown-name", "m", sample("m();", macros="macro m() { m() }")),
    ("wrong-arguments", "send(jobs)", sample("send(jobs);")),
    ("wrong-arguments", "Len", sample("x := Len(1, 2);")),
    ("wrong-arguments", "Len", sample("x := Len;")),
    ("wrong-arguments", "work", sample("call work();", macros=PROCEDURE)),
    ("wrong-arguments", "A", sample("A := 1;")),
    ("wrong-arguments", '"go"', edited(CLEAN, "receive(jobs, msg)", 'receive(jobs, "go")')),
    ("duplicate-name", "s", sample("skip; s: skip;")),
    ("duplicate-name", "Done", sample("skip; Done: skip;")),
    ("duplicate-name", "x", sample("with (x \\in {1}) { skip };")),
    ("duplicate-name", "k", sample("x := [k |-> 1, k |-> 2];")),
    ("duplicate-name", "p", sample(variables="p = 0;")),
    ("duplicate-name", "self", sample(variables="self = 0;")),
    ("duplicate-name", "Next", defining("Next == 1")),
    ("duplicate-name", "s", sample(macros="procedure f() { s: return }")),
    ("duplicate-name", "{A, B}", edited(CLEAN, "b_proc \\in {B}", "b_proc \\in {A, B}")),
    ("missing-label", "x := 1 || x := 2", sample("x := 1 || x := 2;")),
    ("missing-label", "m()", sample("m();", macros="macro m() { x := 1; x := 2 }")),
    ("misplaced-label", "t", sample("with (v \\in {1}) { t: skip };")),
    ("misplaced-label", "t", sample(macros="macro m() { t: skip }")),
    ("undeclared-label", "[n |-> 1]", sample("send(jobs, [n |-> 1]);")),
    ("wrong-endpoint", "receive(jobs, msg)", sample("receive(jobs, msg);")),
    ("wrong-endpoint", "m(jobs)", sample("m(jobs);", macros="macro m(c) { receive(c, msg) }")),
    (
        "split-step",
        "acquire_counter(slots)",
        sample("if (x) { release_lock(page) }; acquire_counter(slots);"),
    ),
    ("unreachable-label", "t", sample("goto Done; t: skip;")),
    ("unreachable-label", "t", sample("while (TRUE) { skip }; t: skip;")),
    ("unused-resource", "slots", edited(CLEAN, "acquire_counter(slots)", "skip")),
    ("unused-channel", "jobs", edited(edited(CLEAN, 'send(jobs, "go");', ""), "receive(jobs, msg)", "skip")),
    ("unknown-agent", '"nobody"', edited(CLEAN, "b_proc \\in {B}", 'b_proc \\in {B, "nobody"}')),
    ("unknown-agent", "1..2", edited(CLEAN, "b_proc \\in {B}", "b_proc \\in 1..2")),
    (
        "missing-process",
        "--algorithm Protocol {",
        edited(CLEAN, '"agents": [', '"agents": [{"id": "c"},', "topology"),
    ),
    ("declaration-mismatch", "Rounds", edited(CLEAN, "CONSTANTS A", "CONSTANTS Rounds, A")),
    (
        "unfinished-body",
        "\\* TODO",
        edited(sample("skip; \\* TODO"), 'acquire_lock(page); send(jobs, "go");', "skip;"),
    ),
    ("ignored-setting", "Termination", sample(config="PROPERTY Termination")),
    ("ignored-setting", "FALSE", sample(config="CHECK_DEADLOCK FALSE")),
    ("unreadable", "", replace(CLEAN, spec=None)),
    ("unsafe-spec", "IOUtils", edited(CLEAN, "TLC", "TLC, (* , *)\n IOUtils")),
    ("unsafe-spec", "Json", defining("LOCAL INSTANCE Json")),
    ("unsafe-spec", "_TLCTrace", defining("E == LET T == INSTANCE \\* x\n _TLCTrace IN 1")),
    ("unsafe-spec", "Json", defining("E == \\o1INSTANCE Json")),
    ("unsafe-spec", "INSTANCE", sample("x := LET T == INSTANCE Naturals IN 1;")),
    ("unsafe-spec", "TLCSet", sample('await TLCSet("exit", TRUE);')),
    ("unsafe-spec", "TLCSet", defining('T == INSTANCE TLC\nE == T!TLCSet("pause", TRUE)')),
    ("unsafe-spec", "TLCGet", sample("x := TLCGet(1);")),
    ("unsafe-spec", "RandomElement", sample("x := RandomElement({1, 2});")),
    ("unsafe-spec", "PlusCal", defining("THEOREM PlusCal\noptions(spec) == 1")),
    ("unsafe-spec", "Interlock_", defining("Interlock_Next == TRUE")),
]


def names(cases):
    return [f"{code}: {shown}" for code, shown, *_ in cases]


@pytest.mark.parametrize(("code", "shown", "wrong", "right"), FIXABLE, ids=names(FIXABLE))
def test_a_fault_has_one_finding_whose_fix_mends_it(code, shown, wrong, right):
    assert found(wrong) == [(code, shown)]
    assert fixed(wrong) == right
    assert found(right) == []


@pytest.mark.parametrize(("code", "shown", "wrong"), OTHERS, ids=names(OTHERS))
def test_a_fault_has_one_finding_and_only_an_error_stops_the_check(code, shown, wrong):
    analysis = analyse(wrong)
    assert found(wrong) == [(code, shown)]
    assert (analysis.protocol is None) == (analysis.findings[0].severity is Severity.ERROR)


@pytest.mark.parametrize(
    ("body", "codes"),
    [
        ("goto Done;\nt: skip; \\* interlock: ignore[unreachable-label]", []),
        ("goto Done;\n  \\* why; interlock: ignore[split-step, unreachable-label]\nt: skip;", []),
        ("goto Done; \\* interlock: ignore[unreachable-label]\nt: skip;", ["unreachable-label"]),
        ("goto Done;\nt: skip; \\* interlock: ignore[split-step]", ["unreachable-label"]),
        ("goto nowhere; \\* interlock: ignore[unknown-label]", ["unknown-label"]),
    ],
)
def test_a_comment_silences_one_warning_and_no_error(body, codes):
    assert [code for code, _ in found(sample(body))] == codes


@pytest.mark.parametrize(("old", "new"), [("receive(jobs, msg)", "msg = 1"), ("AllDone ==", "AllDone == =")])
def test_a_syntax_error_leaves_the_other_processes_linted(old, new):
    files = edited(sample('x := nope; send(jobs, "odd");'), old, new)
    assert [code for code, _ in found(files)] == ["unknown-name", "undeclared-label", "syntax"]


def test_a_syntax_error_in_the_cfg_has_no_echo_in_the_protocol():
    files = edited(sample(config="CONSTANT Rounds = ?"), "CONSTANTS A", "CONSTANTS Rounds, A")
    assert found(files) == [("syntax", "?")]
