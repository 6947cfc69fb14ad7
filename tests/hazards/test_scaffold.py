import json
from dataclasses import replace
from itertools import permutations

import pytest

from interlock.core import Code, Source
from interlock.protocol import Workspace, scaffold
from interlock.protocol.bookkeeping import HEADING
from tests.hazards.teams import DOC, MAIL, PLAN, SHIP, codes, link, team
from tests.protocol.samples import edited, found

BASE = {
    "agents": [{"id": "a"}, {"id": "b"}],
    "resources": [{"id": "l", "type": "Lock"}],
    "channels": [{"id": "ab", "from": "a", "to": "b", "labels": ["go"]}],
}
KEYS = [{}, {"stores": [DOC], "tools": [SHIP], "must_exclude": []}, {"stores": [DOC, PLAN], "tools": [MAIL]}]


def with_keys(files, keys):
    return scaffold(replace(files, topology=Source("ir.json", json.dumps(BASE | keys))))


def code_of(files):
    return sorted(line.strip() for line in files.spec.text.splitlines() if line.strip() and "\\*" not in line)


@pytest.mark.parametrize(("old", "new"), list(permutations(KEYS, 2)))
def test_an_update_gives_the_code_of_a_new_scaffold(old, new):
    empty = Workspace(Source("ir.json", ""), None, None)
    first = edited(with_keys(empty, old), "macro send", "\\* about send\nmacro send")
    updated = with_keys(edited(first, "\n", "\r\n"), new)
    assert code_of(updated) == code_of(with_keys(empty, new))
    assert [code for code, _ in found(updated)] == [Code.UNFINISHED_BODY] * 2
    assert "about send" in updated.spec.text
    assert "\n" not in updated.spec.text.replace("\r\n", "")
    assert scaffold(updated) == updated
    assert updated.spec.text.count(HEADING) == 1
    assert updated.spec.text.index(HEADING) < updated.spec.text.index("\nmacro ")


def test_a_macro_that_gives_up_is_added_once_it_is_called():
    files = team("skip | if (ok) { release_lock(l) }", locks="l", channels=link("aa"))
    assert scaffold(files) == files
    files = edited(files, "a1: skip", "a1: try_lock(l, ok)")
    assert found(files) == [(Code.UNKNOWN_NAME, "try_lock")]
    assert codes(scaffold(files)) == []
    assert "receive_or_timeout" not in scaffold(files).spec.text


def test_nothing_of_the_users_is_lost():
    mine = "macro read(v) { v := 1 }"
    files = with_keys(team("read(x)", "skip", macros=mine), {"stores": [DOC]})
    assert mine in files.spec.text
    assert (Code.ALTERED_MACRO, "read") in found(files)
    remarked = edited(files, "macro commit(_store, _value) {", "macro commit(_store, _value) { \\* remark")
    assert "\\* remark" in with_keys(remarked, {"stores": [DOC, PLAN]}).spec.text
    assert "\\* remark" in with_keys(remarked, {}).spec.text


def test_a_store_that_is_still_used_keeps_its_declaration():
    files = with_keys(team("read(plan, x)", "skip", stores=[DOC, PLAN]), {"stores": [DOC]})
    assert "plan = [" in files.spec.text
    assert (Code.UNKNOWN_STORE, "plan") in found(files)
