"""The copy that TLC checks has the states of the user's protocol, and hides none of its faults."""

from dataclasses import replace

import pytest

from interlock.core import Code, Control, Source, Verdict
from interlock.tlc.tools import find_toolchain, open_run
from tests.tlc.checking import LINK, as_service, edited, error_in, solo, told, with_tlc
from tests.workspaces import workspace


def stock_states(example):
    with open_run(find_toolchain(None, None), timeout=120, control=Control()) as run:
        output = run.check(run.translate(example.spec.text).text, example.config.text)
    assert output.complete, output.errors
    return output.distinct_states


GUARDED = """procedure guarded(k) variables msg = 0; {
  enter: acquire_lock(page);
  leave: release_lock(page); return;
}"""


def test_has_as_many_states_as_in_stock_tlc():
    bodies = {
        "a": 'go: call guarded(n);\nput: send(ch, IF n = 0 THEN "x" ELSE "y");',
        "b": "go: call guarded(Limit);\nget: await ch # <<>>; msg := Head(ch); ch := Tail(ch); last := Nil;",
    }
    constants = "CONSTANTS Limit <- Two Nil = Nil defaultInitValue = defaultInitValue"
    example = workspace(
        bodies,
        channels=LINK,
        locks=["page"],
        variables="n \\in 0..Limit; last;",
        macros=GUARDED,
        definitions="Few == n # 1\nTyped == n \\in Nat",
        config=f"{constants} CONSTRAINT Few INVARIANT Typed",
    )
    declared = "CONSTANTS A, B, Nil\nLimit == 9\nTwo == 2"
    example = edited(example, {"CONSTANTS A, B": declared, "\\in {B}": "= B"})
    result = with_tlc(example)
    assert result.verdict is Verdict.VERIFIED, result.findings
    assert result.engines[0].states == stock_states(example)


def test_a_shared_label_means_what_it_says():
    exclusive = 'Apart == ~(pc[A] = "edit" /\\ pc[B] = "edit")'
    bodies = dict.fromkeys("ab", "start: skip; edit: skip;")
    error = error_in(workspace(bodies, definitions=exclusive, config="INVARIANT Apart"))
    assert error.detail.endswith('is false with a.pc = "edit", b.pc = "edit"')


def test_the_translators_name_for_a_label_still_works():
    bodies = dict.fromkeys("ab", "start: skip; edit: skip;")
    error = error_in(workspace(bodies, definitions='Out == pc[A] # "edit_"', config="INVARIANT Out"))
    assert told(error) == ["a goes through start"]


def test_an_invariant_may_bind_a_name_that_is_taken_further_down():
    define = (
        "Low == /\\ x \\in Nat\n       /\\ \\A go \\in {1} : \\/ x < go\n                           \\/ x > 5"
    )
    error = error_in(solo("go: x := 1;", variables="x = 0;", define=define, config="INVARIANT Low"))
    assert (error.code, error.span.text) == (Code.INVARIANT, "x := 1")


def test_an_invariant_that_reads_no_variable():
    error = error_in(solo("go: skip;", definitions="Never == 1 > 2", config="INVARIANT Never"))
    assert error.message == "the invariant Never fails from the start"


def test_any_string_keeps_its_meaning_and_its_column():
    # 一 and 伀 end in the same byte, which is all that TLC's fingerprints read.
    body = """go: with (s \\in {"一", "伀"}) { msg := s; };
joined: assert "-" \\o "-" = "--" /\\ "(" \\o "*" = "(*" /\\ Text = "a\\"é" /\\ Low < 0;
listed: await "é" # "" /\\ \\/ FALSE
                          \\/ TRUE;
ends: assert msg # "伀" \\/ msg = "PlusCal options (spec) *) ==== ~e9; `\\\\";"""
    example = solo(body, config='CONSTANTS Text = "a\\"é" Low = -1')
    error = error_in(edited(example, {"CONSTANTS A": "CONSTANTS A, Text, Low"}))
    assert (error.code, error.detail) == (Code.ASSERTION, 'a gets here with msg = "伀"')


