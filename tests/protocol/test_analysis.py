import random
import re
from dataclasses import replace

import pytest

from interlock.core import Code, FindingError, Source, apply_edits
from interlock.protocol import analyse, scaffold, starter
from tests.protocol.samples import edited, found, sample

TRANSLATION = '\\* BEGIN TRANSLATION (chksum(pcal) = "1")\nVARIABLES x, pc\nInit == ?\n\\* END TRANSLATION\n'
SCRAPS = re.split(" ", '  { } (* *) " ; , || := /\\ é \t \r \0 ==== or else process macro define goto <1>')
VALID = [
    sample("if (x) { skip; }; else { skip; }; t:+ either skip; or skip;"),
    sample('goto "Done";'),
    sample("x[1].k := @ + 1 || x[2] := y + 1 || y := 2;"),
    sample("if (y) { x := 1 } else { x := 2 };"),
    sample("while (x) { y := 1 }; y := 2;"),
    sample("skip; take: skip; x: skip;"),
    sample('x := "(* fair process ( ; else ==== TLCSet";'),
    sample("x := LET f[n \\in 0..2] == IF n = 0 THEN 0 ELSE f[n - 1] IN f[2];"),
    sample("x := SelectSeq(jobs, Any1);", define="Any1(m) == TRUE"),
    sample("x := F(2);", define="RECURSIVE F(_)\nF(n) == IF n = 0 THEN 0 ELSE F(n - 1)"),
    sample("outer(x);", macros="macro inner(v) { v := 1; goto Done }\nmacro outer(v) { inner(v) }"),
    sample("wait();", macros="macro wait() { while (x) { skip } }"),
    sample("run(); t: skip;", macros="macro run() { call f(1) }\nprocedure f(n) { w: x := n; return }"),
    sample("call f(); goto s;", macros="procedure f() { w: call f(); return }"),
    sample(variables="x, y \\in {1, 2},"),
    sample(definitions="ASSUME A # B\nLive == x = 1 ~> y = 1\nTHEOREM Spec => []TypeInvariant"),
    sample(definitions='Quiet == msg[B] = "" /\\ msg_[A] = ""\nPlusCalFan == Quiet'),
    edited(sample(), "} *)\n", f"}} *)\n{TRANSLATION}"),
    edited(
        sample(), "(* --algorithm", f"{TRANSLATION}(* PlusCal options (-wf) *)\n(**** hi\n--fair algorithm"
    ),
    edited(edited(sample(), "---- MODULE", 'say " (*\n---- MODULE'), "====", '====\n" (*'),
    edited(sample(), "fair process (a_proc \\in {A})", "fair+ process (a_proc = A)"),
    edited(sample(), "macro send(ch, msg) {\n  ch := Append(ch, msg);", "macro send(q,m){q:=Append(q,m)"),
    replace(sample(), config=None),
]


@pytest.mark.parametrize("files", VALID)
def test_valid_pluscal_has_no_finding(files):
    assert found(files) == []


@pytest.mark.parametrize("body", ['x := nope;\nsend(jobs, "stp");', "skip;\n  await x == 1;"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("\n", "\r"),
        (" ", "\t"),
        (";\n", "; \\* é😀\u2028\n"),
        ("s: ", 's: (*é😀*) print "é😀"; '),
    ],
)
def test_the_look_of_a_file_changes_no_finding(body, old, new):
    plain = sample(body)
    one, other = (
        [(f.code, f.span.line, f.span.text, f.message) for f in analyse(files).findings]
        for files in (plain, edited(plain, old, new))
    )
    assert one
    assert other == one


