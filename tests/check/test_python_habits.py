"""What someone who knows Python, and no TLA+, writes; and what they are told to write instead."""

from dataclasses import replace

import pytest

from interlock.check import Engine, Options, check
from interlock.core import Code, Source, Verdict, apply_edits
from tests.workspaces import workspace

CHANNELS = {"jobs": ("boss", "clerk", ["task"]), "replies": ("clerk", "boss", ["done", "failed"])}
CLERK = 'c: receive(jobs, msg); either { send(replies, "done"); } or { send(replies, "failed"); };'


def team(statements, **parts):
    boss = f'ask: send(jobs, "task");\nwait: receive(replies, msg);\nnext: skip;\n{statements}\nlast: skip;'
    own = 'msg = "", n = 0, xs = <<1>>, ok = FALSE'
    return workspace({"boss": boss, "clerk": CLERK}, channels=CHANNELS, locals=own, **parts)


def edited(space, file, old, new):
    source = getattr(space, file)
    assert old in source.text
    return replace(space, **{file: Source(source.name, source.text.replace(old, new, 1))})


def checked(space):
    return check(space, Options(engine=Engine.EXPLORER))


def told(space):
    first = checked(space).findings[0]
    return first.span.text, f"{first.message}: {first.detail}"


def fixed(space, fix):
    file = {"ir.json": "topology", "Protocol.tla": "spec", "Protocol.cfg": "config"}[
        fix.edits[0].span.source.name
    ]
    return replace(space, **{file: apply_edits(getattr(space, file), fix.edits)})


@pytest.mark.parametrize(
    ("written", "underlined", "advice"),
    [
        ('if msg == "done":\n  skip;', "if", "if (x = 1) { ... }"),
        ("if (ok):\n  skip;", "if", "body in braces"),
        ("if (ok) then skip;", "if", "body in braces"),
        ("if (ok) { skip; } else:\n  skip;", "else", "no colon"),
        ("while True:\n  skip;", "while", "again: while (tries < 3) {"),
        ("for i in range(3):\n  skip;", "for", "count with a variable"),
        ("for (i \\in 1..3) { skip; };", "for", "count with a variable"),
        ("w: while (ok) { break; };", "break", "label after the loop"),
        ("w: while (ok) { continue; };", "continue", "label of the while"),
        ("return msg;", "return", "send the result"),
        ('raise Error("no");', "raise", "either { ... } or { ... }"),
        ("try { skip; } except { skip; };", "try", "either { ... } or { ... }"),
        ("match msg:\n  skip;", "match", "else if"),
        ("with page:\n  skip;", "with", "acquire_lock"),
        ("async def work():\n  skip;", "async def", "macro name(x)"),
        ("import os", "import", "calls no Python"),
        ("either { skip; } else { skip; };", "either", "joined by or"),
        ("await msg is None;", "is", "compare with = or #"),
        ('await msg in ["done", "failed"];', "in", '\\in {"a", "b"}'),
        ("await 0 < n < 3;", "0 < n < 3", "0 < n /\\ n < 3"),
        ("n := 1 if ok else 2;", "if", "IF condition THEN"),
        ("n := random.choice(xs);", "random.choice", "with (x \\in 1..3)"),
        ("n := max(n, 1);", "max", "IF a > b"),
        ("n++;", "++", "n := n + 1"),
        ("n, ok := 1, TRUE;", "n, ok", "a := 1; b := 2;"),
        ("xs := [1, 2];", "[", "<<1, 2>>"),
        ("xs := xs[1:];", "[1:]", "Tail(items)"),
        ("xs := list();", "list()", "<<>>"),
        ("xs.append(1);", ".append", "Append(items, x)"),
        ('jobs.put("task");', ".put", 'send(channel, "label")'),
        ('msg := {"label": "done"};', "{", '[label |-> "draft"'),
        ('msg := f"{n}";', "f", "use a record"),
        ("msg := None;", "None", 'such as "" or 0'),
        ('assert ok, "why";', ', "why"', "takes no message"),
        ('"""Waits."""', '"""', "\\*"),
        ('# a 5" disk', "#", "\\*"),
        ("variables k = 0;", "k", "first line of a process"),
        ("my step: skip;", "step", "one word"),
        ("call: skip;", "call", "cannot be a label"),
        ("print: skip;", "print", "cannot be a label"),
        ("end: skip;", "end", "choose another name"),
        ("n := 0.5;", "0.5", "whole numbers"),
        ("skip; )", ")", "each ended by a semicolon"),
        ("summarise();", "summarise", "skip; \\* domain: summarise"),
        ("sleep(1);", "sleep", "await condition"),
        ("receive(replies);", "receive(replies)", "into the variable msg"),
        ('receive(replies, "done");', '"done"', "test its value afterwards"),
        ('send(clerk, "task");', "clerk", "such as jobs or replies"),
        ('send(jobs, label="task");', "label", "arguments have no names"),
        ("await msg;", "msg", 'msg # ""'),
        ("await n;", "n", "n > 0"),
        ("await n \\in xs;", "xs", "\\E i \\in DOMAIN"),
        ('msg := msg + "!";', 'msg + "!"', "joined with \\o"),
        ("xs := xs + xs;", "xs + xs", "Append(items, x)"),
        ("n := xs[-1];", "xs[-1]", "begins at 1"),
        ('w: while (msg != "ok" and n < 3) { skip; };', "!=", "inequality is written #"),
        ('if (msg == "done" or not ok) { skip; };', "==", "comparison is written ="),
        ("await not (n = 3);", "not", "not is written ~"),
        ('await n < 3 && msg # "";', 'n < 3 && msg # ""', "write /\\ for &&"),
        ("await n < MaxN;", "MaxN", "MaxN == 3 above the line"),
        ("n := Len({1});", "Len({1})", "Cardinality"),
        ("await msg = 1;", "msg = 1", "start each variable"),
    ],
)
def test_a_statement_is_answered_with_what_to_write(written, underlined, advice):
    place, words = told(team(written))
    assert place == underlined
    assert advice in words


