"""Slips in a rule of the user's own, most of which would leave it true for nothing."""

from dataclasses import replace

import pytest

from interlock.check import Engine, Options, check
from interlock.core import Code, Source, Verdict, apply_edits
from interlock.protocol import analyse
from tests.workspaces import workspace

BOSS = 'ask: acquire_lock(page); n := 1; give: release_lock(page); send(jobs, "task");'
CLERK = 'take: receive(jobs, msg); note: seen := {msg}; mood := "busy";'


def ruled(rule, boss=BOSS, **parts):
    space = workspace(
        {"boss": boss, "clerk": CLERK},
        channels={"jobs": ("boss", "clerk", ["task"])},
        locks=["page"],
        variables='mood = "idle"; seen = {};',
        definitions=f"Helper == {rule}\nRule == FALSE \\/ Helper",
        config="INVARIANT Rule",
        **parts,
    )
    text = space.spec.text.replace('variables msg = "";', 'variables msg = "", n = 0;', 1)
    return replace(space, spec=Source(space.spec.name, text))


@pytest.mark.parametrize(
    ("rule", "code", "meant"),
    [
        ('pc[Boss] # "giv"', Code.IMPOSSIBLE_VALUE, '"give"'),
        ('\\A p \\in {Boss, Clerk}: pc[p] \\notin {"noet"}', Code.IMPOSSIBLE_VALUE, '"note"'),
        ('pc[Clerk] # "done"', Code.IMPOSSIBLE_VALUE, '"Done"'),
        ('page # "Boss"', Code.IMPOSSIBLE_VALUE, '"boss"'),
        ('"bussy" # mood', Code.IMPOSSIBLE_VALUE, '"busy"'),
        ('"tasks" \\notin seen', Code.IMPOSSIBLE_VALUE, '"task"'),
        ('msg[Clerk] # "Task"', Code.IMPOSSIBLE_VALUE, '"task"'),
        ("n < 1", Code.UNKNOWN_NAME, "n[Boss]"),
        ("n = 0", Code.UNKNOWN_NAME, "n[Boss]"),
        ("Boss.n < 1", Code.UNKNOWN_NAME, "n[Boss]"),
    ],
)
def test_the_fix_gives_the_rule_that_was_meant_which_these_agents_break(rule, code, meant):
    space = ruled(rule)
    [finding] = analyse(space).findings
    assert (finding.code, finding.fixes[0].title) == (code, f"Change to {meant}")
    mended = replace(space, spec=apply_edits(space.spec, finding.fixes[0].edits))
    assert analyse(mended).findings == ()
    if "msg" not in rule:  # Only TLC reads a name that two processes have.
        assert check(mended, Options(Engine.EXPLORER)).verdict is Verdict.VIOLATED


def test_a_label_of_another_agent_is_not_this_ones():
    [finding] = analyse(ruled('pc[Boss] # "take"')).findings
    assert finding.message.startswith('pc[Boss] is never "take"')
    assert finding.detail == 'pc holds a label, such as "ask", "give" or "Done"'


def test_a_variable_whose_name_another_process_shares_must_be_renamed():
    [finding] = analyse(ruled('msg[Boss] = ""')).findings
    assert finding.detail == "give the msg of boss_proc a name that no other process uses"


@pytest.mark.parametrize(
    ("rule", "boss"),
    [
        ('page \\in {"FREE", "boss", Clerk}', BOSS),
        ('mood # "idle!"', f'{BOSS} mood := mood \\o "!";'),
        ('mood # "1"', f"{BOSS} mood := ToString(n);"),
        ('pc[Boss] # "take_"', f"{BOSS} take: skip;"),
        ('\\A word \\in seen: word # "other"', BOSS),
        ("n[Boss] + 1 < 3", BOSS),
    ],
)
def test_what_may_occur_is_left_alone(rule, boss):
    assert Code.IMPOSSIBLE_VALUE not in [each.code for each in analyse(ruled(rule, boss)).findings]
    assert analyse(ruled(rule, boss)).protocol


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_rule_after_the_last_line_is_pointed_out(newline):
    space = ruled("TRUE")
    text = f'{space.spec.text}\\* Notes == kept\n=====\nCalm == mood = "idle"\n'.replace("\n", newline)
    [finding] = analyse(replace(space, spec=Source(space.spec.name, text))).findings
    assert (finding.code, finding.span.text) == (Code.UNCHECKED_RULE, "Calm")
