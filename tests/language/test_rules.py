"""Contracts and policies in the editor."""

from dataclasses import replace

import pytest

from interlock.core import Edit, Source, apply_edits
from interlock.language import RenameError, complete, definitions, document_symbols, hover, rename
from interlock.protocol import analyse
from tests.language.fixtures import applied, at, edited, marked_line, team

AGENTS = [{"id": "writer", "tools": ["search", "mail"]}, {"id": "editor", "tools": ["mail"]}]
CONTRACTS = [
    {"id": "polite", "description": "No spam.", "when": "tool == 'mail'", "at_most": 1, "key": "args.to"},
    {"id": "tidy", "never": "agent in [\"editor\"] && label == 'revise' && 'page' == resource"},
    {"id": "heard", "when": "channel == 'drafts'", "followed_by": "true"},
]
POLICIES = [
    {"id": "r", "tools": ["mail"], "breaks": ["polite"], "when": "agent != 'editor'", "action": "block"}
]
FILES = team(agents=AGENTS, contracts=CONTRACTS, policies=POLICIES, guarded_tools=["mail"])


def typed(text):
    start = '{"agents": [{"id": "a", "tools": ["pay", "mail"]}], "resources": [{"id": "till"}],\n'
    return at(replace(FILES, topology=Source("ir.json", start + text)))


def expression(text):
    return typed(f'"contracts": [{{"id": "c", "when": "{text}"}}]}}')


def labels(request):
    return [each.label for each in complete(*request)]


@pytest.mark.parametrize(
    ("text", "label", "after"),
    [
        ("$0", "agent", "agent"),
        ("true && !to$0ol", "tool", "true && !tool"),
        ("tool == $0", "mail", "tool == 'mail'"),
        ("tool == 'm$0a' && true", "mail", "tool == 'mail' && true"),
        ("tool != '$0", "mail", "tool != 'mail'"),
        ("tool in ['pay', '$0']", "mail", "tool in ['pay', 'mail']"),
        (r"args.x == \"\u00e9\" || agent == \"$0", "a", r"args.x == \"\u00e9\" || agent == \"a\""),
        ("resource == '$0'", "till", "resource == 'till'"),
        ("operation == 'sen$0'", "send_message", "operation == 'send_message'"),
        ("args.text.sta$0", "startsWith", "args.text.startsWith"),
    ],
)
def test_completion_in_an_expression(text, label, after):
    request = expression(text)
    (chosen,) = (each for each in complete(*request) if each.label == label)
    assert apply_edits(request[0].topology, [Edit(chosen.span, chosen.text)]).text.endswith(f'"{after}"}}]}}')


@pytest.mark.parametrize("text", ["args.$0", "args.x == '$0'", "tool $0", "tool == 'pay'$0"])
def test_nothing_is_offered_where_nothing_is_known(text):
    assert labels(expression(text)) == []


def test_a_rule_sees_other_fields_than_a_contract():
    of_rule, of_contract = set(labels(typed('"policies": [{"when": "$0"'))), set(labels(expression("$0")))
    assert of_rule - of_contract == {"tainted"}
    assert {"result", "status"} <= of_contract - of_rule


@pytest.mark.parametrize(
    ("text", "offered"),
    [
        ('"policies": [{"tools": ["pay", $0', ["mail"]),
        ('"guarded_tools": ["$0', ["pay", "mail"]),
        ('"untrusted_tools": [$0', ["pay", "mail"]),
        ('"contracts": [{"id": "c"\n"policies": [{"breaks": [$0', ["c"]),
        ('"policies": [{"to": $0', ["person", "verifier"]),
        ('"policies": [{"set": {"when": "$0"', []),
        ('"contracts": [{"claims_have_sources": $0', ["true"]),
    ],
)
def test_completion_of_values(text, offered):
    assert labels(typed(text)) == offered


@pytest.mark.parametrize(
    ("marked", "words"),
    [
        ("ar$0gs.to", "`args`: `map<string,dyn>`\n\nThe tool's arguments."),
        ("'ma$0il'", "Listed by `writer` and `editor`."),
        ("'dra$0fts'", "From `writer` to `editor`."),
        ('"pol$0ite"', "`No spam.`"),
        ('"at_m$0ost"', "How many of those steps"),
    ],
)
def test_hover(marked, words):
    assert words in hover(*at(FILES, marked)).markdown


def test_navigation():
    assert [marked_line(each) for each in definitions(*at(FILES, "'pa$0ge'"))] == ['"id": "«page»",']
    outline = document_symbols(FILES, "ir.json")
    assert [each.name for each in outline if each.kind == "contract"] == ["polite", "tidy", "heard"]


@pytest.mark.parametrize("name", ["editor", "mail", "revise", "page", "drafts", "polite"])
def test_a_rename_reaches_every_contract_and_rule(name):
    renamed = applied(FILES, rename(*at(FILES, f'"$0{name}"'), "fresh"))
    assert renamed.topology.text == FILES.topology.text.replace(name, "fresh")
    assert analyse(renamed).protocol


@pytest.mark.parametrize(
    ("files", "marked", "name", "reason"),
    [
        (
            edited(FILES, "args.to", "args.lock_id == 'page'"),
            '"$0page"',
            "leaf",
            "A use could be missed: 'page'",
        ),
        (FILES, '"$0revise"', "don't", "needs a name with no quote"),
        (FILES, '"$0mail"', "search", "already in use"),
        (FILES, '"$0polite"', "tidy", "two contracts have the id"),
    ],
)
def test_a_rename_that_would_change_a_contract_is_refused(files, marked, name, reason):
    with pytest.raises(RenameError, match=reason):
        rename(*at(files, marked), name)
