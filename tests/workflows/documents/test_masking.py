import json

import pytest
import yaml

from interlock.core import Edit, FindingError, Source
from interlock.workflows.documents import MASK, MovedSecretError, parse_document
from interlock.workflows.documents.masking import mask_values
from interlock.workflows.documents.records import containers
from interlock.workflows.documents.secrets import Secrets

KEY = "made4Up7Value9For2Tests5"
HIDDEN = MASK * len(KEY)

HOLDERS = [
    {"api_key": "@"},
    {"clientSecret": {"type": "constant", "value": "@"}},
    {"name": "X-Api-Key", "value": "@"},
    {"name": "Authorization", "value": "=Bearer @"},
    {"name": "appid", "value": "@"},
    {"params": "city:Oslo\nkey:@"},
    {"name": "SHOP", "value_type": "secret", "value": "@"},
    {"credentials": {"shop": {"id": "@"}}},
    {"customData": {"addTo": "header", "data": [{"name": "Value", "input": {"value": {"content": "@"}}}]}},
    {"headers": "Accept:text/plain\nAuthorization:Bearer @"},
    {"url": "https://shop.example/?page=1&access_token=@"},
    {"url": "postgres://ada:@\0db.example/shop"},
    {"url": "https://hooks.slack.com/services/@"},
    {"code": "def main():\n    password = '@'\n"},
    {"body": '{"token": "@"}'},
    {"token": "@", "note": "the same again: @"},
]


def filled(holder, text):
    """`@` is where the secret goes, and NUL stands for a real `@`."""
    return json.loads(json.dumps(holder).replace("@", text).replace("\\u0000", "@"))


@pytest.mark.parametrize(
    "write", [json.dumps, lambda value: yaml.safe_dump(value, width=20)], ids=["JSON", "YAML"]
)
@pytest.mark.parametrize("holder", HOLDERS)
def test_a_secret_in_a_workflow_is_masked_and_nothing_else(holder, write):
    text = write(filled(holder, KEY))
    document = parse_document(Source("flow", text))
    assert document.root.value == filled(holder, HIDDEN)
    assert document.source.text == text.replace(KEY, HIDDEN)
    assert KEY not in repr(document)


@pytest.mark.parametrize("holder", HOLDERS)
def test_a_secret_in_a_run_is_masked_and_nothing_else(holder):
    records = [filled(holder, KEY)]
    mask_values(containers(records, "run"), Secrets())
    assert records == [filled(holder, HIDDEN)]


@pytest.mark.parametrize("prefix", ["sk-", "app-", "ghp_", "xoxb-"])
def test_a_key_is_known_by_its_vendors_prefix(prefix):
    assert parse_document(Source("flow", f"note: use {prefix}{KEY}")).root["note"].value == (
        f"use {MASK * len(prefix)}{HIDDEN}"
    )


@pytest.mark.parametrize(
    "value",
    [
        {"api_key": "{{#env.SHOP#}}"},
        {"name": "Authorization", "value": "=Bearer {{ $('Log in').item.json.token }}"},
        {"max_tokens": "1024", "sessionKey": "chat-2026-01-01"},
        {"code": "token = reply.token\nkey = order['id']"},
        {"url": "https://shop.example/?key=price&token={{#start.token#}}"},
    ],
)
def test_references_and_ordinary_values_stay(value):
    assert parse_document(Source("flow", json.dumps(value))).root.value == value


@pytest.mark.parametrize(
    "text", [f"a: 1 # api_key: {KEY}\n", f'{{"token": "{KEY}", "token": ""}}', f"a: &k {KEY}\ntoken: *k\n"]
)
def test_a_secret_is_masked_in_a_comment_a_dead_member_and_an_anchor(text):
    assert parse_document(Source("flow", text)).source.text == text.replace(KEY, HIDDEN)


def test_a_workflows_secret_is_masked_where_a_run_repeats_it():
    known = parse_document(Source("flow", "password: 'p@ss/word 12'")).secrets
    records = [{"error": "p@ss/word 12 was refused", "path": "/in/p%40ss%2Fword%2012"}]
    mask_values(containers(records, "run"), Secrets(known))
    assert records == [{"error": f"{MASK * 12} was refused", "path": f"/in/{MASK * 18}"}]


def test_each_of_many_tokens_is_masked_where_it_is_repeated():
    records = [{"token": f"{KEY}{n}", "log": f"sent {KEY}{n}."} for n in range(200)]
    mask_values(containers(records, "run"), Secrets())
    assert KEY not in json.dumps(records)


@pytest.mark.parametrize("text", [f'{{"note": "{KEY}', f'{{"a": {KEY}}}', f"a: [{KEY}\nb: '{KEY}\n"])
def test_a_file_that_does_not_parse_shows_no_value(text):
    with pytest.raises(FindingError) as error:
        parse_document(Source("flow", text))
    finding = error.value.finding
    assert KEY not in finding.message + finding.detail + finding.span.source.text


def test_an_edit_around_a_secret_keeps_it():
    document = parse_document(Source("flow", f"token: {KEY}\n"))
    whole = document.source.span(0, len(document.source.text))
    assert (
        document.edited([Edit(whole, f"a: 1\ntoken: {HIDDEN} # kept\n")]).text
        == f"a: 1\ntoken: {KEY} # kept\n"
    )


def test_an_edit_cannot_copy_a_secret():
    document = parse_document(Source("flow", f"token: {KEY}\n"))
    with pytest.raises(MovedSecretError):
        document.edited([Edit(document.source.span(0, 0), f"url: {HIDDEN}\n")])
