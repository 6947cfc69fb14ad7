"""The language features on stores, tools and giving up."""

from dataclasses import replace

import pytest

from interlock import language
from interlock.language import RenameError
from interlock.language.index import index_of
from interlock.protocol import analyse
from interlock.protocol.acts import Act
from interlock.protocol.standard import Op
from tests.language.fixtures import EXAMPLES, applied, at, edited, marked_line, sources, team

STORES = [{"id": "budget", "initial": 100}, {"id": "plan", "initial": "none", "retractable": True}]
TOOLS = [{"id": "search", "effect": "none"}, {"id": "pay", "effect": "at-most-once", "may_time_out": True}]
WRITER = """w_look: read(plan, seen);
w_pay: call_tool(pay, "order-7", result); send(drafts, "draft");
w_wait: receive_or_timeout(reviews, msg, ok);"""
EDITOR = """e_plan: commit(plan, "buy");
e_sure: confirm(plan);
e_wait: receive(drafts, msg);
e_reply: send(reviews, "accept");"""
LOCALS = 'msg = "", seen = "", result = "", ok = FALSE'


def shop(more="", **parts):
    return team(f"{WRITER}\n{more}", EDITOR, **{"stores": STORES, "tools": TOOLS, "locals": LOCALS} | parts)


def offered(files, place=None):
    return [completion.label for completion in language.complete(*at(files, place))]


def text(files):
    return "\n".join(source.text for source in sources(files))


def renamed(files, place, name):
    request = at(files, place)
    after = applied(request[0], language.rename(*request, name))
    assert analyse(after).protocol
    return after


@pytest.mark.parametrize(
    ("typed", "labels"),
    [
        ("read($0", ["budget", "plan"]),
        ("retract($0", ["plan"]),
        ("call_tool($0", ["search", "pay"]),
        ("try_lock($0", ["page"]),
        ("receive_or_timeout($0", ["reviews"]),
        ("validate($0", ["msg", "seen", "result", "ok"]),
        ('call_tool(pay, "a", $0', ["msg", "seen", "result", "ok"]),
        ('issue(pay, "$0', ["order-7"]),
        ('commit(plan, "$0");', ["none", "buy"]),
        ('if (result = "$0', ["ok", "timeout", "gone"]),
        ('if (seen = "$0', ["none", "buy"]),
        ('if (msg = "$0', ["accept", "revise"]),
        ('await plan.value # "$0', ["none", "buy"]),
        ("await budget.$0", ["value"]),
        ("await pay.r$0", ["ran", "ran_twice", "listed"]),
        ("await Head(drafts).$0", ["message"]),
        ('await Head(drafts).message = "$0', ["draft"]),
        ("await msg.$0", ["label"]),
    ],
)
def test_only_what_fits_is_offered(typed, labels):
    assert offered(shop(f"typing: {typed}")) == labels


def test_an_expression_is_offered_fields_and_no_bookkeeping():
    labels = offered(shop("typing: await $0"))
    assert {"budget.value", "pay.ran", "pay.listed"} <= set(labels)
    assert not {"budget", "pay", "_heard"} & set(labels)


@pytest.mark.parametrize(
    ("parts", "macros"),
    [
        ({}, "send receive receive_or_timeout"),
        ({"stores": STORES[:1]}, "send receive receive_or_timeout read commit validate forget"),
        ({"stores": STORES, "tools": TOOLS, "locks": ["page"], "counters": {"n": 1}}, " ".join([*Op, *Act])),
    ],
)
def test_only_the_macros_that_the_workspace_can_use_are_offered(parts, macros):
    found = language.complete(*at(team("a: $0", "b: skip;", **{"locks": [], "counters": {}} | parts)))
    assert {each.label for each in found if each.kind == "macro"} == set(macros.split())


@pytest.mark.parametrize("name", ["read", "try_lock"])
def test_a_macro_of_the_users_with_a_standard_name_stays_theirs(name):
    files = team(f"a: {name}(msg);", macros=f"macro {name}(book) {{ print book; }}")
    assert language.signature(*at(files, f"a: {name}($0")).parameters == ("book",)
    assert "print book" in language.hover(*at(files, f"a: $0{name}")).markdown
    assert "a: peruse(msg);" in text(renamed(files, f"a: $0{name}", "peruse"))


@pytest.mark.parametrize(
    ("typed", "labels"),
    [
        ('"stores": [{"id": "a", $0', ["initial", "retractable", "faults"]),
        ('"stores": [{"id": "a", "initial": $0', ["true", "false"]),
        ('"tools": [{"effect": "$0', ["none", "repeatable", "at-most-once", "idempotent"]),
        ('"agents": [{"faults": {$0', ["crash"]),
        ('"channels": [{"faults": {"drop": 2, $0', ["duplicate", "overtake"]),
        ('"faults": {"crash": $0', ["false"]),
        ('"must_exclude": ["phantom-tool", "causal-cascade", $0', ["stale-generation", "effect-reordering"]),
        ('"agents": [{"id": "a", "tools": ["pay", $0\n"tools": [{"id": "pay"}, {"id": "mail"}]', ["mail"]),
    ],
)
def test_completion_in_the_topology(typed, labels):
    files = team()
    assert offered(replace(files, topology=replace(files.topology, text="{" + typed))) == labels


