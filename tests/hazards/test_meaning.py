"""What is a hazard, and what only comes close."""

import pytest

from interlock.core import Code, Control
from interlock.explorer.survey import survey
from interlock.protocol import analyse
from interlock.semantics import Machine
from interlock.semantics.values import show
from tests.explorer.oracles import explored
from tests.hazards.teams import DOC, MAIL, NOTE, PLAN, SHIP, codes, link, pay, team

BUMP = "read(doc, x) | commit(doc, x + 1)"
COPY = "read(doc, x) | commit(note, x)"
LOCKED = "acquire_lock(l); read(doc, x) | commit(doc, x + 1); release_lock(l)"
VALIDATED = "read(doc, x) | validate(ok); if (ok) { commit(doc, x + 1) } else { goto %s1 }"
MAILS = 'call_tool(mail, "k", r)'
BOTH = "read(doc, x); read(note, y)"


def cases(table):
    return pytest.mark.parametrize(("agents", "fires"), table.values(), ids=list(table))


@cases(
    {
        "a lost update": ((BUMP, BUMP), True),
        "a commit to another store": ((COPY, "commit(doc, 1)"), True),
        "an effect with no commit": ((f"read(doc, x) | {MAILS}", "commit(doc, 1)"), True),
        "changed and restored": (
            ("read(doc, x); send(ab, \"go\") | receive(ba, msg) | commit(note, x)",
             "receive(ab, msg) | commit(doc, 1) | commit(doc, 0); send(ba, \"go\")"),
            True,
        ),
        "the second of two reads": ((f"{BOTH} | commit(doc, x + y)", "commit(note, 1)"), True),
        "the second commit of a transfer": (
            (f"{BOTH} | validate(ok); if (ok) {{ commit(doc, 1); m: commit(note, 1) }}", "commit(note, 2)"),
            True,
        ),
        "a validation in a step of its own": (
            ("read(doc, x) | validate(ok) | if (ok) { commit(doc, x + 1) }", "commit(doc, 5)"),
            True,
        ),
        "the same value again": ((BUMP.replace("x + 1", "x"), "commit(doc, 0)"), False),
        "its own write": (("read(doc, x) | commit(doc, 1) | commit(note, x)", "read(doc, x)"), False),
        "a blind overwrite": (("commit(doc, 1)", "commit(doc, 2)"), False),
        "a store that it did not read": ((BUMP, "commit(note, 1)"), False),
        "a read that it forgot": (("read(doc, x) | forget() | commit(note, 1)", "commit(doc, 1)"), False),
        "a lookup": (('read(doc, x) | call_tool(find, "k", r)', "commit(doc, 1)"), False),
        "a lock": ((LOCKED, LOCKED), False),
        "a validation": ((VALIDATED % "a", VALIDATED % "b"), False),
    }
)  # fmt: skip
def test_stale_generation(agents, fires):
    tools = [MAIL, {"id": "find", "effect": "none"}]
    files = team(*agents, stores=[DOC, NOTE], tools=tools, locks=["l"], channels=link("ab", "ba"))
    assert codes(files) == [Code.STALE_GENERATION] * fires


RETRACTS = "commit(plan, 1) | retract(plan)"
DECIDES = "commit(plan, 1) | either { confirm(plan) } or { retract(plan) }"
HELD = f"await_final(ok); if (ok) {{ {MAILS} }}"
TELLS, HEARS = 'read(plan, x) | send(bc, "go")', "receive(bc, msg)"
AFTER_A = 'await pc[A] = "Done"'