def test_steps_know_their_operations_successors_and_work():
    body = """skip; \\* domain: think  hard [tool: f()]
        t: either { release_lock(page) } or { goto s };
        u: skip; (* rest *)"""
    steps = analyse(sample(body)).protocol.role_of["a"].steps.values()
    assert [(s.label, [o.op for o in s.operations], sorted(s.next_labels), s.work) for s in steps] == [
        ("open", ["acquire_lock", "send"], ["s"], ""),
        ("s", [], ["t"], "think hard"),
        ("t", ["release_lock"], ["s", "u"], ""),
        ("u", [], ["Done"], "rest"),
    ]


def test_the_scaffolds_invariants_are_known_by_form_and_not_by_name():
    files = edited(sample(), "/\\ slots \\in Nat", "/\\ slots \\in Nat /\\ x < 2")
    for file in ("spec", "config"):
        files = edited(files, "NoOrphanLocks", "Renamed", file)
    invariants = analyse(files).protocol.properties.invariants
    assert [(each.name, each.formula.span.text) for each in invariants] == [("TypeInvariant", "x < 2")]


def test_a_type_is_checked_once_the_user_assigns_the_variable():
    invariants = analyse(sample("slots := -1;")).protocol.properties.invariants
    assert [each.formula.span.text for each in invariants] == ["slots \\in Nat"]


def test_the_bound_is_the_tightest_constraint_or_three_with_no_cfg():
    files = sample(definitions="Most == 2\nTight == Len(jobs) < Most /\\ x < 9", config="CONSTRAINT Tight")
    properties = analyse(files).protocol.properties
    assert (properties.bounds["jobs"].most, [each.span.text for each in properties.constraints]) == (
        1,
        ["x < 9"],
    )
    assert analyse(replace(files, config=None)).protocol.properties.bounds["jobs"].most == 3


@pytest.mark.parametrize("call", ["m{0}(v); m{0}(v)", "m{0}(<<v, v>>)", "m{0}({{{{{{{{v}}}}}}}})"])
def test_macros_that_explode_are_refused(call):
    macros = "".join(f"macro m{n + 1}(v) {{ {call.format(n)} }}\n" for n in range(40))
    assert found(sample("m40(1);", macros="macro m0(v) { print v }\n" + macros)) == [
        (Code.TOO_LARGE, "m40(1)")
    ]


@pytest.mark.parametrize(("first", "is_valid"), [("{A}", True), ("S60", False)])
def test_definitions_that_explode_or_form_a_circle_are_read_in_time(first, is_valid):
    sets = f"S0 == {first}\n" + "".join(f"S{n + 1} == S{n} \\cup S{n}\n" for n in range(60))
    files = edited(edited(sample(), "(* --algorithm", f"{sets}(* --algorithm"), "\\in {A})", "\\in S60)")
    assert (analyse(files).protocol is not None) == is_valid


def test_a_flood_of_errors_is_cut_short():
    assert len(found(sample("".join(f"goto lost{n};\nl{n}: " for n in range(2000)) + "skip;"))) == 100


@pytest.mark.parametrize("seed", range(4))
def test_damaged_files_give_findings_inside_their_text_and_fixes_that_apply(seed):
    chance, clean = random.Random(seed), starter()
    for _ in range(25):
        file = chance.choice(["spec", "spec", "spec", "config"])
        source = getattr(clean, file)
        text = source.text
        for _ in range(chance.randint(1, 3)):
            start = chance.randrange(len(text) + 1)
            text = (
                text[:start] + chance.choice(SCRAPS) + text[start + chance.choice([0, 1, 1, 5, 40, 9999]) :]
            )
        files = replace(clean, **{file: Source(source.name, text)})
        analysis = analyse(files)
        assert analysis.protocol or analysis.findings
        for finding in analysis.findings:
            span = finding.span
            assert 0 <= span.start <= span.end <= len(span.source.text)
            for fix in finding.fixes:
                targets = {edit.span.source for edit in fix.edits}
                assert any(apply_edits(target, fix.edits) != target for target in targets)
        try:
            updated = scaffold(files)
        except FindingError:
            assert analysis.protocol is None
        else:
            assert scaffold(updated) == updated