@pytest.mark.parametrize(
    ("place", "parts"),
    [
        ("read(pl$0an", ['Starts as `"none"`', "stays open", "`writer` reads at", "`editor` commits at"]),
        ('"id": "bud$0get"', ["Starts as `100`"]),
        ("call_tool(p$0ay", ["At most once", "may time out", "`writer` calls at line"]),
        ("{Wri$0ter}", ["Reads `plan`. Calls `pay`."]),
        ("send(rev$0iews", ["`writer` receives or times out at line"]),
        ("w_pay: call_$0tool", ["`call_tool(tool, key, result)`", "Calls the tool and waits"]),
        ("macro _sta$0rt", ["You need not read it"]),
        ("_he$0ard = ", ["You need not read it"]),
        ("\\in pay.r$0an /\\ result", ["set of keys"]),
        ('result = "time$0out"', ["may or may not"]),
        ('"effect": "at-mo$0st-once"', ["duplicate-effect"]),
        ('"retract$0able": true', ["stays open"]),
    ],
)
def test_hover(place, parts):
    files = shop('w_test: await "a" \\in pay.ran /\\ result = "timeout";')
    markdown = language.hover(*at(files, place)).markdown
    assert [part for part in parts if part not in markdown] == []
    assert not any(private in markdown for private in ("|->", "EXCEPT", "(_"))


def test_signature():
    found = language.signature(*at(shop('a: call_tool(pay, "k", $0')))
    assert (found.parameters, found.active) == (("tool", "key", "result"), 2)


def test_navigation_passes_over_the_standard_macros():
    request = at(shop(), "read(pl$0an")
    assert [marked_line(span) for span in language.definitions(*request)] == ['"id": "«plan»",']
    assert [marked_line(each.span).partition(" ")[0] for each in language.references(*request)] == [
        '"id":',
        "«plan»",
        "w_look:",
        "e_plan:",
        "e_sure:",
    ]


def test_the_standard_macros_are_one_entry_and_one_fold():
    files = EXAMPLES["hazards/causal-cascade/fixed"]
    names = [entry.name for entry in language.document_symbols(files, "Protocol.tla")]
    assert names[3:8] == ["orders", "plan", "book_venue", "standard macros", "planner_proc"]
    assert [entry.kind for entry in language.document_symbols(files, "ir.json")][-2:] == ["store", "tool"]
    (fold,) = (each for each in language.folds(files, "Protocol.tla") if each.is_bookkeeping)
    assert files.spec.line(fold.first).text.startswith("\\* Standard macros")
    assert files.spec.line(fold.last + 2).text.startswith("fair process (planner_proc")
    assert not any(fold.is_bookkeeping for fold in language.folds(EXAMPLES["review"], "Protocol.tla"))


def test_a_store_is_renamed_with_its_bookkeeping():
    after = text(renamed(shop(), "read(pl$0an", "the-idea"))
    assert 'id |-> "the-idea"' in after
    assert "read(the_idea, seen)" in after
    assert not {'"plan"', "plan."} & set(after.split())


def test_a_tool_is_renamed_also_where_an_agent_lists_it():
    files = edited(shop(), '"id": "writer"', '"id": "writer", "tools": ["pay"]')
    assert text(renamed(files, "call_tool(p$0ay", "refund")) == text(files).replace("pay", "refund").replace(
        "w_refund", "w_pay"
    )


def test_a_label_is_followed_through_stores_and_entries():
    stores = [{"id": "plan", "initial": "draft", "retractable": True}]
    files = shop('a: send(drafts, seen); b: await Head(drafts).message = "draft";', stores=stores)
    assert '"draft"' not in text(renamed(files, 'send(drafts, "dr$0aft"', "sketch"))


def test_strings_are_followed_while_the_topology_lags_behind_the_macros():
    files = edited(shop(), '"retractable": true', '"retractable": ')
    assert "" not in index_of(files).meetings.lost


def test_a_label_is_not_confused_with_the_same_string_in_the_bookkeeping():
    channels = {
        "drafts": ("writer", "editor", ["draft", "ok", "none"]),
        "reviews": ("editor", "writer", ["accept"]),
    }
    files = shop('a: send(drafts, "ok"); b: send(drafts, "none");', channels=channels)
    for label in ("ok", "none"):
        assert text(renamed(files, f'send(drafts, "$0{label}"', "fine")).count('"fine"') == 2
    with pytest.raises(RenameError, match="also comes from call_tool"):
        renamed(edited(files, '"none");', "result);"), 'send(drafts, "$0ok"', "fine")


@pytest.mark.parametrize(
    ("place", "name", "reason"),
    [
        ("w_look: re$0ad", "look", "standard macro"),
        ("macro _sta$0rt", "begin_it", "part of the standard macros"),
        ("read(pl$0an", "pay", "taken by the tool pay"),
        ("read(pl$0an", "_store", "_store"),
    ],
)
def test_refusals(place, name, reason):
    with pytest.raises(RenameError, match=reason):
        renamed(shop(), place, name)