@cases(
    {
        "directly": ((RETRACTS, f"read(plan, x) | {MAILS}"), True),
        "the effect comes first": (
            ('commit(plan, 1) | await mail.ran # {} | retract(plan)', f"read(plan, x) | {MAILS}"),
            True,
        ),
        "the retraction comes first": ((RETRACTS, f"read(plan, x) | {AFTER_A}; {MAILS}"), True),
        "through a store": (
            (RETRACTS, "read(plan, x) | commit(doc, x)", f'await pc[B] = "Done"; read(doc, x) | {MAILS}'),
            True,
        ),
        "through a message": ((RETRACTS, TELLS, f"{HEARS} | {MAILS}"), True),
        "through a message that is retracted on its way": (
            ('commit(plan, 1) | await Len(bc) > 0 | retract(plan)', TELLS, f"{AFTER_A}; {HEARS} | {MAILS}"),
            True,
        ),
        "a pending effect": ((RETRACTS, 'read(plan, x) | issue(mail, "k")'), True),
        "an ignored answer": ((DECIDES, f"read(plan, x) | await_final(ok) | {MAILS}"), True),
        "a retraction that nobody read": ((RETRACTS, f"{AFTER_A}; read(plan, x) | {MAILS}"), False),
        "a retraction with no effect": ((RETRACTS, "read(plan, x) | commit(doc, x)"), False),
        "a confirmed write": (("commit(plan, 1) | confirm(plan)", TELLS, f"{HEARS} | {MAILS}"), False),
        "a message sent before the read": (
            (RETRACTS, 'send(bc, "go") | read(plan, x)', f"{HEARS} | {MAILS}"),
            False,
        ),
        "a read that is made again": ((RETRACTS, f"read(plan, x) | {AFTER_A}; read(plan, x) | {MAILS}"), False),
        "a message that it forgot": ((RETRACTS, TELLS, f"{HEARS} | forget() | {MAILS}"), False),
        "a later write by the same agent": (
            (f"commit(plan, 2) | await mail.ran # {{}} | confirm(plan) | {RETRACTS}", f"read(plan, x) | {MAILS}"),
            False,
        ),
        "a held effect": ((DECIDES, TELLS, f"{HEARS} | {HELD}"), False),
    }
)  # fmt: skip
def test_causal_cascade(agents, fires):
    channels = link("bc") if len(agents) > 2 else {}
    files = team(
        *agents, stores=[PLAN, DOC], tools=[MAIL], channels=channels, must_exclude=["causal-cascade"]
    )
    assert codes(files) == [Code.CAUSAL_CASCADE] * fires


@pytest.mark.parametrize(
    ("first", "second", "value"),
    [
        ("confirm", "confirm", 2),
        ("confirm", "retract", 1),
        ("retract", "confirm", 2),
        ("retract", "retract", 0),
    ],
)
def test_a_store_falls_back_to_the_latest_write_that_stands(first, second, value):
    a, b = (
        f"commit(plan, 1) | await turn; {first}(plan)",
        "await plan.value = 1; commit(plan, 2); turn := TRUE",
    )
    rule = {"definitions": f"Rule == AllDone => plan.value = {value}", "config": "INVARIANT Rule"}
    assert codes(team(a, f"{b} | {second}(plan)", stores=[PLAN], variables="turn = FALSE;", **rule)) == []


@cases(
    {
        "two issues": (('issue(mail, 1); issue(ship, 1)',), True),
        "two keys of one tool": (("issue(mail, 1) | issue(mail, 2) | await_effects()",), True),
        "a call past an issue": (("issue(mail, 1) | call_tool(ship, 1, r)",), True),
        "a wait between": (("issue(mail, 1) | await_effects() | issue(ship, 1)",), False),
        "an issue after a call": (("call_tool(mail, 1, r) | issue(ship, 1)",), False),
        "two agents": (("issue(mail, 1)", "issue(ship, 1)"), False),
        "lookups": (("issue(find, 1) | issue(mail, 1) | issue(find, 2)",), False),
    }
)  # fmt: skip
def test_effect_reordering(agents, fires):
    files = team(*agents, tools=[MAIL, SHIP, {"id": "find", "effect": "none"}])
    assert codes(files) == [Code.EFFECT_REORDERING] * fires


CHOOSES = f"choose_tool(mail) | {MAILS}"


