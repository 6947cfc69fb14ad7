import json
from dataclasses import replace

import pytest

from interlock.core import Code, Source, apply_edits
from interlock.protocol import analyse
from interlock.topology import read_topology
from tests.hazards.teams import DOC, MAIL, NOTE, PLAN, codes, link, team
from tests.protocol.samples import edited, found

USES_ALL = (
    "read(doc, x); read(note, y); read(plan, msg); choose_tool(mail) | receive(ab, msg); acquire_lock(l)"
)


def sample(step, **parts):
    own = {"stores": [DOC, NOTE, PLAN], "tools": [MAIL], "channels": link("ab", "ba"), "locks": "l"}
    return team(step, f'send(ba, "go") | {USES_ALL.replace("; acq", " | acq")}', **own | parts)


def mended(files, title):
    fix = next(fix for finding in analyse(files).findings for fix in finding.fixes if fix.title == title)
    sources = {name: apply_edits(getattr(files, name), fix.edits) for name in ("topology", "spec", "config")}
    return replace(files, **sources)


@pytest.mark.parametrize(
    "step",
    [
        "read(doc, x); read(plan, y)",
        'commit(doc, 1); commit(plan, 2); send(ab, "go"); call_tool(mail, 1, r); release_lock(l)',
        'receive(ba, msg); read(plan, x); send(ab, "go")',
        "validate(ok); if (ok) { commit(doc, doc.value + 1) } else { forget() }",
        "await_final(ok); if (ok) { acquire_lock(l) }",
        'send(ab, "go"); try_lock(l, ok)',
        'await Len(ba) > 0 /\\ Head(ba).message = "go" /\\ mail.listed',
    ],
)
def test_what_may_share_a_step(step):
    assert found(sample(step)) == []


@pytest.mark.parametrize(
    ("step", "code", "message", "fix"),
    [
        ("read(dok, x)", Code.UNKNOWN_STORE, "ir.json has no store dok; did you mean doc?", "Change to doc"),
        ("read(memo, x)", Code.UNKNOWN_STORE, "ir.json has no store memo", 'Declare the store memo, starting as ""'),
        ("issue(mali, 1)", Code.UNKNOWN_TOOL, "ir.json has no tool mali; did you mean mail?", "Change to mail"),
        ("issue(fax, 1)", Code.UNKNOWN_TOOL, "ir.json has no tool fax", "Declare the tool fax"),
        ("read(mail, x)", Code.UNKNOWN_STORE, "read takes a store, and mail is a tool", None),
        ("acquire_lock(doc)", Code.UNKNOWN_RESOURCE, "acquire_lock takes a lock, and doc is a store", None),
        ("try_lock(ab, ok)", Code.UNKNOWN_RESOURCE, "try_lock takes a lock, and ab is a channel", None),
        ("retract(doc)", Code.UNKNOWN_STORE, "retract takes a retractable store, and a write to doc is final at once", None),
        ("commit(doc)", Code.WRONG_ARGUMENTS, "commit takes 2 arguments, not 1", None),
        ("validate(TRUE)", Code.WRONG_ARGUMENTS, "TRUE cannot be assigned", None),
        ("commit(doc, z)", Code.UNKNOWN_NAME, "z is not declared", None),
        ("doc.value := 1", Code.WRONG_ARGUMENTS, "doc is a store, and cannot be assigned", None),
        ("read(doc, note)", Code.WRONG_ARGUMENTS, "note is a store, and cannot be assigned", None),
        ("ab := <<>>", Code.WRONG_ARGUMENTS, "ab is a channel, and cannot be assigned", None),
        ("await doc = 1", Code.WRONG_ARGUMENTS, "doc is a store, not a value: write doc.value", "Add .value"),
        ("await mail.run = {}", Code.UNKNOWN_NAME, "mail has no field run for you to use; did you mean ran?", "Change to ran"),
        ('await Head(ba) = "go"', Code.WRONG_ARGUMENTS, "with a retractable store, the message itself is Head(ba).message", "Add .message"),
        ("with (_r = 1) { skip }", Code.DUPLICATE_NAME, "names that begin with _ are kept for the macros of stores and tools", None),
        ("read(doc, x); commit(doc, x)", Code.MISSING_LABEL, "commit(doc) cannot share a step with read(doc)", "Add the label a1_2"),
        ('retract(plan); send(ab, "go")', Code.MISSING_LABEL, "send(ab) cannot share a step with retract(plan)", "Add the label a1_2"),
        ("forget(); read(doc, x)", Code.MISSING_LABEL, "read(doc) cannot share a step with forget()", "Add the label a1_2"),
        ("read(doc, x); read(note, x)", Code.MISSING_LABEL, "x changes twice in one step", "Add the label a1_2"),
        ("receive_or_timeout(ba, msg, msg)", Code.MISSING_LABEL, "msg changes twice in one step", None),
        ("receive_or_timeout(ab, msg, ok)", Code.WRONG_ENDPOINT, "a receives from ab, which is not its end", None),
        ('send(ab, "go"); await_final(ok)', Code.SPLIT_STEP, "await_final() can block after send(ab) in the one step a1", None),
        ("commit(doc, 1); acquire_lock(l)", Code.SPLIT_STEP, "acquire_lock(l) can block after commit(doc) in the one step a1", None),
        ('send(ab, "go"); receive_or_timeout(ba, msg, ok)', Code.SPLIT_STEP, "receive_or_timeout(ba) can block after send(ab) in the one step a1", None),
    ],
)  # fmt: skip
def test_a_mistake_in_a_step(step, code, message, fix):
    files = sample(step)
    assert [(finding.code, finding.message) for finding in analyse(files).findings] == [(code, message)]
    if fix:
        assert found(mended(files, fix)) == []