@pytest.mark.parametrize(
    ("file", "old", "new", "advice"),
    [
        ("spec", "n = 0", "n: int = 0", "has no type"),
        ("spec", 'variables msg = ""', 'msg = ""', "variables n = 0;"),
        ("spec", "ChannelBound ==", 'Safe = jobs # "x"\nChannelBound ==', "written with =="),
        ("spec", "ChannelBound ==", "# bound\nChannelBound ==", "a comment begins with \\*"),
        ("config", "CONSTRAINT", "INVARIANT Safe\nCONSTRAINT", "as in Safe =="),
        ("config", "INVARIANT ChannelsDrained", "invariant ChannelsDrained", "did you mean INVARIANT"),
        ("config", "CONSTRAINT", "INVARIANT n[Boss] < 2\nCONSTRAINT", "give only its name here"),
        ("config", "SPECIFICATION", "  Most = 3\nSPECIFICATION", "add it to CONSTANTS there"),
        ("topology", '"resources": []', '"resources": ()', "between [ and ]"),
        ("topology", '"resources":', '"resources" =', '"key": value'),
        ("topology", "{", "team = {", "begins with {"),
        ("topology", '"resources": []', '"resources": [{"id": "a", "type": "Mutex"}]', "did you mean Lock"),
    ],
)
def test_so_is_a_slip_outside_the_steps(file, old, new, advice):
    assert advice in told(edited(team(""), file, old, new))[1]


@pytest.mark.parametrize(
    ("written", "title"),
    [
        ("pass", "Change to skip;"),
        ("n += 1;", "Change to n := n + 1"),
        ("n -= 1 + 2; t: assert n = -3;", "Change to n := n - (1 + 2)"),
        ("skip; #note", "Change to \\*"),
        ("if (msg = done) { skip; };", 'Change to "done"'),
        ('if (msg = "faild") { skip; };', 'Change to "failed"'),
        ("count := count + 1;", "Declare count = 0 in boss_proc"),
        ("happy := TRUE;", "Declare happy = FALSE in boss_proc"),
    ],
)
def test_the_first_fix_leaves_nothing_to_say(written, title):
    space = team(written)
    fix = checked(space).findings[0].fixes[0]
    result = checked(fixed(space, fix))
    assert (fix.title, result.verdict, result.findings) == (title, Verdict.VERIFIED, ())


def test_a_variable_that_is_only_received_into_can_be_declared():
    space = edited(team(""), "spec", "receive(replies, msg)", "receive(replies, answer)")
    assert checked(fixed(space, checked(space).findings[0].fixes[0])).verdict is Verdict.VERIFIED


@pytest.mark.parametrize(
    "written",
    [
        'if (msg = "") { skip; };',
        'if (msg = "task") { skip; };',
        'msg := "seen"; again: if (msg = "seen") { skip; };',
    ],
)
def test_a_comparison_that_may_hold_somewhere_is_left_alone(written):
    assert checked(team(written)).findings == ()


def test_a_rule_that_the_cfg_does_not_name_is_pointed_out_and_then_checked():
    space = team("", definitions="NothingWaits == Len(jobs) = 0")
    [warning] = checked(space).findings
    assert (warning.code, warning.span.text) == (Code.UNCHECKED_RULE, "NothingWaits")
    assert [each.code for each in checked(fixed(space, warning.fixes[0])).findings] == [Code.INVARIANT]


@pytest.mark.parametrize(
    ("definitions", "config"),
    [
        ("Most == 3", ""),
        ("IsShort(queue) == Len(queue) < 2", ""),
        ("Short == Len(jobs) < 2\nRule == Short /\\ TRUE", "INVARIANT Rule"),
        ("Short == Len(jobs) < 2", "CONSTRAINT Short"),
        ("Ends == TRUE /\\ <>AllDone", ""),
    ],
)
def test_other_definitions_are_left_alone(definitions, config):
    assert checked(team("", definitions=definitions, config=config)).findings == ()


def test_a_limit_that_is_named_below_the_algorithm_is_to_be_moved_up():
    assert "above the line (* --algorithm" in told(team("await n < Most;", definitions="Most == 3"))[1]


def test_a_variable_with_no_first_value_is_to_be_given_one():
    assert "give it a first value" in told(edited(team("n := n + 1;"), "spec", "n = 0", "n"))[1]


def test_an_agent_that_left_the_topology_is_not_taken_for_another():
    space = edited(team(""), "spec", "CONSTANTS Boss", "CONSTANTS Clerks, Boss")
    space = edited(space, "config", "SPECIFICATION", '  Clerks = "clerks"\nSPECIFICATION')
    space = edited(space, "spec", "} *)", "fair process (old \\in {Clerks}) { o: skip; }\n} *)")
    assert checked(space).findings[0].message == "ir.json has no agent Clerks"


def test_a_count_that_grows_for_ever_is_named_when_the_search_gives_up():
    space = team("again: while (~ok) { n := n + 1; either { ok := TRUE; } or { skip; }; };")
    [note] = check(space, Options(Engine.EXPLORER, megabytes=2)).findings
    assert (note.code, note.span.text) == (Code.INCOMPLETE, "n")
    assert note.detail.startswith("boss.n has had")