@cases(
    {
        "removed": ((CHOOSES, "remove_tool(mail)"), True),
        "changed": ((CHOOSES, "change_tool(mail)"), True),
        "issued": (("choose_tool(mail) | issue(mail, 1)", "remove_tool(mail)"), True),
        "known from the start": ((MAILS, "change_tool(mail)"), True),
        "a pin that it gave up": ((f"pin_tool(mail) | {CHOOSES}", "change_tool(mail)"), True),
        "another tool": ((CHOOSES, "remove_tool(ship)"), False),
        "its own change": ((f"choose_tool(mail) | change_tool(mail) | {MAILS}",), False),
        "gone before it was chosen": (
            ("remove_tool(mail)", f'{AFTER_A}; {CHOOSES}; assert r = "gone" /\\ mail.ran = {{}}'),
            False,
        ),
        "gone before it was pinned": (
            ("remove_tool(mail)", f'{AFTER_A}; pin_tool(mail) | {MAILS}; assert r = "gone"'),
            False,
        ),
        "pinned": ((f"pin_tool(mail) | {MAILS}", "change_tool(mail) | remove_tool(mail)"), False),
        "checked": ((f"choose_tool(mail) | check_tool(mail, ok); if (ok) {{ {MAILS} }}", "remove_tool(mail)"), False),
    }
)  # fmt: skip
def test_phantom_tool(agents, fires):
    assert codes(team(*agents, tools=[MAIL, SHIP])) == [Code.PHANTOM_TOOL] * fires


RETRIES = 'call_tool(pay, 1, r) | if (r = "timeout") { goto a1 }'
ONCE = {"definitions": "Once == pay.ran_twice = {}", "config": "INVARIANT Once"}


@pytest.mark.parametrize(
    ("agents", "effect", "found"),
    [
        ((RETRIES,), "at-most-once", [Code.DUPLICATE_EFFECT]),
        (("call_tool(pay, 1, r)", "issue(pay, 1)"), "at-most-once", [Code.DUPLICATE_EFFECT]),
        (("call_tool(pay, 1, r) | call_tool(pay, 2, r)",), "at-most-once", []),
        ((RETRIES.replace('t")', 't" /\\ 1 \\notin pay.ran)'),), "at-most-once", []),
        ((RETRIES,), "idempotent", []),
        ((RETRIES,), "repeatable", [Code.INVARIANT]),
    ],
)
def test_running_an_effect_again(agents, effect, found):
    assert codes(team(*agents, tools=[pay(effect)], must_exclude=[], **ONCE)) == found


@pytest.mark.parametrize("claim", ["pay.ran = {}", "pay.ran = {1}"])
def test_a_timeout_may_or_may_not_have_taken_effect(claim):
    files = team(f'call_tool(pay, 1, r); assert r = "timeout" => {claim}', tools=[pay("at-most-once")])
    assert codes(files) == [Code.ASSERTION]


@pytest.mark.parametrize(
    ("code", "agents"),
    [
        (Code.STALE_GENERATION, (BUMP, BUMP)),
        (Code.CAUSAL_CASCADE, (RETRACTS, f"await plan.value = 1 \\/ {AFTER_A[6:]}; read(plan, x) | {MAILS}")),
        (Code.EFFECT_REORDERING, ("issue(mail, 1); issue(ship, 1)",)),
        (Code.PHANTOM_TOOL, (CHOOSES, "remove_tool(mail)")),
    ],
)
def test_a_workspace_chooses_what_it_must_exclude(code, agents):
    others = {"stale-generation", "causal-cascade", "effect-reordering", "phantom-tool"} - {code}
    parts = {"stores": [DOC, PLAN], "tools": [MAIL, SHIP]}
    assert codes(team(*agents, must_exclude=[code], **parts)) == [code]
    assert codes(team(*agents, must_exclude=sorted(others), **parts)) == []


def again(agent):
    return f"either {{ goto {agent}1 }} or {{ skip }}"