def test_an_invariant_looks_only_at_what_is_public():
    files = sample("skip", definitions="Rule == doc.stale = {}", config="INVARIANT Rule")
    assert found(files) == [(Code.UNKNOWN_NAME, "stale")]


def test_unused_stores_and_tools():
    files = team("read(doc, x)", stores=[DOC, NOTE], tools=[MAIL])
    assert found(files) == [(Code.UNUSED_STORE, "note"), (Code.UNUSED_TOOL, "mail")]


UPDATE = "Update the protocol from ir.json"


@pytest.mark.parametrize(
    ("file", "old", "new", "code", "at", "fix"),
    [
        ("spec", ".stale = @ \\ {self}", ".stale = {}", Code.ALTERED_MACRO, "read", UPDATE),
        ("spec", "macro _start(", "macro mine(", Code.ALTERED_MACRO, "call_tool", None),
        ("spec", "macro commit(_store, _value)", "macro commit(s, v)", Code.ALTERED_MACRO, "commit", "Restore commit"),
        ("topology", '"initial": 0', '"initial": 5', Code.DECLARATION_MISMATCH, "doc", "Declare doc as ir.json does"),
        ("topology", '"id": "mail"', '"id": "mail", "may_time_out": true', Code.DECLARATION_MISMATCH, "mail", "Declare mail as ir.json does"),
        ("topology", '"agents"', '"must_exclude": [], "agents"', Code.ALTERED_MACRO, "commit", UPDATE),
    ],
)  # fmt: skip
def test_the_macros_and_declarations_agree_with_the_topology(file, old, new, code, at, fix):
    files = edited(
        team("read(doc, x) | commit(doc, 1); issue(mail, 1)", stores=[DOC], tools=[MAIL]), old, new, file
    )
    assert (code, at) in found(files)
    assert not analyse(files).protocol
    if fix:
        assert found(mended(files, fix)) == []


def test_the_first_store_is_declared_with_all_that_it_needs():
    files = team(
        'commit(plan, "x") | confirm(plan) | send(ab, "go")', "receive(ab, msg)", channels=link("ab")
    )
    assert codes(mended(files, 'Declare the store plan, starting as ""')) == []


def test_the_names_stay_free_where_there_is_nothing_to_use_them_on():
    macros = "macro read(v) { v := 1 }\nmacro call_tool() { y := 2 }\nmacro try_lock(l, v) { v := TRUE }"
    step = 'read(x); call_tool(); try_lock(l, ok); _r := commit; assert x + y = 3 /\\ ok /\\ l = "FREE"'
    assert codes(team(step, macros=macros, variables="commit = 0; _r = 0;", locks="l")) == []


def test_a_macro_of_the_users_own_may_hold_the_standard_ones():
    macros = "macro save(value) { validate(ok); if (ok) { commit(doc, value) } }"
    files = team(*["read(doc, x) | save(x + 1)"] * 2, stores=[DOC], macros=macros)
    assert codes(files) == []
    assert found(edited(files, "save(value) {", "save(doc) {"))[0] == (Code.DUPLICATE_NAME, "doc")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"stores": [{"id": "s"}]}, 'this store needs the key "initial"'),
        (
            {"stores": [{"id": "s", "value": 1}]},
            'this store cannot have the key "value"; did you mean initial?',
        ),
        ({"stores": [{"id": "s", "initial": None}]}, '"initial" must be a string, a whole number within'),
        ({"stores": [{"id": "s", "initial": 2**31}]}, '"initial" must be a string, a whole number within'),
        ({"stores": [{"id": "s", "initial": [1]}]}, 'each entry of "initial" must be a string, not 1'),
        ({"stores": [{"id": "if", "initial": 1}]}, 'the store "if" needs another id'),
        ({"stores": [DOC], "tools": [{"id": "doc"}]}, 'the store "doc" and the tool "doc" would both take'),
        ({"tools": ["pay"]}, 'this tool must be an object, not "pay"'),
        ({"tools": [{"id": "t", "effect": "at_most_once"}]}, "did you mean at-most-once?"),
        ({"must_exclude": ["phantom-tools"]}, "did you mean phantom-tool?"),
        ({"must_exclude": "phantom-tool"}, '"must_exclude" must be a list'),
    ],
)
def test_a_mistake_in_the_topology(keys, message):
    text = json.dumps({"agents": [{"id": "a"}], "resources": [], "channels": []} | keys)
    topology, [finding] = read_topology(Source("ir.json", text))
    assert topology is None
    assert message in finding.message