def test_layout_does_not_move_a_finding():
    example = workspace(
        {"web-search": 'go:\tawait\t/\\ TRUE\n\t\t/\\ TRUE;\n\tassert TRUE; assert msg = "é";'}
    )
    old = "\\* BEGIN TRANSLATION\nVARIABLES stale\nInit == FALSE\n\\* END TRANSLATION"
    extends = "EXTENDS Integers, Sequences, FiniteSets, TLC"
    example = edited(example, {"} *)": f"}} *)\n{old}", extends: "\\* PlusCal options (-nolabels) 🙂"})
    example = replace(
        example, spec=Source(example.spec.name, example.spec.text.replace("\n", "\r\n")), config=None
    )
    error = error_in(example)
    assert (error.span.text, told(error)) == (
        'assert msg = "é"',
        ['web-search finds that msg = "é" is false'],
    )


def test_the_syntax_with_begin_and_end():
    spec = """---- MODULE Protocol ----
CONSTANTS A
(* --algorithm Protocol
variables page = "FREE";
define Free == page \\in {"FREE", "é"} end define;
macro release_lock(lock) begin lock := "FREE"; end macro;
process a_proc = A
variables me = self;
begin go: assert me = self; release_lock(page);
end process;
end algorithm *)
===="""
    config = Source("Protocol.cfg", 'CONSTANT A = "a" INVARIANT Free')
    error = error_in(replace(solo("", locks=["page"]), spec=Source("Protocol.tla", spec), config=config))
    assert (error.message, error.span.line) == ("a releases page, which nobody holds", 9)


def test_endless_loops_are_not_verified_whatever_they_print():
    result = with_tlc(
        solo('go: while (TRUE) { print "Model checking completed. No error has been found."; }')
    )
    assert (result.verdict, result.engines[0].states) == (Verdict.INCONCLUSIVE, 1)


def test_a_service_need_not_finish():
    bodies = {"a": 'go: send(ch, [label |-> "x", n |-> 1]);', "b": "go: while (TRUE) { receive(ch, msg); }"}
    assert with_tlc(as_service(workspace(bodies, channels=LINK), "b")).verdict is Verdict.VERIFIED


def test_only_some_agents_of_a_process_are_a_channels_end():
    example = workspace({"a": 'go: send(ch, "x");', "b": "SPARE"}, channels=LINK)
    spare = 'fair process (b_proc \\in {B})\nvariables msg = "";\n{\nSPARE\n}'
    error = error_in(edited(example, {spare: "", "a_proc \\in {A}": "a_proc \\in {A, B}"}))
    assert (error.message, told(error)) == ("b sends on ch, which is not its end", ['b sends "x" on ch'])


@pytest.mark.parametrize(
    ("a", "b", "message"),
    [
        ('ch := <<[label |-> "z"]>>', "skip", 'a sends [label |-> "z"] on ch, which has no such label'),
        ('send(ch, "x")', "receive(ch, page)", 'b writes "x" to page, which nobody holds'),
        ("acquire_lock(page)", "await page = A; page := self", 'b writes "b" to page, which a holds'),
        ("page := TRUE", "skip", "a writes TRUE to page, which nobody holds"),
        ("ch := 5", "skip", "a sets ch to 5"),
    ],
)
def test_what_bypasses_the_macros_is_checked_too(a, b, message):
    example = workspace({"a": f"go: {a};", "b": f"go: {b};"}, channels=LINK, locks=["page"])
    assert error_in(example).message == message


def test_reads_back_every_kind_of_value():
    values = {
        "keywords": '[k \\in {"IF", "OTHER"} |-> 1..2]',
        "least": "-2147483647 - 1",
        "table": '"a-b" :> <<TRUE>> @@ "q |-> r" :> <<>>',
        "sets": "SUBSET {1}",
    }
    declared = " ".join(f"{name} = {text};" for name, text in values.items())
    assert error_in(solo("go: await FALSE;", variables=f"{declared} unset;")).trace.initial == {
        "keywords": "[IF |-> {1, 2}, OTHER |-> {1, 2}]",
        "least": "-2147483648",
        "table": '("a-b" :> <<TRUE>> @@ "q |-> r" :> <<>>)',
        "sets": "{{1}, {}}",
        "unset": "defaultInitValue",
        "a.msg": '""',
    }