@pytest.mark.parametrize(
    ("agents", "parts"),
    [
        (
            (
                f"{DECIDES} | {again('a')}",
                f"read(plan, x) | commit(doc, x) | {HELD} | forget() | {again('b')}",
            ),
            {"stores": [PLAN, DOC], "tools": [MAIL], "must_exclude": ["causal-cascade"]},
        ),
        (
            (
                f"pin_tool(pay) | issue(pay, 1) | await_effects() | {again('a')}",
                f"change_tool(pay) | {again('b')}",
            ),
            {"tools": [pay("repeatable")]},
        ),
    ],
)
def test_loops_have_finitely_many_states(agents, parts):
    assert codes(team(*agents, **parts)) == []


ASKS = 'receive_or_timeout(ba, msg, ok) | send(ab, "go")'
TAKES = "acquire_lock(%s) | try_lock(%s, ok) | release_lock(%s); if (ok) { release_lock(%s) }"
DRAINS = " | if (~ok) { receive(ba, msg) }"


@pytest.mark.parametrize(
    ("agents", "found"),
    [
        (("receive_or_timeout(ba, msg, ok) | if (~ok) { goto a1 }", "skip"), [Code.CANNOT_FINISH]),
        (("receive_or_timeout(ba, msg, ok)", 'send(ba, "go")'), [Code.UNDRAINED_CHANNEL]),
        (("receive_or_timeout(ba, msg, ok) | if (~ok) { goto a1 }", 'skip | send(ba, "go")'), []),
        (("receive_or_timeout(ba, msg, ok)", "skip"), [Code.MASKED_DEADLOCK]),
        ((ASKS + DRAINS, 'receive(ab, msg) | send(ba, "go")'), [Code.MASKED_DEADLOCK]),
        ((TAKES % tuple("lmlm"), TAKES % tuple("mlml")), [Code.MASKED_DEADLOCK]),
        ((TAKES % tuple("lmlm"), "acquire_lock(m) | release_lock(m)"), []),
        (("try_lock(l, ok) | release_lock(l)",) * 2, [Code.FOREIGN_RELEASE]),
        # Alone, the first agent would have no rival, and would give up before the second has finished.
        (("receive_or_timeout(ba, msg, ok)", "skip | skip | skip"), [Code.MASKED_DEADLOCK]),
    ],
)
@pytest.mark.parametrize("reduce", [True, False])
def test_giving_up_hides_no_deadlock(agents, found, reduce):
    result = explored(team(*agents, channels=link("ab", "ba"), locks="lm"), reduce)
    assert [f.code for f in result.findings if not f.code.startswith("unused")] == found


def test_a_survey_names_who_has_to_give_up():
    files = team(ASKS + DRAINS, 'receive(ab, msg) | send(ba, "go")', channels=link("ab", "ba"))
    assert survey(Machine(analyse(files).protocol), timeout=20, control=Control()).standstills == {"a"}


def test_a_deliberate_timeout_can_be_silenced():
    step = "receive_or_timeout(ba, msg, ok) \\* interlock: ignore[masked-deadlock]\n"
    assert explored(team(step, "skip", channels=link("ba"))).findings == ()


def test_a_call_can_be_made_to_time_out():
    machine = Machine(analyse(team(f"{MAILS}; call_tool(ship, 1, msg)", tools=[MAIL, SHIP])).protocol)
    [start], mail = machine.initial_states(), machine.protocol.topology.tools[0]
    [plain] = machine.attempts(start, "a")
    late, lost = machine.timeouts(start, "a", mail)
    outcomes = [[(d.value, d.result, d.takes_effect) for d in machine.deeds(m, start)] for m in (late, lost)]
    assert outcomes == [[("k", "timeout", effect), (1, "ok", True)] for effect in (True, False)]
    slot = machine.layout.of(mail)
    assert show(late.after(start)[slot]) == show(plain.after(start)[slot])
    assert lost.after(start)[slot] == start[slot]
